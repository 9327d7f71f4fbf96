//! The calls that worked on the selected subject, and the samples that lie in them.
//!
//! A sample has no subject of its own. It is selected if a span with the subject holds its time, on
//! its thread. A small link keeps neither times nor spans, so there each sample that the sender had
//! selected has a *mark*: one more frame on its passes, with the subject's name.

use perfolio_bundle::{FrameKind, Run, Sample, Span, StackId, StrId, Tables, ThreadId};

use super::name::means;
use crate::{Selection, Session, TimeRange};

/// Tells the calls of the selected subject from all others.
pub(crate) struct SubjectFilter<'a> {
    tables: &'a Tables,
    name: &'a str,
    /// See [`Session::passes_of_subjects`].
    passes: Option<Vec<bool>>,
}

/// When each thread of one run worked on the selected subject.
pub(crate) struct SubjectCalls<'a> {
    filter: &'a SubjectFilter<'a>,
    /// By thread, ascending and disjoint.
    times: Vec<Vec<TimeRange>>,
    /// Whether the run is abridged, and so its samples have marks instead of times.
    has_marks: bool,
}

impl Session {
    /// Per stack, whether the subjects of that pass path are selected; `None` when all are.
    ///
    /// Those are the subjects of the selected pass, or if it has none, of the passes inside it.
    pub(crate) fn passes_of_subjects(&self, selection: &Selection) -> Option<Vec<bool>> {
        let (tables, name) = (self.tables(), selection.pass.last()?);
        let mut chosen = self.inside_pass(&selection.pass)?;
        let is_itself =
            |path| tables.split(path).is_some_and(|(_, frame)| self.label(frame) == name);
        let mut rows = self.bundle().runs().iter().flat_map(|run| &run.passes);
        if rows.any(|row| !row.subjects.is_empty() && is_itself(row.path)) {
            for (stack, _, _) in tables.stacks() {
                chosen[stack.index()] = chosen[stack.index()] && is_itself(stack);
            }
        }
        Some(chosen)
    }
}

impl<'a> SubjectFilter<'a> {
    /// `None` when no subject is selected.
    pub(crate) fn new(session: &'a Session, selection: &'a Selection) -> Option<Self> {
        let name = selection.subject.as_deref()?;
        Some(Self { tables: session.tables(), name, passes: session.passes_of_subjects(selection) })
    }

    pub(crate) fn name(&self) -> &str {
        self.name
    }

    /// Whether a call with this path and subject is selected.
    pub(crate) fn has(&self, path: StackId, subject: Option<StrId>) -> bool {
        self.passes.as_ref().is_none_or(|passes| passes[path.index()])
            && subject.is_some_and(|subject| means(self.name, self.tables.string(subject)))
    }

    pub(crate) fn has_marked(&self, sample: &Sample) -> bool {
        sample.pass.is_some_and(|pass| split_mark(self.tables, pass).1 == Some(self.name))
    }

    pub(crate) fn calls(&self, run: &Run) -> SubjectCalls<'_> {
        let mut times = vec![Vec::new(); run.threads.len()];
        for span in run.spans.iter().filter(|span| self.has(span.path, span.subject)) {
            times[span.thread.index()].push(TimeRange::lasting(span.start_ns, span.duration_ns));
        }
        let times = times.into_iter().map(TimeRange::union).collect();
        SubjectCalls { filter: self, times, has_marks: run.info.abridged }
    }
}

impl SubjectCalls<'_> {
    /// A wait counts by its start, since a thread leaves no call while it waits.
    pub(crate) fn has_sample(&self, sample: &Sample) -> bool {
        if self.has_marks {
            return self.filter.has_marked(sample);
        }
        let (Some(thread), Some(time_ns)) = (sample.thread, sample.time_ns) else { return false };
        hold(&self.times[thread.index()], TimeRange::lasting(time_ns, 1))
    }

    /// Whether a span is one of the calls, or lies inside one.
    pub(crate) fn has_span(&self, span: &Span) -> bool {
        hold(&self.times[span.thread.index()], TimeRange::lasting(span.start_ns, span.duration_ns))
    }

    /// How long the calls on one thread lasted, with recursion counted once.
    pub(crate) fn duration_ns(&self, thread: ThreadId) -> u64 {
        self.times[thread.index()].iter().map(|call| call.duration_ns()).sum()
    }
}

/// Whether a range lies inside one of some times, which are ascending and disjoint.
pub(super) fn hold(times: &[TimeRange], range: TimeRange) -> bool {
    let begun = times.partition_point(|time| time.start_ns <= range.start_ns);
    times[..begun].last().is_some_and(|time| range.end_ns <= time.end_ns)
}

/// A sample's passes without their mark, and the subject that the mark names.
pub(crate) fn split_mark(tables: &Tables, passes: StackId) -> (StackId, Option<&str>) {
    match tables.split(passes) {
        Some((outer, frame)) if tables.frame(frame).kind == FrameKind::Marker => {
            (outer, Some(tables.frame_name(frame)))
        }
        _ => (passes, None),
    }
}
