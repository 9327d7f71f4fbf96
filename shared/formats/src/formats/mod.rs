//! The formats that Perfolio reads. Each is one file or folder, and is registered here alone.

mod chrome;
mod cprofile;
mod cpuprofile;
mod cranelift;
mod folded;
mod gcc;
mod gecko;
mod joule;
mod llvm;
mod miden;
mod ninja;
pub(crate) mod noir;
mod perf_script;
mod perf_stat;
mod pprof;
mod recording;
mod refused;
mod rustc;
mod self_profile;
mod speedscope;
mod valgrind;
mod wyvern;

use crate::join::Join;
use crate::reader::csv::CsvReader;
use crate::reader::detect::Catalogue;

pub(crate) static CATALOGUE: Catalogue = Catalogue {
    // The first to recognise a file reads it, so those that accept the most come last.
    readers: &[
        &self_profile::SelfProfile,
        &cprofile::CProfile,
        &pprof::Pprof,
        &speedscope::Speedscope,
        &chrome::Chrome,
        &cpuprofile::CpuProfile,
        &gecko::Gecko,
        &noir::NoirArtifact { steps: &[] },
        &noir::NoirGates,
        &joule::JouleJson,
        &ninja::Ninja,
        &valgrind::Valgrind,
        &CsvReader::<joule::JouleCsv>::NEW,
        &CsvReader::<wyvern::WyvernCsv>::NEW,
        &cranelift::Cranelift,
        &miden::Miden,
        &rustc::Rustc,
        &llvm::Llvm,
        &gcc::Gcc,
        &perf_stat::PerfStatTable,
        &perf_stat::PerfStat,
        &perf_script::PerfScript,
        &folded::Folded,
    ],
    refusal: refused::refusal,
    unknown_binary: "it is binary, but neither a Perfolio bundle nor a pprof profile",
    unknown_json: "it is JSON, but no Chrome trace, speedscope file, V8 profile, Firefox profile, \
                   Noir artifact, gates report, perf stat or joule-profiler output",
    unknown_text: "it holds no folded stacks (`main;parse 12`), perf output, timing table or other \
                   profile that Perfolio reads",
};

/// The ways in which two files become one run, in the order that they are applied.
pub(crate) static JOINS: &[&dyn Join] =
    &[&noir::GatesJoin, &miden::HistogramJoin, &recording::TraceJoin];
