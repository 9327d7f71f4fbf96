//! `--jit`: asking the runtimes that a command starts to publish their generated code.

mod leftovers;
mod requests;
mod switch;

pub(super) use self::leftovers::Leftovers;
pub(super) use self::switch::Switch;
