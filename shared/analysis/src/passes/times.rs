//! Pass totals under a selection: the stored ones, or sums over the spans in a stretch of time.

use hashbrown::HashMap;
use perfolio_bundle::{
    Histogram, Instance, OpenSubjects, PassTimes, Run, Span, SubjectTimes, Tables,
};

use crate::nesting::{Edge, replay};
use crate::selection::RunFilter;
use crate::subjects::calls::SubjectCalls;
use crate::{Selection, TimeRange};

/// How many of a pass's longest calls are shown.
const SLOWEST: usize = 10;

/// The pass totals of one run that a selection keeps. Stored totals are not copied.
pub(crate) struct SelectedTimes {
    filter: RunFilter,
    /// Under a stretch of time or a subject, the sums over its spans, which replace the stored totals.
    from_spans: Option<Vec<PassTimes>>,
}

impl SelectedTimes {
    /// The selection's pass and subject are ignored. With `calls`, it keeps what lies inside those.
    pub(crate) fn new(
        tables: &Tables,
        run: &Run,
        selection: &Selection,
        calls: Option<&SubjectCalls>,
    ) -> Self {
        let filter = RunFilter::new(run, selection);
        let spans = run.spans.iter().filter(|span| calls.is_none_or(|calls| calls.has_span(span)));
        let needs_spans = filter.restricts_time() || calls.is_some();
        let from_spans = needs_spans.then(|| from_spans(tables, spans, &filter));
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

/// Each span with a subject is one entry among its row's subjects.
fn from_spans(
    tables: &Tables,
    spans: impl Iterator<Item = Span>,
    filter: &RunFilter,
) -> Vec<PassTimes> {
    let inside_ns =
        |span: &Span| filter.overlap(TimeRange::lasting(span.start_ns, span.duration_ns));
    let is_selected = |span: &Span| {
        filter.has_thread(Some(span.thread))
            && (inside_ns(span) > 0 || filter.has_instant(Some(span.start_ns)))
    };
    let (mut rows, mut positions) = (Vec::new(), HashMap::new());
    let mut subjects = OpenSubjects::default();
    // For each open span, the time of the spans directly inside it.
    let mut in_children: Vec<u64> = Vec::new();
    replay(spans.filter(is_selected).collect(), |edge, span, _| {
        if edge == Edge::Start {
            in_children.push(0);
            if let Some(subject) = span.subject {
                let pass = tables.split(span.path).map(|(_, frame)| frame);
                subjects.enter(pass, tables.string(subject));
            }
            return;
        }
        let total_ns = inside_ns(span);
        let self_ns = total_ns.saturating_sub(in_children.pop().unwrap_or(0));
        if let Some(of_parent) = in_children.last_mut() {
            *of_parent += total_ns;
        }
        let at = *positions.entry((span.thread, span.path)).or_insert_with(|| {
            rows.push(PassTimes { thread: Some(span.thread), ..PassTimes::new(span.path, 0) });
            rows.len() - 1
        });
        let first = filter.parts_of(TimeRange::lasting(span.start_ns, span.duration_ns)).next();
        let start_ns = first.map_or(span.start_ns, |first| first.start_ns);
        add_call(&mut rows[at], span, TimeRange::lasting(start_ns, total_ns), self_ns);
        if span.subject.is_some() {
            let call = subjects.leave(total_ns, self_ns);
            rows[at].subjects.push(SubjectTimes { subject: span.subject, ..call });
        }
    });
    rows
}

/// `inside` has the start and the length of the call's selected part, which is what ranks it.
fn add_call(row: &mut PassTimes, span: &Span, inside: TimeRange, self_ns: u64) {
    row.total_ns += inside.duration_ns();
    *row.self_ns.get_or_insert(0) += self_ns;
    *row.calls.get_or_insert(0) += 1;
    row.unfinished += u64::from(span.unfinished);
    row.durations.get_or_insert_with(Histogram::default).record(span.duration_ns);
    let call = Instance {
        subject: span.subject,
        start_ns: Some(inside.start_ns),
        duration_ns: inside.duration_ns(),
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
