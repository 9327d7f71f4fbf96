//! The timeline of single pass executions.

use crate::column::{Deltas, Plain};
use crate::{StackId, StrId, ThreadId};

/// One execution of a pass. On one thread, spans nest and never cross.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// The pass and those around it.
    pub path: StackId,
    /// The thread, in its run's list.
    pub thread: ThreadId,
    /// Nanoseconds since the run began.
    pub start_ns: u64,
    /// How long it lasted.
    pub duration_ns: u64,
    /// What it worked on.
    pub subject: Option<StrId>,
    /// Whether it was still open when its thread or the recording ended.
    pub unfinished: bool,
}

impl Span {
    /// When it ended.
    pub fn end_ns(&self) -> u64 {
        self.start_ns.saturating_add(self.duration_ns)
    }
}

/// Spans as packed columns, in any order; start order is smallest.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spans {
    /// How many spans the timeline leaves out. The run's pass totals still count them.
    pub dropped: u64,
    pub(crate) rows: u64,
    pub(crate) path: Plain,
    pub(crate) thread: Plain,
    pub(crate) start: Deltas,
    pub(crate) duration: Plain,
    pub(crate) subject: Deltas,
    pub(crate) unfinished: Plain,
}

impl Spans {
    /// Appends a span.
    pub fn push(&mut self, span: Span) {
        let Span { path, thread, start_ns, duration_ns, subject, unfinished } = span;
        self.rows += 1;
        self.path.push(path.0.into());
        self.thread.push(thread.0.into());
        self.start.push(start_ns);
        self.duration.push(duration_ns);
        self.subject.push_option(subject.map(|subject| subject.0));
        self.unfinished.push(unfinished.into());
    }

    /// How many spans there are.
    pub fn len(&self) -> usize {
        self.rows as usize
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The spans in the order they were pushed.
    pub fn iter(&self) -> impl Iterator<Item = Span> + '_ {
        let (mut path, mut thread, mut start) =
            (self.path.reader(), self.thread.reader(), self.start.reader());
        let (mut duration, mut subject) = (self.duration.reader(), self.subject.reader());
        let mut unfinished = self.unfinished.reader();
        std::iter::from_fn(move || {
            Some(Span {
                path: StackId(path.next()? as u32),
                thread: ThreadId(thread.next()? as u32),
                start_ns: start.next()?,
                duration_ns: duration.next()?,
                subject: subject.next_option()?.map(StrId),
                unfinished: unfinished.next()? != 0,
            })
        })
    }
}

impl FromIterator<Span> for Spans {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        let mut all = Self::default();
        spans.into_iter().for_each(|span| all.push(span));
        all
    }
}
