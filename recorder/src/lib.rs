//! Perfolio's Linux side: counters, sampled stacks and their names. This crate's API is not stable.
//!
//! Every sample goes through one pipeline of five stages, whatever took it:
//!
//! | stage | module | type | gives |
//! | --- | --- | --- | --- |
//! | source | `source` | `dyn Source` | `Event<Capture>`: registers and a copy of the stack |
//! | order | `order` | `Orderer` | the same events, in time order |
//! | unwind | `unwind` | `Unwinder` | `Event<Stack>`: code addresses |
//! | name | `name` | `Namer` | `Event<NamedStack>`: a stack of the bundle |
//! | assemble | `assemble` | `Assembler` | the profiles and threads of a run |
//!
//! `pipeline` puts the stages on threads. [`record`] drives it from running programs, and
//! [`import_perf_data`] from a file.
#![cfg(target_os = "linux")]

mod accounting;
mod arch;
mod assemble;
mod bell;
mod binary;
mod catalog;
mod clock;
mod compilers;
mod counting;
mod debuginfod;
mod doctor;
mod error;
mod import;
mod jit;
mod kernel;
mod mapping;
mod moved_code;
mod name;
mod observer;
mod options;
mod order;
mod perf_event;
mod pipeline;
mod powercap;
mod preload;
mod procfs;
#[doc(hidden)]
pub mod replay;
mod session;
mod shared;
mod source;
mod stream;
mod sysfs;
mod task;
mod unwind;
mod wording;

pub use compilers::run_compiler;
pub use doctor::{Finding, diagnose, event_names};
pub use error::Error;
pub use import::import_perf_data;
pub use observer::{Download, Observer, Progress};
pub use options::{HeapInterval, Options, SamplerChoice, Target};
pub use session::{Length, PairObserver, Pairs, Recording, record, record_pairs};
pub use source::perf_data::is_perf_data;
