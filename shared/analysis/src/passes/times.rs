//! Pass totals under a selection: the stored ones, or sums over the spans in a stretch of time.

use std::borrow::Cow;

use hashbrown::HashMap;
use perfolio_bundle::{Histogram, Instance, PassTimes, Run, Span, Tables};

use crate::selection::RunFilter;
use crate::{Selection, TimeRange};

/// How many of a pass's longest calls are shown.
pub(crate) const SLOWEST: usize = 10;

pub(crate) fn selected<'a>(
    tables: &Tables,
    run: &'a Run,
    selection: &Selection,
) -> Vec<Cow<'a, PassTimes>> {
    let filter = RunFilter::new(run, selection);
    if filter.restricts_time() {
        return from_spans(tables, run, &filter).into_iter().map(Cow::Owned).collect();
    }
    run.passes.iter().filter(|pass| filter.has_thread(pass.thread)).map(Cow::Borrowed).collect()
}

fn from_spans(tables: &Tables, run: &Run, filter: &RunFilter) -> Vec<PassTimes> {
    let mut positions = HashMap::new();
    let mut rows = Vec::new();
    let mut in_children = HashMap::new();
    for span in run.spans.iter().filter(|span| filter.has_thread(Some(span.thread))) {
        let inside = filter.overlap(TimeRange::lasting(span.start_ns, span.duration_ns));
        if inside == 0 && !filter.has_instant(Some(span.start_ns)) {
            continue;
        }
        let at = *positions.entry((span.thread, span.path)).or_insert_with(|| {
            rows.push(PassTimes { thread: Some(span.thread), ..PassTimes::new(span.path, 0) });
            rows.len() - 1
        });
        add_call(&mut rows[at], &span, inside);
        if let Some((parent, _)) = tables.split(span.path) {
            *in_children.entry((Some(span.thread), parent)).or_insert(0) += inside;
        }
    }
    for row in &mut rows {
        let children = in_children.get(&(row.thread, row.path)).copied().unwrap_or(0);
        row.self_ns = Some(row.total_ns.saturating_sub(children));
    }
    rows
}

fn add_call(row: &mut PassTimes, span: &Span, inside_ns: u64) {
    row.total_ns += inside_ns;
    *row.calls.get_or_insert(0) += 1;
    row.unfinished += u64::from(span.unfinished);
    row.durations.get_or_insert_with(Histogram::default).record(span.duration_ns);
    let call = Instance {
        subject: span.subject,
        start_ns: Some(span.start_ns),
        duration_ns: span.duration_ns,
    };
    keep_slowest(&mut row.slowest, call, |call| call.duration_ns);
}

/// Adds a call to a list of the ten longest, longest first. Of equal calls the earlier ones stay.
pub fn keep_slowest<T>(slowest: &mut Vec<T>, call: T, duration: impl Fn(&T) -> u64) {
    let at = slowest.partition_point(|kept| duration(kept) >= duration(&call));
    if at < SLOWEST {
        slowest.truncate(SLOWEST - 1);
        slowest.insert(at, call);
    }
}
