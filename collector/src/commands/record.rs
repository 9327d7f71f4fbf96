//! `perfolio record`.

#[cfg(target_os = "linux")]
mod linux;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, value_parser};

#[cfg(target_os = "linux")]
pub(crate) use self::linux::run;
use super::recording_flags::{NEED_A_COMMAND, RecordingFlags, seconds};

const EXAMPLES: &str = "Examples:
  perfolio record --open -- cargo build                     a build, with all its processes
  perfolio record --compiler-passes -- ninja                with the passes of clang and rustc
  perfolio record --heap -- ./compiler big.src              with who allocates and holds memory
  perfolio record --sources -- ./compiler big.src           with source lines, if built with -g
  perfolio record --assembly -- ./vm fib.bc                 with the samples of each instruction
  perfolio record -e page-faults -- ./compiler big.src      a flamegraph of page faults
  perfolio record --repeat 10 -o before.perfolio -- ./vm    one side for `perfolio diff`
  perfolio record --label commit=4f2a -- ./vm               one point for `perfolio trend`
  perfolio record --phase-tokens -- python3 prove.py        counters for each __PHASE__ printed
  perfolio record --jit -- node job.js                      with the names of JavaScript functions
  perfolio record --live -a                                 watch the whole system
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
    #[command(flatten)]
    recording: RecordingFlags,
    /// Begin a phase at each line of output that matches [default: __[A-Z0-9_]+__]
    #[arg(long, value_name = "REGEX", num_args = 0..=1, require_equals = true, default_missing_value = "__[A-Z0-9_]+__", conflicts_with_all = ["pid", "all"], help_heading = "Record more")]
    phase_tokens: Option<String>,
    /// Run the command N times into one bundle, so that `diff` can tell a change from noise
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), conflicts_with_all = ["pid", "all"], help_heading = "What to record")]
    repeat: Option<u32>,
    /// Open the viewer afterwards
    #[arg(long)]
    open: bool,
    /// Open the viewer at once, and update it every second
    #[arg(long, conflicts_with = "no_sample")]
    live: bool,
    /// Stop after this long; a command is sent SIGTERM
    #[arg(long, value_name = "SECONDS", value_parser = seconds, help_heading = "What to record")]
    duration: Option<Duration>,
    /// Record a running process and its children, until it ends or Ctrl-C
    #[arg(short, long, group = "target", value_parser = value_parser!(i32).range(1..), conflicts_with_all = NEED_A_COMMAND, help_heading = "What to record")]
    pid: Option<i32>,
    /// Record the whole system, until Ctrl-C
    #[arg(short, long, group = "target", conflicts_with_all = NEED_A_COMMAND, help_heading = "What to record")]
    all: bool,
    /// The command to run and record
    #[arg(group = "target", trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(_: Args) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("recording needs Linux; every other command works here")
}
