//! The one clock of a recording.

/// The time of all events, instruments and readings of counters.
pub(crate) use perfolio_instrument_host::monotonic_ns as now_ns;

/// Nanoseconds in a millisecond.
pub(crate) const MS: u64 = 1_000_000;
