//! The modules that talk to the kernel. No type of `perf-event2` leaves them.

mod child;
mod counters;
mod limits;
mod open;
mod ring_events;
mod rings;
mod signals;

pub(crate) use self::child::Child;
pub(crate) use self::counters::CounterSet;
pub(crate) use self::limits::RaisedLimits;
pub(crate) use self::open::{Scope, explain};
pub(crate) use self::ring_events::Sampling;
pub(crate) use self::rings::{Losses, Rings, Stream};
pub(crate) use self::signals::{Caught, Signals};

/// The clock of all events, instruments and snapshots.
pub(crate) fn now_ns() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
