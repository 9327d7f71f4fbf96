//! From one thread's intervals to nested spans and pass totals.

use std::cmp::Reverse;

use indexmap::IndexMap;
use perfolio_bundle::{
    FrameId, Histogram, Instance, Invalid, PassTimes, Span, StackId, StrId, ThreadId,
};

use super::reader_output::ReaderOutput;
use super::repeated_warning::RepeatedWarning;
use crate::error::{Result, quote};

const SLOWEST_KEPT: usize = 10;
/// A start and a duration that were rounded apart make neighbours overlap by this much.
const ROUNDING_NS: u64 = 2;

#[derive(Clone, Copy)]
pub(crate) struct Interval {
    pub(crate) frame: FrameId,
    pub(crate) subject: Option<StrId>,
    pub(crate) start_ns: u64,
    pub(crate) end_ns: u64,
    pub(crate) unfinished: bool,
    /// Whether a parent that it outlasts gives way, where that loses less time than clipping it.
    pub(crate) can_shorten_parent: bool,
    /// Of intervals with the same start and end, the one of least rank is outermost.
    pub(crate) rank: i64,
}

struct OpenSpan {
    /// Its position in [`ThreadPasses::spans`].
    span: usize,
    children_ns: u64,
}

/// One thread's passes.
#[derive(Default)]
pub(crate) struct ThreadPasses {
    /// The passes that are open from each time on.
    changes: Vec<(u64, StackId)>,
    spans: Vec<Span>,
    open: Vec<OpenSpan>,
    totals: IndexMap<StackId, PassTimes>,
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
        std::mem::take(&mut passes.spans).into_iter().for_each(|span| output.run.spans.push(span));
        output.run.passes.extend(std::mem::take(&mut passes.totals).into_values());
        Ok(passes)
    }

    /// The passes that are open at a time.
    pub(crate) fn path_at(&self, time_ns: u64) -> StackId {
        let past = self.changes.partition_point(|(from, _)| *from <= time_ns);
        self.changes[..past].last().map_or(StackId::EMPTY, |(_, path)| *path)
    }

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
        self.changes.push((start_ns, path));
        self.open.push(OpenSpan { span: self.spans.len(), children_ns: 0 });
        self.spans.push(Span { path, thread, start_ns, duration_ns, subject, unfinished });
        Ok(())
    }

    fn path(&self) -> StackId {
        self.open.last().map_or(StackId::EMPTY, |open| self.spans[open.span].path)
    }

    fn leave(&mut self) -> Result<()> {
        let Some(OpenSpan { span, children_ns }) = self.open.pop() else { return Ok(()) };
        let span = self.spans[span];
        if let Some(parent) = self.open.last_mut() {
            parent.children_ns += span.duration_ns;
        }
        self.changes.push((span.end_ns(), self.path()));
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
        let rank = pass.slowest.partition_point(|slower| slower.duration_ns >= span.duration_ns);
        if rank < SLOWEST_KEPT {
            pass.slowest.truncate(SLOWEST_KEPT - 1);
            let Span { subject, start_ns, duration_ns, .. } = span;
            pass.slowest.insert(rank, Instance { subject, start_ns: Some(start_ns), duration_ns });
        }
        Ok(())
    }
}
