//! The list of commands.

use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::commands::{doctor, record};
use crate::workload;

/// A profiler for people who build compilers, virtual machines and provers
#[derive(Parser)]
#[command(name = "perfolio", version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Record(record::Args),
    Doctor(doctor::Args),
    /// The program that `demo` records
    #[command(hide = true)]
    DemoWorkload,
}

impl Cli {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Record(args) => return record::run(args),
            Command::Doctor(args) => doctor::run(args)?,
            Command::DemoWorkload => workload::run(),
        }
        Ok(ExitCode::SUCCESS)
    }
}
