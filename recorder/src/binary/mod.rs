//! The files behind a process's code.

mod closed;
mod file;
mod find;
mod generation;
mod known;
mod own_vdso;
mod package;

pub(crate) use self::file::{Binary, BinaryId, Origin};
pub(crate) use self::known::Binaries;
pub(crate) use self::package::debug_package;
