//! `perfolio compare`.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
mod words;

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;

#[cfg(target_os = "linux")]
pub(crate) use self::linux::run;
use super::diff::Presentation;
use super::recording_flags::{RecordingFlags, seconds};

const EXAMPLES: &str = "Examples:
  perfolio compare './old big.src' './new big.src'
  perfolio compare --together --time 30 --fail-above 1 './old big.src' './new big.src'
  perfolio compare --compiler-passes 'clang -O1 -c a.c' 'clang -O2 -c a.c'
  perfolio compare --heap --prepare 'rm -rf cache' './old big.src' './new big.src'

The commands get no input, and their output is shown only if one fails. Ctrl-C keeps the pairs so far.";

/// Run two commands in pairs, and tell which is faster and why
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux can record"))]
pub(crate) struct Args {
    /// The command before the change, as one argument
    before: String,
    /// The command after it
    after: String,
    /// Where to write the bundle
    #[arg(short, long, value_name = "FILE", default_value = "compare.perfolio")]
    output: PathBuf,
    /// Run each command N times [default: for 10 s, and at least 10 times]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    runs: Option<u32>,
    /// Start new pairs for this long, and make at least 3
    #[arg(long, value_name = "SECONDS", value_parser = seconds, conflicts_with = "runs")]
    time: Option<Duration>,
    /// Run each command N times first, without counting those
    #[arg(long, value_name = "N", default_value_t = 1)]
    warmup: u32,
    /// A line of shell to run before each run, or each pair that runs together; it is not timed
    #[arg(long, value_name = "COMMAND")]
    prepare: Option<String>,
    /// Run each pair at once on one CPU, and judge CPU time: far less noise, for CPU-bound commands
    #[arg(long)]
    together: bool,
    #[command(flatten)]
    presentation: Presentation,
    #[command(flatten)]
    recording: RecordingFlags,
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn run(_: Args) -> anyhow::Result<std::process::ExitCode> {
    anyhow::bail!("recording needs Linux; `perfolio diff` compares recordings here")
}
