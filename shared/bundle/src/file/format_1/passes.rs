//! The sections of pass totals and of spans.

use super::shapes;
use crate::file::codec::Codec;
use crate::file::shape::{List, Shape};
use crate::{Instance, PassTimes, Spans, StackId, StrId, ThreadId};

pub(super) const PASSES: Codec = Codec {
    tag: *b"PASS",
    write: |bundle, out| out.per_run::<List<shapes::PassTimes>>(bundle, |run| &run.passes),
    read: |mut input, bundle| {
        input.per_run::<List<shapes::PassTimes>>(bundle, |run| &mut run.passes)
    },
};

pub(super) const SPANS: Codec = Codec {
    tag: *b"SPAN",
    write: |bundle, out| out.per_run::<shapes::Spans>(bundle, |run| &run.spans),
    read: |mut input, bundle| input.per_run::<shapes::Spans>(bundle, |run| &mut run.spans),
};

impl<'a> Shape<'a> for shapes::PassTimes<'a> {
    type Model = PassTimes;

    fn from_model(model: &'a PassTimes) -> Self {
        let PassTimes {
            path,
            thread,
            calls,
            total_ns,
            self_ns,
            unfinished,
            ref durations,
            ref slowest,
            // These have a section of their own.
            subjects: _,
        } = *model;
        Self {
            path: path.0,
            thread: thread.map(|id| id.0),
            calls,
            total_ns,
            self_ns,
            unfinished,
            durations: durations.as_ref().map(Shape::from_model),
            slowest: Shape::from_model(slowest),
        }
    }

    fn into_model(self) -> PassTimes {
        let Self { path, thread, calls, total_ns, self_ns, unfinished, durations, slowest } = self;
        PassTimes {
            path: StackId(path),
            thread: thread.map(ThreadId),
            calls,
            total_ns,
            self_ns,
            unfinished,
            durations: durations.map(Shape::into_model),
            slowest: slowest.into_model(),
            subjects: Vec::new(),
        }
    }
}

impl Shape<'_> for shapes::Instance {
    type Model = Instance;

    fn from_model(model: &Instance) -> Self {
        let Instance { subject, start_ns, duration_ns } = *model;
        Self { subject: subject.map(|id| id.0), start_ns, duration_ns }
    }

    fn into_model(self) -> Instance {
        let Self { subject, start_ns, duration_ns } = self;
        Instance { subject: subject.map(StrId), start_ns, duration_ns }
    }
}

impl<'a> Shape<'a> for shapes::Spans<'a> {
    type Model = Spans;

    fn from_model(model: &'a Spans) -> Self {
        let Spans {
            dropped,
            rows,
            ref path,
            ref thread,
            ref start,
            ref duration,
            ref subject,
            ref unfinished,
        } = *model;
        Self {
            dropped,
            rows,
            path: Shape::from_model(path),
            thread: Shape::from_model(thread),
            start: Shape::from_model(start),
            duration: Shape::from_model(duration),
            subject: Shape::from_model(subject),
            unfinished: Shape::from_model(unfinished),
        }
    }

    fn into_model(self) -> Spans {
        let Self { dropped, rows, path, thread, start, duration, subject, unfinished } = self;
        Spans {
            dropped,
            rows,
            path: path.into_model(),
            thread: thread.into_model(),
            start: start.into_model(),
            duration: duration.into_model(),
            subject: subject.into_model(),
            unfinished: unfinished.into_model(),
        }
    }
}
