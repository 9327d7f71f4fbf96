//! The stage that events come from. Each source is one module.

mod code;
mod contract;
pub(crate) mod heap;
pub(crate) mod perf_data;
pub(crate) mod perf_event;
pub(crate) mod running;
pub(crate) mod trace;
pub(crate) mod waits;

pub(crate) use self::contract::{Flow, Losses, Sampler, Source, Urgency};
