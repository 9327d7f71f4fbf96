//! Which pass totals a selection keeps, over all its runs.

use super::rows::PassTable;
use super::short_calls::has_short_calls;
use super::times::SelectedTimes;
use crate::{Facet, Selection, Session};

impl Session {
    /// The totals that [`Session::passes`] adds up, with the position of each run.
    pub(crate) fn pass_times(&self, selection: &Selection) -> Vec<(usize, SelectedTimes)> {
        empty_table(self, selection).0.runs
    }
}

/// A table with its runs but no rows, and the selection cut down to what passes can be selected by.
pub(super) fn empty_table(session: &Session, selection: &Selection) -> (PassTable, Selection) {
    let runs = || session.runs(selection).filter(|(_, run)| !run.passes.is_empty());
    if runs().next().is_none() {
        return (PassTable::default(), selection.clone());
    }
    let has_threads = runs().flat_map(|(_, run)| &run.passes).any(|pass| pass.thread.is_some());
    let has_spans = runs().any(|(_, run)| !run.spans.is_empty());
    let supported = Facet::supported(has_spans, has_threads, false, true);
    let (limited, ignored) =
        Selection { pass: Vec::new(), subject: None, ..selection.clone() }.limited_to(&supported);
    let is_timed = limited.time.is_some() || limited.phase.is_some();
    let table = PassTable {
        incomplete: is_timed
            && runs().any(|(_, run)| run.spans.dropped > 0 || has_short_calls(run)),
        runs_with_short_calls: runs()
            .filter(|(_, run)| !is_timed && has_short_calls(run))
            .map(|(at, _)| at)
            .collect(),
        ignored,
        runs: runs()
            .map(|(at, run)| (at, SelectedTimes::new(session.tables(), run, &limited, None)))
            .collect(),
        ..PassTable::default()
    };
    (table, limited)
}
