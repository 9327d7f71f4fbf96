//! Finding the bodies of one name that are the same function.
//!
//! Bodies are joined in rounds, from the strongest evidence to the weakest. Each round sorts them
//! by a key, and joins those that share it unless they are known to differ.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::bodies::{Body, is_main_file};
use crate::sorting::OrderByKey;

/// The most trailing parts of two paths that are compared.
const PATH_PARTS: usize = 6;

/// The bodies of each function.
pub(super) fn functions(bodies: Vec<Body>, is_comparison: bool) -> Vec<Vec<Body>> {
    let mut sets = Sets::new(&bodies);
    // One source file in several binaries. A bare `main.c` could be any program's.
    let is_telling =
        |body: &Body, file: &str| body.is_certain || file.contains('/') || !is_main_file(file);
    for same in sharing(&bodies, |body| body.file.as_deref().filter(|file| is_telling(body, file)))
    {
        sets.join(&same);
    }
    // One program, built in several folders.
    for parts in (1..=PATH_PARTS).rev() {
        for same in sharing(&bodies, |body| Some((body.module_name(), path_end(body, parts)))) {
            if !sets.meet_in_a_binary(&bodies, &same) {
                sets.join(&same);
            }
        }
    }
    if is_comparison {
        match_groups(&bodies, &mut sets);
    }
    let mut functions: BTreeMap<usize, Vec<Body>> = BTreeMap::new();
    for (at, body) in bodies.into_iter().enumerate() {
        functions.entry(sets.root(at)).or_default().push(body);
    }
    let mut functions: Vec<Vec<Body>> = functions.into_values().collect();
    // What is known by name alone belongs to the only other function, if there is only one.
    if functions.len() == 2 && functions.iter().flatten().any(Body::is_unplaced) {
        functions = vec![functions.into_iter().flatten().collect()];
    }
    functions
}

/// Between the groups of a comparison, a binary or a file may have been moved or renamed.
fn match_groups(bodies: &[Body], sets: &mut Sets) {
    for parts in (1..=PATH_PARTS).rev() {
        for same in sharing(bodies, |body| path_end(body, parts)) {
            sets.join_if_never_together(&same);
        }
    }
    for same in sharing(bodies, Body::module_name) {
        sets.join_if_never_together(&same);
    }
    let everywhere = bodies.iter().fold(0, |runs, body| runs | body.runs);
    let all: Vec<usize> = (0..bodies.len()).collect();
    let mut unmatched = sets.roots(&all);
    unmatched.retain(|root| sets.runs[*root] != everywhere);
    // A group that has no files cannot tell namesakes apart, so the others must not either.
    let (mut once, mut twice) = (0, 0);
    for root in &unmatched {
        twice |= once & sets.runs[*root];
        once |= sets.runs[*root];
    }
    let cannot_tell = |root: &usize| bodies[*root].file.is_none() && sets.runs[*root] & twice == 0;
    if unmatched.len() == all.len() && unmatched.iter().any(cannot_tell) {
        sets.join(&unmatched);
    } else {
        sets.join_if_never_together(&unmatched);
    }
}

/// The last parts of a body's path.
fn path_end<'a>(body: &'a Body, parts: usize) -> Option<&'a str> {
    let path = body.file.as_deref()?;
    Some(path.rmatch_indices('/').nth(parts - 1).map_or(path, |(at, _)| &path[at + 1..]))
}

/// For each key that several bodies have, their positions.
fn sharing<'a, 'module, K: Ord>(
    bodies: &'a [Body<'module>],
    key: impl Fn(&'a Body<'module>) -> Option<K>,
) -> Vec<Vec<usize>> {
    let mut by_key: BTreeMap<K, Vec<usize>> = BTreeMap::new();
    for (at, body) in bodies.iter().enumerate() {
        if let Some(key) = key(body) {
            by_key.entry(key).or_default().push(at);
        }
    }
    by_key.into_values().filter(|positions| positions.len() > 1).collect()
}

/// Disjoint sets of bodies, by position. One member of each, its *root*, stands for it.
struct Sets {
    parents: Vec<usize>,
    /// For a root, the runs of its whole set.
    runs: Vec<u64>,
}

impl Sets {
    fn new(bodies: &[Body]) -> Self {
        Self {
            parents: (0..bodies.len()).collect(),
            runs: bodies.iter().map(|body| body.runs).collect(),
        }
    }

    fn root(&mut self, mut at: usize) -> usize {
        while self.parents[at] != at {
            self.parents[at] = self.parents[self.parents[at]];
            at = self.parents[at];
        }
        at
    }

    fn roots(&mut self, members: &[usize]) -> Vec<usize> {
        let mut roots: Vec<usize> = members.iter().map(|at| self.root(*at)).collect();
        roots.order_by(Ord::cmp);
        roots.dedup();
        roots
    }

    fn join(&mut self, members: &[usize]) {
        if let [first, others @ ..] = self.roots(members).as_slice() {
            for other in others {
                self.parents[*other] = *first;
                self.runs[*first] |= self.runs[*other];
            }
        }
    }

    fn join_if_never_together(&mut self, members: &[usize]) {
        let mut seen = 0;
        for root in self.roots(members) {
            if seen & self.runs[root] != 0 {
                return;
            }
            seen |= self.runs[root];
        }
        self.join(members);
    }

    /// Whether two of these sets are in one binary in one run, which proves that they differ.
    fn meet_in_a_binary(&mut self, bodies: &[Body], members: &[usize]) -> bool {
        let mut runs_by_set: HashMap<(Option<&str>, usize), u64> = HashMap::new();
        for &at in members {
            *runs_by_set.entry((bodies[at].module, self.root(at))).or_default() |= bodies[at].runs;
        }
        let mut seen: HashMap<Option<&str>, u64> = HashMap::new();
        for ((module, _), runs) in runs_by_set {
            let seen = seen.entry(module).or_default();
            if *seen & runs != 0 {
                return true;
            }
            *seen |= runs;
        }
        false
    }
}
