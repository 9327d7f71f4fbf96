//! Perfolio's Linux side: counters, sampled stacks and symbols. This crate's API is not stable.
//!
//! A recording has three threads, so that slow work never holds up the kernel's rings:
//!
//! | thread | does | modules |
//! | --- | --- | --- |
//! | collector | drains the rings, opens binaries, reads counters, orders all by time | `session`, `kernel`, `counting`, `binary` |
//! | unwinder | follows each process's mappings and walks copied stacks | `unwind` |
//! | assembler | names addresses and builds the profiles | `symbols`, `assemble` |
//!
//! What passes between them are the events of `stream`. [`import_perf_data`] feeds the last two
//! from a file.
#![cfg(target_os = "linux")]

mod assemble;
mod binary;
mod counting;
mod doctor;
mod error;
mod events;
mod kernel;
mod options;
mod perf_data;
mod procfs;
mod session;
mod shared;
mod sources;
mod stream;
mod symbols;
mod sysfs;
mod unwind;

pub use doctor::{Finding, diagnose, event_names};
pub use error::Error;
pub use options::{Options, Target};
pub use perf_data::{import_perf_data, is_perf_data};
pub use session::{Observer, Progress, Recording, record};
