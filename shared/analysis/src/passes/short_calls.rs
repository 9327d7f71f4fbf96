//! Calls that a run counts in its pass totals, but did not time one by one.
//!
//! clang, for one, gives only a sum for the calls that are too short for a span. Such calls are in
//! no histogram of durations, which is how they are told here.

use perfolio_bundle::{PassTimes, Run};

use super::rows::{PassRow, PassTable};
use crate::Session;
use crate::units::share;

/// Whether a run timed some calls one by one and only added up others.
pub(super) fn has_short_calls(run: &Run) -> bool {
    run.passes.iter().any(|pass| pass.durations.is_some())
        && run.passes.iter().any(|pass| short_calls_ns(pass) > 0)
}

fn short_calls_ns(pass: &PassTimes) -> u64 {
    match &pass.durations {
        // A table of times, such as GCC's, has no calls at all.
        None if pass.calls.is_none() => 0,
        None => pass.total_ns,
        Some(timed) if Some(timed.count().saturating_add(pass.unfinished)) < pass.calls => {
            pass.total_ns.saturating_sub(timed.sum)
        }
        Some(_) => 0,
    }
}

impl PassTable {
    /// The share of a row's total time that has spans, from 0 to 1. It is `None` where no selected
    /// run has short calls, and under a selected stretch of time, which holds nothing but spans.
    pub(crate) fn share_in_spans(&self, session: &Session, row: &PassRow) -> Option<f64> {
        if self.runs_with_short_calls.is_empty() || row.total_ns == 0 {
            return None;
        }
        let short_ns: u64 = self
            .times_of(session, row)
            .into_iter()
            .filter(|(run, _, counts_in_total)| {
                *counts_in_total && self.runs_with_short_calls.binary_search(run).is_ok()
            })
            .map(|(_, pass, _)| short_calls_ns(pass))
            .sum();
        row.calls.map(|_| share(row.total_ns.saturating_sub(short_ns), row.total_ns))
    }

    /// Only a span gives a sample its pass, so a pass that has none was not measured.
    pub(super) fn hide_unsampled(&self, session: &Session, row: &mut PassRow) {
        let is_sampled = row.cpu_ns.or(row.waiting_ns).or(row.allocated_bytes).is_some();
        if is_sampled && self.share_in_spans(session, row) == Some(0.0) {
            (row.cpu_ns, row.waiting_ns, row.wall_share_ns) = Default::default();
            (row.allocated_bytes, row.freed_bytes) = Default::default();
        }
    }
}
