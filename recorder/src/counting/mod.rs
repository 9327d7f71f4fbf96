//! From readings of counters to phases and time series. Nothing here talks to `perf_event`.

mod counts;
mod family;
mod ledger;
mod phases;
mod switches;
#[cfg(test)]
mod tests;

pub(crate) use self::counts::{Count, Gauge, GaugeKind, Snapshot};
pub(crate) use self::family::{Family, Quantity, Stops};
pub(crate) use self::ledger::Ledger;
pub(crate) use self::phases::PhaseCounts;
