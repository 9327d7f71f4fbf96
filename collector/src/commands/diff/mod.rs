//! `perfolio diff`.

mod json;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use perfolio_analysis::Selection;
use perfolio_analysis::diff::Comparison;
use perfolio_bundle::Bundle;

use self::text::DiffText;
use super::gate::{self, Format};
use crate::document::Style;
use crate::input;
use crate::output::Output;

/// Compare two recordings, and tell real changes from noise
#[derive(clap::Args)]
#[command(
    after_help = "Times need repeats for a verdict; exact counts, such as ops and gates, do not.
If you can run both versions now, `perfolio compare` finds smaller changes in time.

Examples:
  perfolio record --repeat 10 -o before.perfolio -- ./compiler big.src
  perfolio record --repeat 10 -o after.perfolio -- ./compiler big.src
  perfolio diff before.perfolio after.perfolio --fail-above 5 --format markdown"
)]
pub(crate) struct Args {
    /// A bundle or an importable file; - is standard input
    before: PathBuf,
    /// The same, after the change; leave it out for a bundle that `perfolio compare` wrote
    after: Option<PathBuf>,
    #[command(flatten)]
    presentation: Presentation,
}

/// How to judge and print a comparison.
#[derive(clap::Args)]
pub(super) struct Presentation {
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Exit with 1 when something is significantly slower, by more than this
    #[arg(long, value_name = "PERCENT", value_parser = gate::percent)]
    fail_above: Option<f64>,
    /// Show values as shares of their table's whole
    #[arg(long)]
    normalise: bool,
    /// The most rows per table; 0 shows all, also those with no evidence; JSON has all
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let load = |path| input::load(std::slice::from_ref(path));
    let Some(after) = &args.after else {
        let sides = load(&args.before)?.compared_sides().with_context(|| {
            let file = args.before.display();
            format!("{file} is not from `perfolio compare`: name a second file to compare it with")
        })?;
        return args.presentation.show_commands(&sides);
    };
    if [&args.before, after].iter().all(|path| path.as_os_str() == "-") {
        bail!("only one side can be standard input");
    }
    let names = [&args.before, after].map(|path| path.display().to_string());
    args.presentation.show(&[load(&args.before)?, load(after)?], names)
}

impl Presentation {
    /// Prints the comparison of two commands, and gives the exit status.
    pub(super) fn show_commands(&self, sides: &[Bundle; 2]) -> Result<ExitCode> {
        let names = sides.each_ref().map(|side| {
            let command = side.runs().first().map(|run| run.info.command.as_slice());
            perfolio_analysis::units::command_line(command.unwrap_or_default())
        });
        self.show(sides, names)
    }

    fn show(&self, [before, after]: &[Bundle; 2], names: [String; 2]) -> Result<ExitCode> {
        let diff = Comparison::new(before, after)?.diff(&Selection::default());
        let gate = self.fail_above.map(|percent| diff.gate(percent));
        let regressions: Vec<_> =
            self.fail_above.into_iter().flat_map(|percent| diff.regressions(percent)).collect();
        let text = DiffText {
            diff: &diff,
            gate: gate.as_ref(),
            regressions: &regressions,
            names,
            normalise: self.normalise,
            shows_all: self.top == 0,
        };
        let out = Output::stdout();
        let written = match self.format {
            Format::Json => out.write_json(&json::document(&diff, gate.as_ref(), &regressions)),
            Format::Table => out.write(|out| Ok(text.write(out, Style::Terminal, self.top)?)),
            Format::Markdown => out.write(|out| Ok(text.write_comment(out, self.top)?)),
        };
        gate::exit_status(gate.as_ref(), written)
    }
}
