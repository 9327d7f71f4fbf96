//! `perfolio diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::ValueEnum;
use perfolio_analysis::diff::{Comparison, Diff, DiffRow, DiffTable, Topic, Verdict};
use perfolio_analysis::{Selection, units};
use perfolio_formats::tables::{Table, diff_table};
use serde_json::{Value, json};

use crate::document::{Document, Style};
use crate::input;
use crate::output::{Output, tell};

/// GitHub refuses a comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
const LONGEST_NAME_IN_COMMENT: usize = 160;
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

type Regression<'a> = (&'a DiffTable, &'a DiffRow);

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    if [&args.before, &args.after].iter().all(|path| path.as_os_str() == "-") {
        bail!("only one side can be standard input");
    }
    let load = |path| input::load(std::slice::from_ref(path));
    let diff =
        Comparison::new(&load(&args.before)?, &load(&args.after)?)?.diff(&Selection::default());
    let regressions: Vec<Regression> =
        args.fail_above.into_iter().flat_map(|percent| diff.regressions(percent)).collect();
    let written = match args.format {
        Format::Json => Output::stdout().write_json(&json(&diff, &regressions)),
        Format::Table => Output::stdout().write_bytes(args.document(
            &diff,
            &regressions,
            Style::Terminal,
            args.top,
        )),
        Format::Markdown => Output::stdout().write_bytes(args.comment(&diff, &regressions)),
    };
    if regressions.is_empty() {
        return written.map(|()| ExitCode::SUCCESS);
    }
    // The verdict stands even when nobody reads the table to its end.
    tell(format_args!("perfolio: {}", args.verdict(&diff, &regressions)));
    Ok(ExitCode::from(REGRESSION))
}

impl Args {
    fn verdict(&self, diff: &Diff, regressions: &[Regression]) -> String {
        let rows = || diff.tables.iter().flat_map(|table| &table.rows);
        let count = |verdict| rows().filter(|row| row.verdict == Some(verdict)).count() as u64;
        match (
            self.fail_above,
            regressions.len() as u64,
            count(Verdict::Slower),
            count(Verdict::Faster),
        ) {
            (Some(limit), failed @ 1.., ..) => {
                format!("{} of more than {limit}%", units::counted(failed, "regression"))
            }
            _ if rows().all(|row| row.verdict.is_none()) => "No verdict".into(),
            (Some(limit), ..) => format!("No regression of more than {limit}%"),
            (None, _, 0, 0) => "No evidence of a change".into(),
            (None, _, slower, faster) => {
                format!("{} slower, {faster} faster", units::counted(slower, "row"))
            }
        }
    }

    /// Markdown with as many rows as fit a pull-request comment.
    fn comment(&self, diff: &Diff, regressions: &[Regression]) -> String {
        let mut rows = self.top;
        loop {
            let text = self.document(diff, regressions, Style::Markdown, rows);
            if text.len() <= COMMENT_BYTES || rows <= 1 {
                return text;
            }
            rows /= 2;
        }
    }

    fn document(
        &self,
        diff: &Diff,
        regressions: &[Regression],
        style: Style,
        rows: usize,
    ) -> String {
        let mut document = Document::new(style);
        document.heading(&self.verdict(diff, regressions));
        let [before, after] = diff.repeats.map(|count| units::counted(count as u64, "run"));
        document.paragraph(&format!(
            "{} ({before}) against {} ({after})",
            self.before.display(),
            self.after.display()
        ));
        let placed = |(table, row): &Regression| DiffRow {
            name: format!("{} ({})", row.name, table.title),
            ..(*row).clone()
        };
        let failed: Vec<DiffRow> = regressions.iter().map(placed).collect();
        let sections = diff.tables.iter().map(|table| (table.title.as_str(), worth_showing(table)));
        for (title, shown) in [("Regressions", failed)]
            .into_iter()
            .chain(sections)
            .filter(|(_, shown)| !shown.is_empty())
        {
            document.table(self.table(title, shown, style, rows));
        }
        document.list("Warnings", &diff.warnings);
        document.list("Notes", diff.advice.as_slice());
        document.finish()
    }

    fn table(&self, title: &str, mut rows: Vec<DiffRow>, style: Style, most: usize) -> Table {
        for row in rows.iter_mut().filter(|_| style == Style::Markdown) {
            if let Some((end, _)) = row.name.char_indices().nth(LONGEST_NAME_IN_COMMENT) {
                row.name.replace_range(end.., "…");
            }
        }
        let mut table = diff_table(title, &rows, self.normalise);
        table.truncate(if most == 0 { usize::MAX } else { most });
        table
    }
}

fn worth_showing(table: &DiffTable) -> Vec<DiffRow> {
    let is_shown = |row: &&DiffRow| table.topic == Topic::Totals || row.change != Some(0.0);
    table.rows.iter().filter(is_shown).cloned().collect()
}

/// The keys are promised, so they are spelled out here rather than taken from the analysis's types.
fn json(diff: &Diff, regressions: &[Regression]) -> Value {
    let row = |row: &DiffRow| {
        let real = |stored: f64| stored / 10f64.powi(row.unit.decimals.into());
        json!({
            "name": row.name,
            "unit": row.unit.name,
            "before": row.before.map(real),
            "after": row.after.map(real),
            "change": row.change.map(real),
            "relative_change": row.relative,
            "share_before": row.shares[0],
            "share_after": row.shares[1],
            "interval": row.interval.map(|(low, high)| [real(low), real(high)]),
            "verdict": row.verdict.map(Verdict::label),
        })
    };
    let table = |table: &DiffTable| json!({"title": table.title, "rows": table.rows.iter().map(row).collect::<Vec<_>>()});
    json!({
        "runs_before": diff.repeats[0],
        "runs_after": diff.repeats[1],
        "regressions": regressions.iter().map(|(table, row)| json!({"table": table.title, "name": row.name})).collect::<Vec<_>>(),
        "tables": diff.tables.iter().map(table).collect::<Vec<_>>(),
        "warnings": diff.warnings,
        "notes": diff.advice.as_slice(),
    })
}
