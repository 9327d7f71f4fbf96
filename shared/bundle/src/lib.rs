//! Perfolio's data model and its file format.
//!
//! A [`Bundle`] holds [`Run`]s that share one set of interned strings, frames and stacks. It is made
//! by a [`Builder`] or read from bytes; both check every index, so its accessors cannot fail.
//!
//! The types that derive `Serialize` are the file format: their shape is frozen. New data becomes a
//! new field of [`Run`] or [`Bundle`], stored in a section of its own.
#![forbid(unsafe_code)]

mod builder;
mod bundle;
mod column;
mod container;
mod counters;
mod decode;
mod error;
mod histogram;
mod instruments;
mod passes;
mod profile;
mod rewrite;
mod run;
mod sections;
mod spans;
mod tables;
mod validate;

pub use builder::Builder;
pub use bundle::{Bundle, SourceFile};
pub use container::{Effort, FORMAT_VERSION, MAGIC};
pub use counters::{Combine, Counter, Counters, Phase, Point, Reading, Series};
pub use error::{Error, Invalid};
pub use histogram::{Bucket, Histogram};
pub use instruments::{Callsite, Metric, MetricValue, OpCount, UNKNOWN_PROCEDURE};
pub use passes::{Instance, PassTimes};
pub use profile::{Profile, ProfileKind, Quality, Sample, Samples, Unit};
pub use rewrite::Rewriter;
pub use run::{Exit, Host, Note, Run, RunInfo, Severity, Thread, ThreadId, Usage};
pub use spans::{Span, Spans};
pub use tables::{Frame, FrameId, FrameKind, StackId, StrId, Tables};

/// The most frames in one stack.
pub const MAX_STACK_DEPTH: usize = 100_000;
/// The most bytes in one name.
pub const MAX_NAME_BYTES: usize = 1 << 20;
/// The most bytes that a bundle's sections may hold once decompressed.
pub const MAX_DECOMPRESSED_BYTES: u64 = 2 << 30;
