//! What the collector asks of the kernel as a process: a child, signals and limits.

mod child;
mod limits;
mod signals;

pub(crate) use self::child::Child;
pub(crate) use self::limits::RaisedLimits;
pub(crate) use self::signals::{Caught, Signals};
