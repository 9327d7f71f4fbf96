//! Runs a compiled Noir program and writes its profile.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use perfolio_bundle::{Bundle, Effort};
use perfolio_noir::Error;

/// Run a compiled Noir program and write its executed Brillig steps as a Perfolio bundle
#[derive(Parser)]
#[command(
    version,
    after_help = "Example:\n  perfolio-noir target/sort.json && perfolio view noir.perfolio"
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
    profile(&Args::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn profile(args: &Args) -> Result<ExitCode, String> {
    let artifact = std::fs::read(&args.artifact).map_err(|cause| about(&args.artifact, cause))?;
    let inputs_path = args.inputs.as_deref().unwrap_or(Path::new("Prover.toml"));
    let inputs = match std::fs::read_to_string(inputs_path) {
        Err(_) if args.inputs.is_none() && !inputs_path.exists() => String::new(),
        read => read.map_err(|cause| about(inputs_path, cause))?,
    };
    let execution = perfolio_noir::profile(&args.artifact.to_string_lossy(), &artifact, &inputs);
    let execution = execution.map_err(|error| match error {
        Error::Inputs(_) => about(inputs_path, error),
        Error::Import(_) => error.to_string(),
        _ => about(&args.artifact, error),
    })?;
    if let Some(failure) = &execution.failure {
        eprintln!("The program failed: {failure}");
    }
    write(&execution.bundle, &args.output).map_err(|cause| about(&args.output, cause))?;
    eprintln!("Wrote {} steps to {}", execution.steps, args.output.display());
    Ok(if execution.failure.is_none() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn write(bundle: &Bundle, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let bytes = bundle.to_bytes(Effort::Quick)?;
    // A device or a pipe is written to, never replaced.
    if path.exists() && !path.is_file() {
        return Ok(std::fs::write(path, bytes)?);
    }
    let directory = path.parent().unwrap_or(path);
    let mut draft =
        tempfile::Builder::new().make_in(directory, |name| std::fs::File::create_new(name))?;
    draft.write_all(&bytes)?;
    draft.persist(path)?;
    Ok(())
}

fn about(path: &Path, cause: impl Display) -> String {
    format!("{}: {cause}", path.display())
}
