//! Pairing the beginnings and ends of one thread's spans.

use std::fmt;

use hashbrown::HashMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{FrameId, FrameKind, Run, StrId};

use crate::error::{Result, quote};
use crate::formats::cpuprofile::since;
use crate::reader::output::{Interval, ReaderOutput, RepeatedWarning};

/// A process and a thread, or a process and the id of an asynchronous task. They are kept as text,
/// since some writers use strings for them.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct TrackId(pub(super) String, pub(super) String);

impl fmt::Display for TrackId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.0, self.1)
    }
}

/// The beginning or the end of a span. Its time is in nanoseconds on the file's own clock.
#[derive(Clone, Copy)]
pub(super) struct SpanEvent {
    pub(super) time: i128,
    pub(super) frame: Option<FrameId>,
    pub(super) subject: Option<StrId>,
}

/// A beginning, and its end if it has one.
pub(super) type Pair = (SpanEvent, Option<i128>);

/// The spans of one thread, or of one lane of an asynchronous task.
#[derive(Default)]
pub(super) struct Track {
    /// The spans that were written as one event, with a duration.
    complete: Vec<Pair>,
    /// Beginnings (true) and ends, to be paired in time order.
    edges: Vec<(SpanEvent, bool)>,
    /// The beginnings and ends of clang's time in each header, to be paired in the order of the
    /// file. clang's parser looks a token ahead, so the span of a declaration may reach into the
    /// next header's.
    header_edges: Vec<(SpanEvent, bool)>,
}

/// What had to be changed so that the spans nest.
#[derive(Default)]
pub(super) struct Repairs {
    pub(super) clipped: RepeatedWarning,
    pub(super) unopened: RepeatedWarning,
    misnamed: RepeatedWarning,
}

impl Repairs {
    pub(super) fn warn(&self, run: &mut Run) {
        self.clipped.warn(run, "Clipped", "span", "that only partly overlapped another");
        self.unopened.warn(run, "Skipped", "end event", "with no beginning");
        self.misnamed.warn(run, "Closed", "span", "at an end event of another name");
    }
}

impl Track {
    pub(super) fn complete(&mut self, span_event: SpanEvent, duration: Option<i128>) {
        self.complete.push((span_event, duration.map(|duration| span_event.time + duration)));
    }

    pub(super) fn edge(&mut self, span_event: SpanEvent, begins: bool) {
        self.edges.push((span_event, begins));
    }

    pub(super) fn header_edge(&mut self, span_event: SpanEvent, begins: bool) {
        self.header_edges.push((span_event, begins));
    }

    /// Adds whole spans, each of which comes before those inside it.
    pub(super) fn extend_outermost_first(&mut self, spans: Vec<Pair>) {
        self.complete.extend(spans);
    }

    pub(super) fn into_intervals(
        mut self,
        origin: i128,
        end: i128,
        repairs: &mut Repairs,
        output: &mut ReaderOutput<'_>,
    ) -> Result<Vec<Interval>> {
        // A writer lists whole spans either as they begin or as they end; in the second case some
        // span encloses the one before it, and the later of two equal ones is the parent.
        let encloses = |pair: &[Pair]| {
            let ((inner, inner_end), (outer, outer_end)) = (pair[0], pair[1]);
            inner_end > Some(inner.time)
                && outer.time <= inner.time
                && outer_end >= inner_end
                && (outer.time, outer_end) != (inner.time, inner_end)
        };
        if !self.complete.windows(2).any(encloses) {
            self.complete.reverse();
        }
        self.edges.order_by_key(|(span_event, _)| span_event.time);
        let mut innermost_first = pair(&self.header_edges, repairs, output);
        let headers = innermost_first.len();
        innermost_first.append(&mut self.complete);
        innermost_first.append(&mut pair(&self.edges, repairs, output));
        let mut intervals = Vec::with_capacity(innermost_first.len());
        for (span_event, ended) in innermost_first {
            intervals.push(Interval {
                frame: span_event
                    .frame
                    .map_or_else(|| output.frame("[unnamed]", FrameKind::Pass), Ok)?,
                subject: span_event.subject,
                start_ns: since(origin, span_event.time)?,
                end_ns: since(origin, ended.unwrap_or(end).max(span_event.time))?,
                unfinished: ended.is_none(),
                can_shorten_parent: intervals.len() < headers,
                rank: -(intervals.len() as i64),
            });
        }
        Ok(intervals)
    }
}

/// Pairs beginnings with ends. An end closes the innermost span of its name and the spans inside
/// that, or just the innermost span if it has no name.
fn pair(
    edges: &[(SpanEvent, bool)],
    repairs: &mut Repairs,
    output: &ReaderOutput<'_>,
) -> Vec<Pair> {
    let name = |span_event: &SpanEvent| {
        quote(span_event.frame.map_or("", |frame| output.builder.tables().frame_name(frame)))
    };
    let (mut pairs, mut open) = (Vec::new(), Vec::new());
    let mut open_by_name: HashMap<_, usize> = HashMap::new();
    for (span_event, begins) in edges {
        if *begins {
            open.push(*span_event);
            *open_by_name.entry(span_event.frame).or_default() += 1;
            continue;
        }
        if open.is_empty() {
            repairs.unopened.add(|| name(span_event));
        }
        let is_open = span_event.frame.is_some()
            && open_by_name.get(&span_event.frame).is_some_and(|count| *count > 0);
        while let Some(begun) = open.pop() {
            open_by_name.entry(begun.frame).and_modify(|count| *count -= 1);
            pairs.push((
                SpanEvent { subject: begun.subject.or(span_event.subject), ..begun },
                Some(span_event.time),
            ));
            if span_event.frame.is_some() && begun.frame != span_event.frame {
                repairs
                    .misnamed
                    .add(|| format!("{} at the end of {}", name(&begun), name(span_event)));
            }
            if !is_open || begun.frame == span_event.frame {
                break;
            }
        }
    }
    pairs.extend(open.into_iter().rev().map(|begun| (begun, None)));
    pairs
}
