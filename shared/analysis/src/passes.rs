//! The pass tree and the flat pass table, joined with sampled CPU time and waits.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{Histogram, Instance, PassTimes, ProfileKind, StackId, ThreadId};
use serde::{Deserialize, Serialize};

use crate::pass_times::{self, keep_slowest};
use crate::session::has_self_times;
use crate::threads::{thread_key, thread_label};
use crate::tree::{ROOT, Sketch};
use crate::{CallTree, Distribution, Facet, Selection, Session, Weight};

/// The passes. The selected pass does not restrict them, since this is where one is chosen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassTable {
    /// The nesting tree in preorder, siblings by total time.
    pub tree: Vec<PassRow>,
    /// One row per name, by total time. A recursive pass counts once.
    pub flat: Vec<PassRow>,
    /// The time inside any pass, or the run's where self times are not known: the base for shares.
    pub total_ns: Option<u64>,
    /// Whether a stretch of time is selected on a thinned timeline, so that short calls are missing.
    pub incomplete: bool,
    /// The selection's facets that passes cannot be selected by.
    pub ignored: Vec<Facet>,
}

/// One pass, or one place of it in the tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassRow {
    /// Its name.
    pub name: String,
    /// In the tree, the position of the row around it.
    pub parent: Option<usize>,
    /// In the tree, how many passes are around it.
    pub depth: u32,
    /// How often it ran.
    pub calls: Option<u64>,
    /// Wall time, with the passes inside it.
    pub total_ns: u64,
    /// Wall time, without them.
    pub self_ns: Option<u64>,
    /// Sampled CPU time, with the passes inside it.
    pub cpu_ns: Option<u64>,
    /// Time off the CPU, with the passes inside it.
    pub waiting_ns: Option<u64>,
    /// Calls that were still open at the end.
    pub unfinished: u64,
    /// The durations of its calls.
    pub durations: Option<Distribution>,
    /// Its longest calls, longest first.
    pub slowest: Vec<SlowCall>,
    /// Its split by thread.
    pub threads: Vec<PassThread>,
}

/// One long call of a pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlowCall {
    /// What it worked on.
    pub subject: Option<String>,
    /// The label of its run.
    pub run: String,
    /// When it began.
    pub start_ns: Option<u64>,
    /// How long it lasted.
    pub duration_ns: u64,
}

/// One thread's part of a pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassThread {
    /// The thread's key in a selection.
    pub key: String,
    /// The thread's name and id.
    pub name: String,
    /// How often it ran the pass.
    pub calls: Option<u64>,
    /// Wall time, with the passes inside it.
    pub total_ns: u64,
    /// Wall time, without them.
    pub self_ns: Option<u64>,
}

/// A sum that is unknown as soon as one part is.
fn add_known(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    Some(a? + b?)
}

#[derive(Clone)]
struct Times {
    calls: Option<u64>,
    total_ns: u64,
    self_ns: Option<u64>,
}

impl Default for Times {
    fn default() -> Self {
        Self { calls: Some(0), total_ns: 0, self_ns: Some(0) }
    }
}

impl Times {
    fn add(&mut self, pass: &PassTimes, outermost: bool) {
        self.calls = add_known(self.calls, pass.calls);
        self.self_ns = add_known(self.self_ns, pass.self_ns);
        self.total_ns += if outermost { pass.total_ns } else { 0 };
    }
}

#[derive(Clone, Default)]
struct Tally {
    /// The runs that have rows here.
    runs: Vec<usize>,
    times: Times,
    /// Sampled CPU time and waiting time.
    joined: [Option<u64>; 2],
    unfinished: u64,
    durations: Histogram,
    slowest: Vec<(usize, Instance)>,
    threads: BTreeMap<(usize, ThreadId), Times>,
}

impl Tally {
    fn add(&mut self, run: usize, pass: &PassTimes, outermost: bool) {
        if self.runs.last() != Some(&run) {
            self.runs.push(run);
        }
        self.times.add(pass, outermost);
        self.unfinished += pass.unfinished;
        pass.durations.iter().for_each(|durations| self.durations.merge(durations));
        for call in &pass.slowest {
            keep_slowest(&mut self.slowest, (run, *call), |(_, call)| call.duration_ns);
        }
        if let Some(thread) = pass.thread {
            self.threads.entry((run, thread)).or_default().add(pass, outermost);
        }
    }

    fn row(&self, session: &Session, name: &str) -> PassRow {
        let slow_call = |(run, call): &(usize, Instance)| SlowCall {
            subject: call.subject.map(|subject| session.tables().string(subject).into()),
            run: session.run_labels()[*run].clone(),
            start_ns: call.start_ns,
            duration_ns: call.duration_ns,
        };
        let thread = |((run, thread), times): (&(usize, ThreadId), &Times)| {
            let thread = &session.bundle().runs()[*run].threads[thread.index()];
            let Times { calls, total_ns, self_ns } = *times;
            PassThread {
                key: thread_key(thread),
                name: thread_label(thread),
                calls,
                total_ns,
                self_ns,
            }
        };
        PassRow {
            name: name.into(),
            calls: self.times.calls,
            total_ns: self.times.total_ns,
            self_ns: self.times.self_ns,
            cpu_ns: self.joined[0],
            waiting_ns: self.joined[1],
            unfinished: self.unfinished,
            durations: Distribution::of(&self.durations),
            slowest: self.slowest.iter().map(slow_call).collect(),
            threads: self.threads.iter().map(thread).collect(),
            ..PassRow::default()
        }
    }
}

/// A pass known only by those inside it, as on a thinned timeline, lasted at least as long as they
/// did. Gives such nodes that time, and returns them.
fn infer_missing(tree: &CallTree, tallies: &mut [Tally]) -> Vec<usize> {
    let mut in_children = vec![0; tallies.len()];
    let mut missing = Vec::new();
    for (node, tally) in tallies.iter_mut().enumerate().skip(1).rev() {
        if tally.runs.is_empty() {
            tally.times = Times { calls: None, total_ns: in_children[node], self_ns: None };
            missing.push(node);
        }
        in_children[tree.nodes[node].parent as usize] += tally.times.total_ns;
    }
    missing
}

impl Session {
    /// The passes under a selection.
    pub fn passes(&self, selection: &Selection) -> PassTable {
        let runs = || self.runs(selection).map(|(_, run)| run).filter(|run| !run.passes.is_empty());
        if runs().next().is_none() {
            return PassTable::default();
        }
        let threaded = runs().flat_map(|run| &run.passes).any(|pass| pass.thread.is_some());
        let supported =
            Facet::supported(runs().any(|run| !run.spans.is_empty()), threaded, false, true);
        let (selection, ignored) =
            Selection { pass: Vec::new(), ..selection.clone() }.limited_to(&supported);
        let (tree, flat) = self.pass_rows(&selection);
        let total_ns = match runs().all(has_self_times) {
            true => Some(flat.iter().filter_map(|row| row.self_ns).sum()),
            false => runs().try_fold(0u64, |sum, run| sum.checked_add(run.info.duration_ns?)),
        };
        let timed = selection.time.is_some() || selection.phase.is_some();
        PassTable {
            tree,
            flat,
            total_ns,
            incomplete: timed && runs().any(|run| run.spans.dropped > 0),
            ignored,
        }
    }

    fn pass_rows(&self, selection: &Selection) -> (Vec<PassRow>, Vec<PassRow>) {
        let selected = |(index, run)| {
            pass_times::selected(self.tables(), run, selection)
                .into_iter()
                .map(move |pass| (index, pass))
        };
        let passes: Vec<_> = self.runs(selection).flat_map(selected).collect();
        let mut sketch = Sketch::new(self, &[]);
        passes.iter().for_each(|(_, pass)| sketch.add(pass.path, Weight::default()));
        let (tree, node_of) = sketch.merge(&self.function_of);
        let outermost = tree.outermost(&self.function_of);
        let name_of = |node: usize| self.tables().frame_name(tree.nodes[node].frame);

        let mut by_node = vec![Tally::default(); tree.nodes.len()];
        let mut by_name: HashMap<&str, Tally> = HashMap::new();
        for (run, pass) in &passes {
            let node = node_of[pass.path.index()] as usize;
            by_node[node].add(*run, pass, true);
            by_name.entry(name_of(node)).or_default().add(*run, pass, outermost[node]);
        }
        for node in infer_missing(&tree, &mut by_node) {
            if let Some(tally) = by_name.get_mut(name_of(node)).filter(|_| outermost[node]) {
                tally.times.total_ns += by_node[node].times.total_ns;
            }
        }
        for (column, kind) in [ProfileKind::Sampled, ProfileKind::Waiting].into_iter().enumerate() {
            let Some(totals) = self.joined_time(kind, selection, &tree, &node_of, &by_node) else {
                continue;
            };
            by_name.values_mut().for_each(|tally| tally.joined[column] = Some(0));
            for (node, total) in totals.into_iter().enumerate().skip(1) {
                by_node[node].joined[column] = total;
                if let Some(tally) = by_name.get_mut(name_of(node)).filter(|_| outermost[node]) {
                    tally.joined[column] = add_known(tally.joined[column], total);
                }
            }
        }

        let mut flat: Vec<PassRow> =
            by_name.iter().map(|(name, tally)| tally.row(self, name)).collect();
        flat.sort_unstable_by(|a, b| (b.total_ns, &a.name).cmp(&(a.total_ns, &b.name)));
        (self.preorder(&tree, &by_node), flat)
    }

    /// Per pass node, the time that the first profile of this kind has inside it; `None` for a
    /// node that also ran in a run without that profile.
    fn joined_time(
        &self,
        kind: ProfileKind,
        selection: &Selection,
        tree: &CallTree,
        node_of: &[u32],
        tallies: &[Tally],
    ) -> Option<Vec<Option<u64>>> {
        let joins = |info: &crate::ProfileInfo| {
            info.kind == kind && info.unit.is_time() && info.facets.contains(&Facet::Pass)
        };
        let profile = self.profiles().iter().position(joins)?;
        let mut totals = vec![0; tree.nodes.len()];
        let ignored = self.samples(profile, selection, &mut |_, sample| {
            // A pass that a thinned timeline leaves out still counts for those around it.
            let mut path = sample.pass.unwrap_or(StackId::EMPTY);
            while let (ROOT, Some((parent, _))) = (node_of[path.index()], self.tables().split(path))
            {
                path = parent;
            }
            totals[node_of[path.index()] as usize] += sample.weight;
        });
        let sampled: HashSet<usize> = self.parts(profile).map(|(run, _)| run).collect();
        let known = |(total, tally): (u64, &Tally)| {
            tally.runs.iter().all(|run| sampled.contains(run)).then_some(total)
        };
        let mut totals: Vec<_> = totals.into_iter().zip(tallies).map(known).collect();
        for node in (1..totals.len()).rev() {
            let parent = tree.nodes[node].parent as usize;
            totals[parent] = add_known(totals[parent], totals[node]);
        }
        ignored.is_empty().then_some(totals)
    }

    fn preorder(&self, tree: &CallTree, tallies: &[Tally]) -> Vec<PassRow> {
        let name_of = |node: u32| self.tables().frame_name(tree.node(node).frame);
        let mut rows: Vec<PassRow> = Vec::new();
        let mut pending = vec![(ROOT, None::<usize>)];
        while let Some((node, parent)) = pending.pop() {
            let position = (node != ROOT).then(|| {
                let depth = parent.map_or(0, |parent| rows[parent].depth + 1);
                rows.push(PassRow {
                    parent,
                    depth,
                    ..tallies[node as usize].row(self, name_of(node))
                });
                rows.len() - 1
            });
            let mut children: Vec<u32> = tree.children(node).collect();
            children.sort_unstable_by_key(|child| {
                (tallies[*child as usize].times.total_ns, Reverse(name_of(*child)))
            });
            pending.extend(children.into_iter().map(|child| (child, position)));
        }
        rows
    }
}
