//! From one thread's intervals to nested spans and pass totals.
//!
//! A trace gives each call of a pass as an interval of time, and does not say which call lies inside
//! which. So the intervals are sorted by their start, longest first, and swept with a stack of those
//! that are open. An interval's parent is the top of that stack.
//!
//! Real traces have intervals that overlap without nesting, and one of the two must then be clipped:
//!
//! ```text
//! as written     A |----------|              stored     A |----------|
//!                B        |------|                      B        |---|
//! ```

use std::cmp::Reverse;

use indexmap::IndexMap;
use perfolio_analysis::keep_slowest;
use perfolio_bundle::{
    FrameId, Histogram, Instance, Invalid, PassTimes, Span, StackId, StrId, ThreadId,
};

use super::reader_output::ReaderOutput;
use super::repeated_warning::RepeatedWarning;
use super::subject_sums::SubjectSums;
use crate::error::{Result, quote};

/// Neighbours may overlap by this much only because a start and a duration were each rounded.
const ROUNDING_NS: u64 = 2;

/// One call of a pass, before it is known what it lies inside.
#[derive(Clone, Copy)]
pub(crate) struct Interval {
    pub(crate) frame: FrameId,
    /// What the call worked on, such as the name of a function, as the file spells it.
    pub(crate) subject: Option<StrId>,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    /// Whether the trace stops before the call ends.
    pub(crate) unfinished: bool,
    /// If this interval outlasts its parent, the parent may be clipped instead of it, where that
    /// loses less time.
    pub(crate) can_shorten_parent: bool,
    /// Of intervals with the same start and end, the one of least rank is outermost.
    pub(crate) rank: i64,
}

/// A span that has begun and not yet ended, at the point that the sweep has reached.
struct OpenSpan {
    /// Its position in [`ThreadPasses::spans`].
    span: usize,
    children_ns: u64,
}

/// Nests one thread's intervals, and can then say which passes were open at any time.
#[derive(Default)]
pub(crate) struct ThreadPasses {
    /// Each time at which a span began or ended, with the stack of passes open from then on.
    changes: Vec<(u64, StackId)>,
    spans: Vec<Span>,
    open: Vec<OpenSpan>,
    totals: IndexMap<StackId, PassTimes>,
    subjects: SubjectSums,
}

impl ThreadPasses {
    /// Adds the spans and totals to the run. A child that outlasts its parent is clipped.
    pub(crate) fn store(
        thread: ThreadId,
        mut intervals: Vec<Interval>,
        clipped: &mut RepeatedWarning,
        output: &mut ReaderOutput<'_>,
    ) -> Result<Self> {
        intervals.sort_unstable_by_key(|interval| {
            (interval.start_ns, Reverse(interval.end_ns), interval.rank)
        });
        let mut passes = Self::default();
        for interval in intervals {
            passes.enter(thread, interval, clipped, output)?;
        }
        while !passes.open.is_empty() {
            passes.leave()?;
        }
        for span in std::mem::take(&mut passes.spans) {
            output.run.spans.push(span);
        }
        std::mem::take(&mut passes.subjects).store(&mut passes.totals);
        output.run.passes.extend(std::mem::take(&mut passes.totals).into_values());
        Ok(passes)
    }

    /// The passes that are open at a time.
    pub(crate) fn path_at(&self, time_ns: u64) -> StackId {
        let past = self.changes.partition_point(|(from, _)| *from <= time_ns);
        self.changes[..past].last().map_or(StackId::EMPTY, |(_, path)| *path)
    }

    /// Ends the open spans that are over by the time the interval starts, and opens it.
    fn enter(
        &mut self,
        thread: ThreadId,
        interval: Interval,
        clipped: &mut RepeatedWarning,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let Interval { frame, subject, mut start_ns, mut end_ns, unfinished, .. } = interval;
        start_ns = start_ns.max(self.changes.last().map_or(0, |(from, _)| *from));
        let tables = output.builder.tables();
        let mut clip = |frame, lost_ns| {
            clipped.add(|| format!("{}, by {lost_ns} ns", quote(tables.frame_name(frame))));
        };
        while let Some(parent) = self.open.last().map(|open| &mut self.spans[open.span]) {
            let parent_end = parent.end_ns();
            let (inside, beyond) =
                (parent_end.saturating_sub(start_ns), end_ns.saturating_sub(parent_end));
            if inside == 0 || inside <= ROUNDING_NS && beyond > 0 {
                start_ns = start_ns.max(parent_end);
            } else if interval.can_shorten_parent && inside < beyond && !unfinished {
                parent.duration_ns -= inside;
                tables.walk(parent.path).take(1).for_each(|frame| clip(frame, inside));
            } else {
                if beyond > ROUNDING_NS && !unfinished {
                    clip(frame, beyond);
                }
                end_ns -= beyond;
                break;
            }
            self.leave()?;
        }
        let path = output.push(self.path(), frame)?;
        let duration_ns = end_ns.saturating_sub(start_ns);
        let subject = subject.map(|subject| output.readable_subject(subject));
        self.subjects.enter(frame, subject, output.builder.tables());
        self.changes.push((start_ns, path));
        self.open.push(OpenSpan { span: self.spans.len(), children_ns: 0 });
        self.spans.push(Span { path, thread, start_ns, duration_ns, subject, unfinished });
        Ok(())
    }

    fn path(&self) -> StackId {
        self.open.last().map_or(StackId::EMPTY, |open| self.spans[open.span].path)
    }

    /// Ends the innermost open span, and adds it to the totals of its pass.
    fn leave(&mut self) -> Result<()> {
        let Some(OpenSpan { span, children_ns }) = self.open.pop() else { return Ok(()) };
        let span = self.spans[span];
        if let Some(parent) = self.open.last_mut() {
            parent.children_ns += span.duration_ns;
        }
        self.changes.push((span.end_ns(), self.path()));
        self.subjects.leave(&span, span.duration_ns - children_ns);
        let pass = self.totals.entry(span.path).or_insert_with(|| PassTimes {
            thread: Some(span.thread),
            ..PassTimes::new(span.path, 0)
        });
        pass.total_ns =
            pass.total_ns.checked_add(span.duration_ns).ok_or(Invalid::Overflow("pass times"))?;
        *pass.self_ns.get_or_insert(0) += span.duration_ns - children_ns;
        *pass.calls.get_or_insert(0) += 1;
        pass.unfinished += u64::from(span.unfinished);
        pass.durations.get_or_insert_with(Histogram::default).record(span.duration_ns);
        let Span { subject, start_ns, duration_ns, .. } = span;
        let call = Instance { subject, start_ns: Some(start_ns), duration_ns };
        keep_slowest(&mut pass.slowest, call, |call| call.duration_ns);
        Ok(())
    }
}
