//! Matching the files that are subjects, when each group was built in a folder of its own.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use perfolio_bundle::{Run, Span, Spans, StrId, Tables};

use crate::subjects::name::is_path;

/// Gives each file that only the earlier runs have its path in the last runs, if one path that only
/// those have ends in the same way: `/old/src/a.h` becomes `/new/src/a.h`.
pub(super) fn follow(tables: &Tables, earlier: &mut [Run], last: &[Run]) {
    let (before, after) = (paths(tables, earlier), paths(tables, last));
    let gone: Vec<StrId> = before.difference(&after).copied().collect();
    let gone_by_end = by_end(tables, gone.iter().copied());
    let new_by_end = by_end(tables, after.difference(&before).copied());
    let mut moved = HashMap::new();
    for old in gone {
        let mut own_ends = ends(tables.string(old)).filter(|end| gone_by_end[end].is_some());
        moved.extend(own_ends.find_map(|end| *new_by_end.get(end)?).map(|new| (old, new)));
    }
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

fn paths(tables: &Tables, runs: &[Run]) -> BTreeSet<StrId> {
    let entries = runs.iter().flat_map(|run| &run.passes).flat_map(|pass| &pass.subjects);
    entries.filter_map(|times| times.subject).filter(|id| is_path(tables.string(*id))).collect()
}

/// A path's last part, its last two, and so on.
fn ends(path: &str) -> impl Iterator<Item = &str> {
    const MOST_PARTS: usize = 16;
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).take(MOST_PARTS)
}

/// For each end of a path, the one path that has it; `None` if several do.
fn by_end(tables: &Tables, paths: impl Iterator<Item = StrId>) -> HashMap<&str, Option<StrId>> {
    let mut owners = HashMap::new();
    for path in paths {
        for end in ends(tables.string(path)) {
            owners.entry(end).and_modify(|owner| *owner = None).or_insert(Some(path));
        }
    }
    owners
}
