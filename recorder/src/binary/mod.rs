//! The files behind a process's code.

mod closed;
mod file;
mod find;
mod known;
mod own_vdso;

pub(crate) use self::file::{Binary, BinaryId, Origin};
pub(crate) use self::known::Binaries;
