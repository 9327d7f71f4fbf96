//! What the collector asks of the kernel as a process: a child, signals, limits, memory and tracing.

mod child;
mod cpu_clock;
mod free_memory;
mod launcher;
mod limits;
pub(crate) mod ptrace;
mod signals;

pub(crate) use self::child::Child;
pub(crate) use self::cpu_clock::process_cpu_ns;
pub(crate) use self::free_memory::give_back_freed_memory;
pub(crate) use self::launcher::Launcher;
pub(crate) use self::limits::RaisedLimits;
pub(crate) use self::signals::{Caught, Signals};
