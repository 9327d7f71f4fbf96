//! `perfolio doctor`.

use anyhow::{Result, bail};

/// List what this host lets Perfolio record, and the least change that would allow more
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> Result<()> {
    bail!("this build cannot record")
}
