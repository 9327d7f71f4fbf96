//! Matching the files that are subjects, when each group was built in a folder of its own.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use perfolio_bundle::{Run, Span, Spans, StrId, Tables};

use crate::subjects::name::is_path;

/// Gives each file that only the earlier runs have its path in the last runs, if one path that only
/// those have ends in the same way: `/old/src/a.h` becomes `/new/src/a.h`.
pub(super) fn follow(tables: &Tables, earlier: &mut [Run], last: &[Run]) {
    let (before, after) = (paths(tables, earlier), paths(tables, last));
    let moves = moves(&before.keys().copied().collect(), &after.keys().copied().collect());
    let moved: HashMap<StrId, StrId> =
        moves.iter().map(|(old, new)| (before[old], after[new])).collect();
    if moved.is_empty() {
        return;
    }
    let renamed = |subject: Option<StrId>| subject.map(|old| *moved.get(&old).unwrap_or(&old));
    for run in earlier {
        for times in run.passes.iter_mut().flat_map(|pass| &mut pass.subjects) {
            times.subject = renamed(times.subject);
        }
        let spans = run.spans.iter().map(|span| Span { subject: renamed(span.subject), ..span });
        let mut spans: Spans = spans.collect();
        spans.dropped = run.spans.dropped;
        run.spans = spans;
    }
}

/// The paths that only `before` has and that have moved, each with its path in `after`.
pub(crate) fn moves<'a>(
    before: &BTreeSet<&'a str>,
    after: &BTreeSet<&'a str>,
) -> Vec<(&'a str, &'a str)> {
    let gone_by_end = by_end(before.difference(after).copied());
    let new_by_end = by_end(after.difference(before).copied());
    let moved = |old: &&'a str| {
        let mut own_ends = ends(old).filter(|end| gone_by_end[end].is_some());
        Some((*old, own_ends.find_map(|end| *new_by_end.get(end)?)?))
    };
    before.difference(after).filter_map(moved).collect()
}

/// The subjects that are files.
pub(crate) fn paths<'a>(tables: &'a Tables, runs: &[Run]) -> HashMap<&'a str, StrId> {
    let entries = runs.iter().flat_map(|run| &run.passes).flat_map(|pass| &pass.subjects);
    let subjects = entries.filter_map(|times| times.subject).map(|id| (tables.string(id), id));
    subjects.filter(|(subject, _)| is_path(subject)).collect()
}

/// A path's last part, its last two, and so on.
fn ends(path: &str) -> impl Iterator<Item = &str> {
    const MOST_PARTS: usize = 16;
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).take(MOST_PARTS)
}

/// For each end of a path, the one path that has it; `None` if several do.
fn by_end<'a>(paths: impl Iterator<Item = &'a str>) -> HashMap<&'a str, Option<&'a str>> {
    let mut owners = HashMap::new();
    for path in paths {
        for end in ends(path) {
            owners.entry(end).and_modify(|owner| *owner = None).or_insert(Some(path));
        }
    }
    owners
}
