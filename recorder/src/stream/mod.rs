//! What passes between the stages of the pipeline. It is the same for every source.

mod capture;
mod event;
mod guest;
mod memory;
mod stack;
mod wait;

pub(crate) use self::capture::Capture;
pub(crate) use self::event::{Detail, Event, Kind, Mapped, Sample};
pub(crate) use self::guest::{Guest, Scope};
pub(crate) use self::memory::{Allocation, Memory, Resident};
pub(crate) use self::stack::{Dispatch, NamedStack, Place, Reach, Stack};
pub(crate) use self::wait::{CaughtWait, Cause, PastWait, Was};
