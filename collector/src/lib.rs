//! The `perfolio` program. Its interface is its command line; see `perfolio --help`.

mod browser;
mod cli;
mod commands;
mod document;
#[cfg(target_os = "linux")]
mod downloads;
mod input;
#[cfg(target_os = "linux")]
mod live;
mod output;
#[cfg(target_os = "linux")]
mod perf_data;
mod progress;
#[cfg(target_os = "linux")]
mod saving;
mod server;
mod site;
mod summary;
mod workload;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

/// The exit status for bad input or usage.
const BAD_INPUT: u8 = 2;

/// Runs the command that the process's arguments name.
#[doc(hidden)]
pub fn run() -> ExitCode {
    // The wrapper runs in a compiler's process, whose heap must not have the wrapper's blocks.
    let is_wrapper = std::env::args_os().nth(1).is_some_and(|word| word == "run-compiler");
    let run = || cli::Cli::parse().run();
    match if is_wrapper { perfolio_instrument::heap::uncounted(run) } else { run() } {
        Ok(status) => status,
        // A reader such as `head` has all that it wants.
        Err(error) if is_broken_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            output::tell(format_args!("perfolio: {error:#}"));
            ExitCode::from(BAD_INPUT)
        }
    }
}

fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error
        .chain()
        .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
        .any(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
