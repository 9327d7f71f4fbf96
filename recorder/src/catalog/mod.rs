//! The events that `perf_event` can count: from a name to what the kernel must be told on each CPU.

mod choice;
mod encoding;
pub(crate) mod generic;
mod lookup;
mod pmu;
mod spec;
#[cfg(test)]
mod tests;
mod tracepoint;

pub(crate) use self::choice::EventChoice;
pub(crate) use self::encoding::Encoding;
pub(crate) use self::lookup::Catalog;
pub(crate) use self::spec::{EventSpec, Modes, unit_of};
