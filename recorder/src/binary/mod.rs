//! The files behind a process's code.

mod closed;
mod file;
mod find;
mod known;
mod own_vdso;
mod perf_map;

pub(crate) use self::file::{Binary, BinaryId, Origin};
pub(crate) use self::known::Binaries;
pub(crate) use self::perf_map::open_perf_map;
