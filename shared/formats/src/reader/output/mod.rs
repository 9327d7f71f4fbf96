//! Where a reader puts what it reads, and aids that build each part of a run.

mod counters;
mod pass_totals;
mod reader_output;
mod repeated_warning;
mod subject_sums;
mod thread_passes;
mod threads;
mod unit_conversion;
mod weights;

pub(crate) use self::counters::{CounterTotals, CounterValue};
pub(crate) use self::pass_totals::PassTotals;
pub(crate) use self::reader_output::ReaderOutput;
pub(crate) use self::repeated_warning::RepeatedWarning;
pub(crate) use self::thread_passes::{Interval, ThreadPasses};
pub(crate) use self::threads::Threads;
pub(crate) use self::unit_conversion::UnitConversion;
pub(crate) use self::weights::Weights;
