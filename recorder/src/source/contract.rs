//! What the rest of the recorder needs from a source.

use std::os::fd::BorrowedFd;

use perfolio_bundle::{Profile, Run};

use crate::Error;
use crate::stream::{Capture, Event};

/// Takes a source's events, in any order.
pub(crate) type Receiver<'a> = &'a mut dyn FnMut(Event<Capture>);

/// Something that tells what threads did: the kernel, a file, or a list of running processes.
pub(crate) trait Source {
    /// Its profiles, without samples. A sample names its profile by its position here.
    fn profiles(&self) -> Vec<Profile> {
        Vec::new()
    }

    /// Hands over the events that it has now. It does not wait for more, and returns soon.
    fn drain(&mut self, receive: Receiver) -> Result<Flow, Error>;

    /// What each of its profiles has missed so far. Other faults become notes of `run`.
    fn losses(&mut self, _run: &mut Run) -> Vec<Losses> {
        Vec::new()
    }
}

/// A source that watches running programs. Its events are stamped with the recording's clock.
pub(crate) trait Sampler: Source {
    /// Called just before the run begins.
    fn start(&mut self) -> Result<(), Error>;

    /// Called when the run has ended, before the last drain.
    fn stop(&mut self);

    /// These become readable when it should be drained before its turn.
    fn descriptors(&self) -> Vec<BorrowedFd<'_>>;

    /// Whether it takes no samples while a thread is in the kernel.
    fn misses_kernel(&self) -> bool;

    /// Whether it tells of every process and mapping, in time for any sample.
    fn tells_every_mapping(&self) -> bool {
        false
    }

    fn urgency(&self) -> Urgency {
        Urgency::Usual
    }
}

/// How soon a sampler wants to be drained again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Urgency {
    /// Its samples are so few that they may wait, and a descriptor tells of all that cannot.
    Sparse,
    Usual,
    /// Threads take short naps, whose stacks can be read only while they last.
    Naps,
}

/// Whether a source may have more events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Continues,
    Ended,
}

/// What one profile has missed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Losses {
    /// Samples that were dropped.
    pub(crate) samples: u64,
    /// Times that the kernel paused sampling.
    pub(crate) throttles: u64,
}
