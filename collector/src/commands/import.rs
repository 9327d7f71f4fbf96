//! `perfolio import`.

use std::path::PathBuf;

use anyhow::Result;
use perfolio_analysis::Redaction;

use super::labels::Labels;
use crate::output::Output;
use crate::{input, summary};

/// Turn other tools' profiles into one bundle
#[derive(clap::Args)]
#[command(
    after_help = "Formats are told by content, and may be gzipped. Each file stays a run of its own,
but a trace of clang or rustc is joined to the recording during which it was made.

Examples:
  perfolio import perf.data -o run.perfolio
  perfolio import build/*.json -o build.perfolio
  perfolio import run.perfolio trace.json -o joined.perfolio
  perf script | perfolio import - -o run.perfolio"
)]
pub(crate) struct Args {
    /// Bundles or importable files; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The bundle to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Leave out the host name, command line, values of labels, folders, source text and machine code
    #[arg(long)]
    redact: bool,
    /// Keep the machine code of a perf.data file's hot functions
    #[arg(long, conflicts_with = "redact")]
    assembly: bool,
    #[command(flatten)]
    labels: Labels,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let output = Output::create_apart_from(&args.output, &args.files)?;
    let bundle = args.labels.apply(input::load_with(&args.files, args.assembly)?)?;
    let bundle = if args.redact { Redaction::ALL.apply(&bundle)? } else { bundle };
    output.write_bundle(&bundle)?;
    summary::tell_written(bundle, &args.output);
    Ok(())
}
