//! Pass totals under a selection: the stored ones, or sums over the spans in a stretch of time.

use hashbrown::HashMap;
use perfolio_bundle::{Histogram, Instance, PassTimes, Run, Span, Tables};

use crate::selection::RunFilter;
use crate::{Selection, TimeRange};

/// How many of a pass's longest calls are shown.
const SLOWEST: usize = 10;

/// The pass totals of one run that a selection keeps. Stored totals are not copied.
pub(crate) struct SelectedTimes {
    filter: RunFilter,
    /// Under a selected stretch of time, the sums over its spans, which replace the stored totals.
    from_spans: Option<Vec<PassTimes>>,
}

impl SelectedTimes {
    pub(crate) fn new(tables: &Tables, run: &Run, selection: &Selection) -> Self {
        let filter = RunFilter::new(run, selection);
        let from_spans = filter.restricts_time().then(|| from_spans(tables, run, &filter));
        Self { filter, from_spans }
    }

    /// The totals, each with the position that [`Self::get`] takes. `run` is the one given to `new`.
    pub(crate) fn iter<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = (usize, &'a PassTimes)> {
        self.all(run).iter().enumerate().filter(|(_, pass)| self.filter.has_thread(pass.thread))
    }

    pub(super) fn get<'a>(&'a self, run: &'a Run, position: usize) -> &'a PassTimes {
        &self.all(run)[position]
    }

    fn all<'a>(&'a self, run: &'a Run) -> &'a [PassTimes] {
        self.from_spans.as_deref().unwrap_or(&run.passes)
    }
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
