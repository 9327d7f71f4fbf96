//! `perfolio trend`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use perfolio_analysis::diff::Gate;
use perfolio_analysis::table::{Column, ColumnType, Table, TableBuilder, Value};
use perfolio_analysis::trend::{History, Step, Trend};
use perfolio_analysis::{Selection, shortest_distinct};
use perfolio_formats::tables::Printout;
use serde_json::json;

use super::gate::{self, Format};
use crate::document::{Document, Style};
use crate::input;
use crate::output::Output;

/// The text tells of this many of the latest steps, each with so many rows.
const STEPS_SHOWN: usize = 20;
const ROWS_SHOWN: usize = 12;

/// Find where a history of runs stepped up or down, by how much, and in what
#[derive(clap::Args)]
#[command(after_help = "Give the files oldest first. One run for each commit is enough.

Examples:
  perfolio record --label commit=4f2a -o history/0042.perfolio -- ./compiler big.src
  perfolio trend history/*.perfolio --by commit
  perfolio trend history/*.perfolio --fail-above 5 --format markdown")]
pub(crate) struct Args {
    /// Bundles or importable files, oldest first
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Take the runs with the same value of this label as repeats of one version
    #[arg(long, value_name = "LABEL")]
    by: Option<String>,
    /// Exit with 1 when something stepped up at the newest run, by more than this
    #[arg(long, value_name = "PERCENT", value_parser = gate::percent)]
    fail_above: Option<f64>,
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

pub(crate) fn run(args: Args) -> Result<ExitCode> {
    let paths: Vec<_> = args.files.iter().map(|path| path.to_string_lossy()).collect();
    let paths: Vec<&str> = paths.iter().map(AsRef::as_ref).collect();
    let mut history = History::new(args.by.clone());
    // Only one bundle is open at a time.
    for (file, name) in args.files.chunks(1).zip(shortest_distinct(&paths)) {
        let name = (paths.len() > 1).then_some(name);
        (history.add(&input::open(file)?, name, &Selection::default()))
            .with_context(|| file[0].display().to_string())?;
    }
    let trend = history.trend();
    let gate = args.fail_above.map(|percent| history.gate(&trend, percent));
    let result = TrendResult { history: &history, trend: &trend, gate: gate.as_ref() };
    let out = Output::stdout();
    let written = match args.format {
        Format::Json => out.write_json(&result.json()),
        Format::Table => out.write(|out| Ok(result.write(out, Style::Terminal)?)),
        Format::Markdown => out.write(|out| Ok(result.write(out, Style::Markdown)?)),
    };
    gate::exit_status(gate.as_ref(), written)
}

struct TrendResult<'a> {
    history: &'a History,
    trend: &'a Trend,
    gate: Option<&'a Gate>,
}

impl<'a> TrendResult<'a> {
    /// The keys are promised, so they are spelled out here.
    fn json(&self) -> serde_json::Value {
        let History { points, tables, series, runs, .. } = self.history;
        let step = |step: &Step| {
            let (series, point) = (&series[step.series], &points[step.later.start]);
            let real = |stored| series.unit().real(stored);
            json!({
                "table": tables[series.table].topic.key(),
                "profile": tables[series.table].profile,
                "name": series.name,
                "run": point.runs.first(),
                "at": point.name,
                "unit": series.unit().name,
                "before": real(step.before),
                "after": real(step.after),
                "relative_change": step.relative(),
            })
        };
        json!({
            "summary": self.trend.summary,
            "gate": self.gate.map(|gate| gate.outcome.key()),
            "runs": runs,
            "steps": self.trend.steps.iter().map(step).collect::<Vec<_>>(),
            "warnings": self.trend.warnings,
        })
    }

    fn write(&self, out: &mut dyn Write, style: Style) -> io::Result<()> {
        let (Trend { summary, changes, warnings, .. }, mut document) =
            (self.trend, Document::new(style, out));
        document.heading(summary)?;
        let left_out = changes.len().saturating_sub(STEPS_SHOWN);
        let more =
            (left_out > 0).then(|| format!("The first {left_out} steps are only in the JSON."));
        let gate = self.gate.map(|gate| gate.sentence.clone());
        document.lines(&gate.into_iter().chain(more).collect::<Vec<_>>())?;
        for change in &changes[left_out..] {
            let table = self.table(change.step.later.start, &change.text);
            document.table(Printout::for_report(&table).truncated(ROWS_SHOWN))?;
        }
        document.list("Warnings", warnings)
    }

    /// The rows that step at one point.
    fn table(&self, point: usize, change: &str) -> Table<'a> {
        let History { points, tables, series, .. } = self.history;
        let steps: Vec<_> =
            self.trend.steps.iter().filter(|step| step.later.start == point).collect();
        let level = |of: fn(&Step) -> f64| {
            move |steps: &Vec<&Step>, at: usize| {
                Value::mean(Some(of(steps[at])), series[steps[at].series].unit())
            }
        };
        TableBuilder::of_rows(format!("At {}: {change}", points[point].name), steps)
            .name("Name", move |steps, at| {
                let series = &series[steps[at].series];
                format!("{} ({})", series.name, tables[series.table].title)
            })
            .column(Column::new("before", "Before"), ColumnType::Mixed, level(|step| step.before))
            .column(Column::new("after", "After"), ColumnType::Mixed, level(|step| step.after))
            .column(Column::new("relative", "Relative"), ColumnType::Mixed, |steps, at| {
                steps[at].relative().map_or(Value::Text("new".into()), Value::Relative)
            })
            .finish()
    }
}
