//! What the pipeline's threads tell each other.

use std::sync::atomic::{AtomicBool, AtomicU64};

use perfolio_bundle::Run;

use crate::source::Losses;
use crate::stream::{Capture, Event, Kind, Place, Sample, Stack};

/// A run without its profiles and threads, which the assembler adds.
pub(crate) struct Draft {
    pub(crate) run: Run,
    /// For each profile.
    pub(crate) losses: Vec<Losses>,
}

/// What the assembler needs to make a run of the events so far.
pub(super) struct Closing {
    pub(super) draft: Draft,
    /// The CPU time without samples that switch records show.
    pub(super) uncovered_ns: Option<u64>,
}

/// Goes from each thread to the next.
pub(super) enum Message<S> {
    /// A batch, in time order.
    Events(Vec<Event<S>>),
    /// Asks for a bundle of all that came before.
    Checkpoint(Box<Closing>),
    /// Asks for an update of the live view, of a run that has all but its profiles and threads.
    Update(Box<Run>),
    End(Box<Closing>),
}

/// A stack that holds memory of its own.
pub(super) trait HeapBytes {
    fn heap_bytes(&self) -> usize;
}

impl HeapBytes for Capture {
    fn heap_bytes(&self) -> usize {
        self.memory.capacity() + (self.kernel.capacity() + self.chain.capacity()) * size_of::<u64>()
    }
}

impl HeapBytes for Stack {
    fn heap_bytes(&self) -> usize {
        self.places.capacity() * size_of::<Place>()
    }
}

/// About how much memory an event takes.
pub(super) fn event_bytes<S: HeapBytes>(event: &Event<S>) -> usize {
    match &event.kind {
        Kind::Sample(sample) => size_of::<(Event<S>, Sample<S>)>() + sample.stack.heap_bytes(),
        _ => size_of::<Event<S>>(),
    }
}

impl<S: HeapBytes> Message<S> {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Events(events) => events.iter().map(event_bytes).sum(),
            Self::Checkpoint(_) | Self::Update(_) | Self::End(_) => 0,
        }
    }
}

impl<S> Message<S> {
    /// The same message for the next stage: if it is a batch, `convert` makes its events.
    pub(super) fn map_events<T>(
        self,
        convert: impl FnOnce(Vec<Event<S>>) -> Vec<Event<T>>,
    ) -> Message<T> {
        match self {
            Self::Events(events) => Message::Events(convert(events)),
            Self::Checkpoint(closing) => Message::Checkpoint(closing),
            Self::Update(run) => Message::Update(run),
            Self::End(closing) => Message::End(closing),
        }
    }
}

/// What the later threads ask of the first.
#[derive(Default)]
pub(super) struct Pace {
    /// The earliest time for another checkpoint.
    pub(super) next_checkpoint_ns: AtomicU64,
    /// Whether stacks are being completed from the running program.
    pub(super) has_deep_stacks: AtomicBool,
}
