//! `perfolio demo`.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{Args as _, FromArgMatches};

use super::record;
use super::view;
use crate::input;
use crate::output::tell;

/// Record a tiny built-in compiler and VM, and open the result
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio demo
  perfolio demo --no-open && perfolio report demo.perfolio")]
pub(crate) struct Args {
    /// The bundle to write
    #[arg(short, long, value_name = "FILE", default_value = "demo.perfolio")]
    output: PathBuf,
    /// Only record: start no server and no browser
    #[arg(long)]
    no_open: bool,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let program = std::env::current_exe().context("cannot find the perfolio program")?;
    let word = OsStr::new;
    let line = [
        word("record"),
        word("--output"),
        args.output.as_os_str(),
        word("--"),
        program.as_os_str(),
        word("demo-workload"),
    ];
    let matches =
        record::Args::augment_args(clap::Command::new("record")).try_get_matches_from(line)?;
    tell("Recording a tiny compiler and VM …");
    let status = record::run(record::Args::from_arg_matches(&matches)?)?;
    if status == ExitCode::SUCCESS && !args.no_open {
        view::show(&input::load(&[args.output])?)?;
    }
    Ok(status)
}
