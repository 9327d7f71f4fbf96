//! Perfolio's data model and its file format.
//!
//! A [`Bundle`] holds [`Run`]s that share one set of interned strings, frames and stacks. It is made
//! by a [`Builder`] or read from bytes; both check every index, so its accessors cannot fail.
//!
//! The public types are the model, and may change. The bytes of a file are decided by the private
//! module `file`, which converts to and from the model. The few public types that derive
//! `Serialize` do so for the viewer's messages, which are never stored.
#![forbid(unsafe_code)]

mod builder;
mod bundle;
mod code;
mod column;
mod core_event;
mod counters;
mod error;
mod fields;
mod file;
mod folding;
mod histogram;
mod ids;
mod instruments;
mod limits;
mod meaning;
mod memory;
mod pass_counter;
mod passes;
mod profile;
mod rewrite;
mod run;
mod source;
mod spans;
mod subjects;
mod tables;
mod template;
mod unit;
mod validate;
mod wall;

pub use builder::Builder;
pub use bundle::Bundle;
pub use code::{Code, CodeOrigin, CodePosition, CodeTarget, InstructionSet};
pub use core_event::CoreEvent;
pub use counters::{Combine, Counter, Counters, Phase, Point, Reading, Series};
pub use error::{Error, Invalid};
pub use file::{Effort, MAGIC};
pub use folding::{Folding, Moment, Partial, SentRow, SentTable, SentVerdict};
pub use histogram::{Bucket, Histogram};
pub use ids::{CodeId, FrameId, StackId, StrId, ThreadId};
pub use instruments::{Callsite, Metric, MetricValue, OpCount, UNKNOWN_PROCEDURE};
pub use limits::{
    FORMAT_VERSION, MAX_CODE_BYTES, MAX_DECOMPRESSED_BYTES, MAX_NAME_BYTES, MAX_STACK_DEPTH,
};
pub use meaning::{KindMeaning, Precision, ThreadTime, WeightsAre, common_kind};
pub use memory::{HeapPeak, Level, MemoryProfile, ProcessMemory, thin_levels};
pub use pass_counter::PassCounter;
pub use passes::{Instance, PassTimes, SubjectTimes};
pub use profile::{
    CUT_STACK, GUEST_OUT_OF_REACH, GUEST_TIME, OFF_CPU, Profile, ProfileKind, Quality, Sample,
    Samples,
};
pub use rewrite::Rewriter;
pub use run::{Exit, Host, Label, Note, Pairing, Run, RunInfo, Severity, Thread, Usage};
pub use source::SourceFile;
pub use spans::{Span, Spans};
pub use subjects::OpenSubjects;
pub use tables::{Frame, FrameKind, Tables, push_text};
pub use template::template_of;
pub use unit::Unit;
pub use wall::{Demand, PREEMPTED, Process, Stretch, WALL_SHARE, WallClock};
