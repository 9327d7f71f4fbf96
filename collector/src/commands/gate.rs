//! What the commands with `--fail-above` share.

use std::io::{self, IsTerminal};
use std::process::ExitCode;

use anyhow::Result;
use perfolio_analysis::diff::{Gate, Outcome};
use perfolio_formats::tables::printable;

use crate::output::tell;

/// The exit status for a regression.
const REGRESSION: u8 = 1;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum Format {
    Table,
    Json,
    Markdown,
}

pub(super) fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim_end_matches('%').parse::<f64>().ok();
    number
        .filter(|percent| percent.is_finite() && *percent >= 0.0)
        .ok_or("it must be a number, 0 or more")
}

/// `written` is how printing the result went. A failed gate stands even if nobody read it to its end.
pub(super) fn exit_status(gate: Option<&Gate>, written: Result<()>) -> Result<ExitCode> {
    if let Some(gate) = gate.filter(|gate| gate.outcome != Outcome::Passed) {
        // A job's log should say why, also when the result goes to a file.
        if !io::stdout().is_terminal() {
            tell(format_args!("perfolio: {}", printable(&gate.sentence)));
        }
        if gate.outcome == Outcome::Failed {
            return Ok(ExitCode::from(REGRESSION));
        }
    }
    written.map(|()| ExitCode::SUCCESS)
}
