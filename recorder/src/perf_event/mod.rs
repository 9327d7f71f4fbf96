//! The kernel's `perf_event` interface. No type of the `perf-event2` crate leaves this module.

mod counters;
mod decode;
mod open;
mod ring_events;
mod rings;

pub(crate) use self::counters::CounterSet;
pub(crate) use self::decode::{Record, decode};
pub(crate) use self::open::{Scope, explain};
pub(crate) use self::ring_events::Sampling;
pub(crate) use self::rings::{Rings, Stream};
