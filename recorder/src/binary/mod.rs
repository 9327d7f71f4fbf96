//! The files behind a process's code.

mod file;
mod find;
mod perf_map;

pub(crate) use self::file::{Binary, BinaryId, Origin};
pub(crate) use self::find::Binaries;
pub(crate) use self::perf_map::open_perf_map;
