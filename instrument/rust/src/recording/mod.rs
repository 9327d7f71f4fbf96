//! What one thread records: its log, and the tables with which it finds its records in that log.
//! No other thread reads those tables.

mod calls;
mod compare;
pub(crate) mod cursor;
mod events;
mod guest;
mod guest_node;
mod guest_tree;
mod log;
#[cfg_attr(target_os = "linux", path = "meter/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "meter/elsewhere.rs")]
mod meter;
mod metrics;
mod pass_counters;
mod pass_node;
mod passes;
pub(crate) mod scopes;
mod slowest;
mod sparse;
mod values;

pub(crate) use calls::Calls;
pub(crate) use guest::{Guest, Suspended};
pub(crate) use guest_node::Place;
pub(crate) use log::{Fault, Log};
pub(crate) use metrics::{Metric, Metrics};
pub(crate) use pass_counters::CALIBRATION_PASSES;
pub(crate) use passes::Passes;
pub(crate) use slowest::forget_slowest;
