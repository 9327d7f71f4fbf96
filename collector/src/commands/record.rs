//! `perfolio record`.

use std::process::ExitCode;

use anyhow::{Result, bail};

/// Record a command, a process or the whole system into a bundle
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> Result<ExitCode> {
    bail!("this build cannot record")
}
