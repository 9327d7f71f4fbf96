//! Code that is generated at run time, and the files in which a runtime *publishes* it.
//!
//! | file | holds | is found |
//! | --- | --- | --- |
//! | a *perf map* | lines of address, size and name | at `/tmp/perf-PID.map` |
//! | a *jitdump* | timed records, with machine code, lines and unwind tables | when the runtime maps it |
//!
//! Both are read into one store for each process. Runtimes buffer these files, and some write them
//! only as they exit. So an address gets its [`History`] when its process has ended, or when the run
//! does.

mod advice;
mod dump;
mod dump_file;
mod files;
mod function;
mod history;
mod perf_map;
mod process;
mod store;
mod watcher;

pub(crate) use self::advice::{Switching, UNNAMED, advise};
pub(crate) use self::dump_file::{DumpFile, DumpOpener};
pub(crate) use self::function::Function;
pub(crate) use self::history::{History, Period};
pub(crate) use self::perf_map::{foreign_tmp, is_same_file};
pub(crate) use self::process::{ProcessCode, SampledAddresses};
pub(crate) use self::watcher::Watcher;
