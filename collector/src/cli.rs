//! The list of commands, and those that only describe it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::commands::{
    compare, demo, diff, doctor, export, import, record, report, share, site, trend, view,
};
use crate::output::Output;
use crate::workload;

/// The commands by task, which clap cannot group.
const HELP: &str = "{about}

{usage-heading} {usage}

Record:
  record       Record a command, a process or the whole system into a bundle
  import       Make one bundle from other tools' files
  doctor       List what this machine lets you record
  demo         Record a tiny compiler and VM, and open the result

Explore:
  view         Open files in the browser
  report       Print where the time and the memory went

Tell whether it is faster:
  compare      Run two commands in pairs, and judge the difference
  diff         Compare two recordings
  trend        Find the steps in a history of runs

Pass it on:
  share        Print a link that carries the data
  export       Write an HTML file, an SVG, tables for SQL, or another tool's format
  site         Write the viewer as a static site

Set up:
  completions  Print a shell's completion script
  help         Print the help of a command

Options:
{options}{after-help}";

/// A profiler for people who build compilers, virtual machines and provers
#[derive(Parser)]
#[command(name = "perfolio", version, max_term_width = 100)]
#[command(help_template = HELP, after_help = "Examples:
  perfolio demo                                   see what it does
  perfolio record --open -- g++ -O2 -c big.cpp    record a command and explore it
  perfolio report trace.json                      read another tool's profile
  perfolio compare './old big.c' './new big.c'    tell whether a change helped

Exit status: 0; 1 when --fail-above finds a regression; 2 for bad input or usage; for record, the command's.")]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Record(record::Args),
    View(view::Args),
    Report(report::Args),
    Import(import::Args),
    Export(export::Args),
    Share(share::Args),
    Compare(compare::Args),
    Diff(diff::Args),
    Trend(trend::Args),
    Site(site::Args),
    Doctor(doctor::Args),
    Demo(demo::Args),
    /// Print a shell's completion script
    #[command(
        after_help = "Example:\n  perfolio completions bash > ~/.local/share/bash-completion/completions/perfolio"
    )]
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Write the man pages, for a release
    #[command(hide = true)]
    Man {
        directory: PathBuf,
    },
    /// The program that `demo` records
    #[command(hide = true)]
    DemoWorkload,
    /// What `record --compiler-passes` starts in place of each compiler
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    RunCompiler {
        kind: String,
        program: PathBuf,
        #[arg(last = true)]
        words: Vec<std::ffi::OsString>,
    },
}

impl Cli {
    pub(crate) fn run(self) -> Result<ExitCode> {
        match self.command {
            Command::Record(args) => return record::run(args),
            Command::Demo(args) => return demo::run(args),
            Command::Compare(args) => return compare::run(args),
            Command::Diff(args) => return diff::run(args),
            Command::Trend(args) => return trend::run(args),
            Command::Export(args) => export::run(args)?,
            Command::Share(args) => share::run(args)?,
            Command::View(args) => view::run(args)?,
            Command::Report(args) => report::run(args)?,
            Command::Import(args) => import::run(args)?,
            Command::Site(args) => site::run(args)?,
            Command::Doctor(args) => doctor::run(args)?,
            Command::Completions { shell } => completions(shell)?,
            Command::Man { directory } => man_pages(&directory)?,
            Command::DemoWorkload => workload::run(),
            #[cfg(target_os = "linux")]
            Command::RunCompiler { kind, program, words } => {
                let error = perfolio_recorder::run_compiler(&kind, &program, &words);
                return Err(error).with_context(|| format!("cannot run {}", program.display()));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn completions(shell: Shell) -> Result<()> {
    // The generator panics on a failed write, so it gets one that cannot fail.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "perfolio", &mut script);
    Output::stdout().write_bytes(script)
}

fn man_pages(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), directory))
        .with_context(|| format!("cannot write the man pages to {}", directory.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_help_lists_every_command_that_is_not_hidden() {
        for command in Cli::command().get_subcommands() {
            let is_listed = HELP.contains(&format!("\n  {} ", command.get_name()));
            assert_eq!(is_listed, !command.is_hide_set(), "{}", command.get_name());
        }
    }
}
