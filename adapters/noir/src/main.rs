//! Runs a compiled Noir program on the ACVM and counts the Brillig opcodes that it executes.
//!
//! The static profiles of an artifact need no adapter: `perfolio` reads those directly.

mod execute;
mod inputs;
mod profile;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use perfolio_adapter_cli::{Profiled, about, conclude};
use perfolio_bundle::Effort;

/// Run a compiled Noir program and write its executed Brillig steps as a Perfolio bundle
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  perfolio-noir target/sort.json && perfolio view noir.perfolio\n\n\
                  Exit status: 0; 1 if the program failed; 2 for bad input."
)]
struct Args {
    /// The artifact that `nargo compile` wrote
    artifact: PathBuf,
    /// The program's inputs [default: Prover.toml, if there is one]
    #[arg(short, long, value_name = "FILE")]
    inputs: Option<PathBuf>,
    /// The bundle to write
    #[arg(short, long, value_name = "FILE", default_value = "noir.perfolio")]
    output: PathBuf,
}

fn main() -> ExitCode {
    let args = Args::parse();
    conclude(profile(&args), &args.output)
}

fn profile(args: &Args) -> Result<Profiled, String> {
    let inputs_path = args.inputs.as_deref().unwrap_or(Path::new("Prover.toml"));
    let inputs = match std::fs::read_to_string(inputs_path) {
        Err(_) if args.inputs.is_none() && !inputs_path.exists() => String::new(),
        read => read.map_err(about(inputs_path))?,
    };
    let (bundle, profiled) = profile::run(&args.artifact, inputs_path, &inputs)?;
    let bytes = bundle.to_bytes(Effort::Quick).map_err(about(&args.output))?;
    perfolio_file::write(&args.output, &bytes).map_err(about(&args.output))?;
    Ok(profiled)
}
