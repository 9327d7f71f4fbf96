//! The flags that say what to record, which `record` and `compare` share.

use std::time::Duration;

use clap::{ValueEnum, value_parser};
#[cfg(target_os = "linux")]
use perfolio_recorder::{HeapInterval, Options, SamplerChoice, Target};

use super::labels::Labels;

/// The flags that work only on a command that Perfolio starts.
pub(super) const NEED_A_COMMAND: [&str; 5] =
    ["instruments", "jit", "compiler_passes", "heap", "pass_counters"];

#[derive(clap::Args)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux can record"))]
pub(super) struct RecordingFlags {
    /// Samples a second on each busy CPU [default: 999, or 127 by tracing]
    #[arg(short = 'F', long, value_name = "HZ", value_parser = value_parser!(u32).range(1..), conflicts_with = "no_sample", help_heading = "Tune the sampling")]
    frequency: Option<u32>,
    /// How to sample stacks
    #[arg(long, value_enum, default_value_t = Sampler::Auto, conflicts_with = "no_sample", help_heading = "Tune the sampling")]
    sampler: Sampler,
    /// Events to count beside the usual ones; the first is sampled instead of the clock
    #[arg(short, long, value_name = "EVENT,...", help_heading = "Record more")]
    events: Vec<String>,
    /// Count, but take no stack samples
    #[arg(long, help_heading = "Tune the sampling")]
    no_sample: bool,
    /// How much of the stack each sample copies, up to 65528 [default: as buffers allow]
    #[arg(long, value_name = "BYTES", value_parser = value_parser!(u32).range(64..=65_528), conflicts_with = "no_sample", help_heading = "Tune the sampling")]
    stack_size: Option<u32>,
    /// Switch on only these: passes, ops, stacks, callsites, phases, or a name that the program defines
    #[arg(
        long,
        value_name = "NAME,...",
        value_delimiter = ',',
        help_heading = "Tune the sampling"
    )]
    instruments: Vec<String>,
    /// Embed the source files that have samples
    #[arg(long, help_heading = "Record more")]
    sources: bool,
    /// Keep the machine code of the hot functions, for `report --annotate` and the Source view
    #[arg(long, conflicts_with = "no_sample", help_heading = "Record more")]
    assembly: bool,
    /// Have node, Python 3.12 and later, Java and other runtimes name the code that they generate
    #[arg(long, conflicts_with = "no_sample", help_heading = "Record more")]
    jit: bool,
    /// Have each clang, rustc and GCC that the command starts time its passes
    #[arg(long, help_heading = "Record more")]
    compiler_passes: bool,
    /// Sample allocations, one for every BYTES on average; 1 records all [default: grows with the program]
    #[arg(long, value_name = "BYTES", num_args = 0..=1, require_equals = true, value_parser = bytes, help_heading = "Record more")]
    #[allow(clippy::option_option, reason = "the flag may be absent, bare, or have a value")]
    heap: Option<Option<u64>>,
    /// Give each pass of an instrumented program its own CPU time, page faults, instructions, cycles and misses
    #[arg(long, help_heading = "Record more")]
    pass_counters: bool,
    #[command(flatten)]
    labels: Labels,
}

#[derive(Clone, Copy, ValueEnum)]
enum Sampler {
    /// By perf_event where this user may use it, and otherwise by tracing
    Auto,
    /// By perf_event only
    Perf,
    /// By stopping each running thread for a moment, as a debugger does
    Trace,
}

#[cfg(target_os = "linux")]
impl RecordingFlags {
    pub(super) fn options(&self, target: Target) -> Options {
        let mut options = Options::new(target);
        options.sample = !self.no_sample;
        options.sampler = match self.sampler {
            Sampler::Auto => SamplerChoice::Auto,
            Sampler::Perf => SamplerChoice::Perf,
            Sampler::Trace => SamplerChoice::Trace,
        };
        if let Some(frequency_hz) = self.frequency {
            (options.frequency_hz, options.trace_frequency_hz) = (frequency_hz, frequency_hz);
        }
        options.assembly = self.assembly;
        options.heap =
            self.heap.map(|bytes| bytes.map_or(HeapInterval::Growing, HeapInterval::Bytes));
        options.pass_counters = self.pass_counters;
        options.jit = self.jit;
        options.compiler_passes = self.compiler_passes;
        options.stack_bytes = self.stack_size;
        options.events.clone_from(&self.events);
        options.instruments.clone_from(&self.instruments);
        options.sources = self.sources;
        options.labels.clone_from(&self.labels.labels);
        options
    }
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above zero")
}

/// A whole number, perhaps followed by `k` or `M` for 1,024 or 1,048,576.
fn bytes(text: &str) -> Result<u64, &'static str> {
    const EXPECTED: &str = "expected a number of bytes from 1 to 1024M, such as 4096 or 64k";
    let (digits, suffix) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let factor = match suffix.to_ascii_lowercase().as_str() {
        "" | "b" => 1,
        "k" | "kb" | "kib" => 1 << 10,
        "m" | "mb" | "mib" => 1 << 20,
        _ => return Err(EXPECTED),
    };
    let bytes = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(factor));
    bytes.filter(|bytes| (1..=1 << 30).contains(bytes)).ok_or(EXPECTED)
}
