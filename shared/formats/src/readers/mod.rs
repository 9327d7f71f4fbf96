//! One module per foreign format.

mod chrome;
mod cpuprofile;
mod cranelift;
mod csv;
mod folded;
mod gcc;
mod joule;
mod llvm;
mod log;
pub(crate) mod miden;
pub(crate) mod noir;
mod perf_script;
mod perf_stat;
mod pprof;
mod rustc;
mod speedscope;
mod timing;
mod wyvern;

pub use noir::NoirSteps;

use self::csv::Csv;
use crate::error::Result;
use crate::import::{Head, Target};
use crate::input::Input;

pub(crate) trait Reader: Sync {
    /// The format's name, which becomes the run's origin.
    fn name(&self) -> &'static str;

    /// Whether the file is meant to be of this format, be it sound or not.
    fn recognises(&self, head: &Head<'_>) -> bool;

    /// Whether the format is printed amid other text, which is no fault.
    fn is_found_in_logs(&self) -> bool {
        false
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()>;
}

/// The first to recognise a file reads it, so the formats with the vaguest marks come last.
pub(crate) static READERS: &[&dyn Reader] = &[
    &pprof::Pprof,
    &speedscope::Speedscope,
    &chrome::Chrome,
    &cpuprofile::CpuProfile,
    &noir::Artifact { steps: &[] },
    &noir::Gates,
    &joule::Json,
    &Csv::<joule::Table>::READER,
    &Csv::<wyvern::Table>::READER,
    &cranelift::Cranelift,
    &miden::Miden,
    &rustc::Rustc,
    &llvm::Llvm,
    &gcc::Gcc,
    &perf_stat::Table,
    &perf_stat::PerfStat,
    &perf_script::PerfScript,
    &folded::Folded,
];
