//! What one thread records: its log, and the tables with which it finds its records in that log.
//! No other thread reads those tables.

mod calls;
mod compare;
mod events;
mod guest;
mod log;
mod metrics;
pub(crate) mod op_counts;
mod pass_node;
mod passes;
mod slowest;
mod sparse;
mod values;

pub(crate) use calls::Calls;
pub(crate) use guest::Guest;
pub(crate) use log::{Fault, Log};
pub(crate) use metrics::{Metric, Metrics};
pub(crate) use passes::Passes;
pub(crate) use slowest::forget_slowest;
