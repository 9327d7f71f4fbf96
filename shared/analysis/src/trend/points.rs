//! Which runs of one file belong to the same point.

use std::ops::Range;

use perfolio_bundle::{Run, RunInfo};

/// Neighbouring runs that measure one version of the program.
pub(super) struct RunSet {
    pub(super) runs: Range<usize>,
    /// Whether they are the files of one build, which add up, and not repeats.
    pub(super) are_parts: bool,
}

/// Divides the runs of one file. `is_alone` says that the whole history is in this file.
pub(super) fn sets(runs: &[Run], is_alone: bool) -> Vec<RunSet> {
    let is_part = |info: &RunInfo| {
        info.repeat.is_none() && info.command.is_empty() && !(is_alone && info.labels.is_empty())
    };
    let belong_together = |one: &Run, next: &Run| {
        let are_repeats = one.info.repeat.is_some() && one.info.repeat < next.info.repeat;
        one.info.labels == next.info.labels
            && (are_repeats || is_part(&one.info) && is_part(&next.info))
    };
    let mut sets: Vec<RunSet> = Vec::new();
    for set in runs.chunk_by(belong_together) {
        let start = sets.last().map_or(0, |last| last.runs.end);
        sets.push(RunSet { runs: start..start + set.len(), are_parts: is_part(&set[0].info) });
    }
    // One set would be no history at all, so its runs are the points.
    if is_alone && sets.len() == 1 {
        return (0..runs.len())
            .map(|run| RunSet { runs: run..run + 1, are_parts: false })
            .collect();
    }
    sets
}

/// Whether the runs of one bundle are several versions of a program, and not the files of one
/// build or the repeats of one recording.
pub fn looks_like_history(runs: &[Run]) -> bool {
    let is_file_of_build = |run: &Run| {
        run.info.command.is_empty() && run.info.labels.is_empty() && !run.passes.is_empty()
    };
    let versions = if runs.iter().any(|run| run.info.repeat.is_some()) {
        sets(runs, false)
    } else {
        sets(runs, true)
    };
    versions.len() >= 3 && !runs.iter().all(is_file_of_build)
}
