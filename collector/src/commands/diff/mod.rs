//! `perfolio diff`.

mod json;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::ValueEnum;
use perfolio_analysis::Selection;
use perfolio_analysis::diff::Comparison;

use self::text::DiffText;
use crate::document::Style;
use crate::input;
use crate::output::{Output, tell};

/// The exit status for a regression.
const REGRESSION: u8 = 1;

/// Compare two runs, and tell real changes from noise
#[derive(clap::Args)]
#[command(
    after_help = "Times need repeats for a verdict; exact counts, such as ops and gates, do not.

Examples:
  perfolio record --repeat 10 -o before.perfolio -- ./compiler big.src
  perfolio record --repeat 10 -o after.perfolio -- ./compiler big.src
  perfolio diff before.perfolio after.perfolio --fail-above 5 --format markdown"
)]
pub(crate) struct Args {
    /// A bundle or an importable file; - is standard input
    before: PathBuf,
    /// The same, after the change
    after: PathBuf,
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Exit with 1 when something is significantly slower, by more than this
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_above: Option<f64>,
    /// Show values as shares of their table's whole
    #[arg(long)]
    normalise: bool,
    /// The most rows per table, or 0 for all; JSON has all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Table,
    Json,
    Markdown,
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok();
    number
        .filter(|percent| percent.is_finite() && *percent >= 0.0)
        .ok_or("it must be a number, 0 or more")
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    if [&args.before, &args.after].iter().all(|path| path.as_os_str() == "-") {
        bail!("only one side can be standard input");
    }
    let load = |path| input::load(std::slice::from_ref(path));
    let diff =
        Comparison::new(&load(&args.before)?, &load(&args.after)?)?.diff(&Selection::default());
    let regressions: Vec<_> =
        args.fail_above.into_iter().flat_map(|percent| diff.regressions(percent)).collect();
    let text = DiffText {
        diff: &diff,
        regressions: &regressions,
        files: [&args.before, &args.after],
        fail_above: args.fail_above,
        normalise: args.normalise,
    };
    let written = match args.format {
        Format::Json => Output::stdout().write_json(&json::document(&diff, &regressions)),
        Format::Table => {
            Output::stdout().write(|out| Ok(text.write(out, Style::Terminal, args.top)?))
        }
        Format::Markdown => Output::stdout().write(|out| Ok(text.write_comment(out, args.top)?)),
    };
    if regressions.is_empty() {
        return written.map(|()| ExitCode::SUCCESS);
    }
    // The verdict stands even when nobody reads the table to its end.
    tell(format_args!("perfolio: {}", text.verdict()));
    Ok(ExitCode::from(REGRESSION))
}
