//! Chrome's trace event JSON, for Perfetto: spans, phase marks and counters over time.
//! Runs that have no spans are drawn from a profile's stacks instead.

mod chart;
mod over_time;
mod trace;

use std::collections::BTreeMap;
use std::io::Write;

use perfolio_analysis::Facet;
use perfolio_bundle::{Run, ThreadId};

use self::trace::Trace;
use super::error::ExportError;
use super::request::Request;
use super::stacks::Stacks;

pub(super) fn has_timeline(run: &Run) -> bool {
    !run.spans.is_empty() || run.counters.events.iter().any(|counter| !counter.series.is_empty())
}

/// Whether the trace has the passes, and so no stacks.
pub(super) fn draws_spans(request: Request<'_>) -> bool {
    request.session.runs(request.selection).any(|(_, run)| !run.spans.is_empty())
}

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let Request { session, selection, .. } = request;
    let stacks = if draws_spans(request) { None } else { Stacks::new(request, str::to_owned) };
    if stacks.is_none() && !session.runs(selection).any(|(_, run)| has_timeline(run)) {
        return Err(ExportError::NoStacks);
    }
    let mut trace = Trace::begin(out, session.runs(selection).count() == 1)?;
    let mut tracks = BTreeMap::new();
    for (index, run) in session.runs(selection) {
        let label = &session.run_labels()[index];
        for (position, thread) in run.threads.iter().enumerate() {
            tracks.insert((index, ThreadId(position as u32)), trace.track(label, thread)?);
        }
        trace.spans(request, run, &|thread| &tracks[&(index, thread)])?;
        trace.counters(label, run, selection)?;
    }
    if let Some(stacks) = stacks {
        let info = request.info()?;
        if info.unit.is_time() && info.facets.contains(&Facet::Time) {
            trace.samples_in_time(request, &tracks)?;
        } else {
            trace.stacks_end_to_end(request, &stacks)?;
        }
    }
    Ok(trace.end()?)
}
