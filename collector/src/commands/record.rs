//! `perfolio record`.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod saving;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, ValueEnum, value_parser};

#[cfg(target_os = "linux")]
pub(crate) use self::linux::run;

const EXAMPLES: &str = "Examples:
  perfolio record --open -- cargo build                     a build, with all its processes
  perfolio record --compiler-passes -- ninja                with the passes of clang and rustc
  perfolio record --heap -- ./compiler big.src              with who allocates and holds memory
  perfolio record --sources -- ./compiler big.src           with source lines, if built with -g
  perfolio record --assembly -- ./vm fib.bc                 with the samples of each instruction
  perfolio record -e page-faults -- ./compiler big.src      a flamegraph of page faults
  perfolio record --repeat 10 -o before.perfolio -- ./vm    one side for `perfolio diff`
  perfolio record --phase-tokens -- python3 prove.py        counters for each __PHASE__ printed
  perfolio record --jit -- node job.js                      with the names of JavaScript functions
  perfolio record -p 4242 --duration 30                     a running process

The command keeps its input and output, and its exit status becomes Perfolio's.";

/// Record a command, a process or the whole system into a bundle
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group(ArgGroup::new("target").required(true)))]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux can record"))]
pub(crate) struct Args {
    /// Where to write the bundle
    #[arg(short, long, value_name = "FILE", default_value = "run.perfolio")]
    output: PathBuf,
    /// Samples a second on each busy CPU [default: 999, or 127 by tracing]
    #[arg(short = 'F', long, value_name = "HZ", value_parser = value_parser!(u32).range(1..), conflicts_with = "no_sample")]
    frequency: Option<u32>,
    /// How to sample stacks
    #[arg(long, value_enum, default_value_t = Sampler::Auto, conflicts_with = "no_sample")]
    sampler: Sampler,
    /// Events to count beside the usual ones; the first is sampled instead of the clock
    #[arg(short, long, value_name = "EVENT,...")]
    events: Vec<String>,
    /// Count, but take no stack samples
    #[arg(long)]
    no_sample: bool,
    /// How much of the stack each sample copies, up to 65528 [default: as buffers allow]
    #[arg(long, value_name = "BYTES", value_parser = value_parser!(u32).range(64..=65_528), conflicts_with = "no_sample")]
    stack_size: Option<u32>,
    /// Begin a phase at each line of output that matches [default: __[A-Z0-9_]+__]
    #[arg(long, value_name = "REGEX", num_args = 0..=1, require_equals = true, default_missing_value = "__[A-Z0-9_]+__", conflicts_with_all = ["pid", "all"])]
    phase_tokens: Option<String>,
    /// Switch on only these: passes, ops, stacks, callsites, phases, or a name that the program defines
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', conflicts_with_all = ["pid", "all"])]
    instruments: Vec<String>,
    /// Run the command N times into one bundle, so that `diff` can tell a change from noise
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), conflicts_with_all = ["pid", "all"])]
    repeat: Option<u32>,
    /// Embed the source files that have samples
    #[arg(long)]
    sources: bool,
    /// Keep the machine code of the hot functions, for `report --annotate` and the Source view
    #[arg(long, conflicts_with = "no_sample")]
    assembly: bool,
    /// Have node, Python 3.12 and later, Java and other runtimes name the code that they generate
    #[arg(long, conflicts_with_all = ["pid", "all", "no_sample"])]
    jit: bool,
    /// Have each clang, rustc and GCC that the command starts time its passes
    #[arg(long, conflicts_with_all = ["pid", "all"])]
    compiler_passes: bool,
    /// Sample allocations, one for every BYTES on average; 1 records all [default: grows with the program]
    #[arg(long, value_name = "BYTES", num_args = 0..=1, require_equals = true, value_parser = bytes, conflicts_with_all = ["pid", "all"])]
    #[allow(clippy::option_option, reason = "the flag may be absent, bare, or have a value")]
    heap: Option<Option<u64>>,
    /// Open the viewer afterwards
    #[arg(long)]
    open: bool,
    /// Stop after this long; a command is sent SIGTERM
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    duration: Option<Duration>,
    /// Record a running process and its children, until it ends or Ctrl-C
    #[arg(short, long, group = "target", value_parser = value_parser!(i32).range(1..))]
    pid: Option<i32>,
    /// Record the whole system, until Ctrl-C
    #[arg(short, long, group = "target")]
    all: bool,
    /// The command to run and record
    #[arg(group = "target", trailing_var_arg = true)]
    command: Vec<OsString>,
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

fn seconds(text: &str) -> Result<Duration, &'static str> {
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

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(_: Args) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("recording needs Linux; every other command works here")
}
