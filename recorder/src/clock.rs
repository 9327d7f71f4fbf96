//! The one clock of a recording.

/// Nanoseconds in a millisecond.
pub(crate) const MS: u64 = 1_000_000;

/// The time of all events, instruments and readings of counters: `CLOCK_MONOTONIC`.
pub(crate) fn now_ns() -> u64 {
    let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
