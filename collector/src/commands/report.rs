//! `perfolio report`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;
use perfolio_analysis::{DEFAULT_LAZY_THRESHOLD, Report, units};
use perfolio_formats::tables::{REPORT_TABLES, Table, report_tables};

use super::filter::Filter;
use crate::document::{Document, Style};
use crate::output::Output;
use crate::{input, summary};

const DEFAULT_ROWS: usize = 20;
/// Cutting a table in time order drops its end and not its least rows, so it is cut much later.
const UNRANKED_ROWS: usize = 200;

/// Print where the time went
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio report run.perfolio
  perfolio report run.perfolio --pass 'Register allocation'
  perfolio report build.perfolio --process 'cc1plus big.cpp'
  perfolio report trace.json --format json | jq '.passes[0]'
  perfolio report run.perfolio --table passes --format csv")]
pub(crate) struct Args {
    /// Bundles or importable files, which are merged; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    #[command(flatten)]
    filter: Filter,
    /// Print one kind of table only
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(REPORT_TABLES.map(|(name, _)| name)))]
    table: Option<String>,
    /// The most rows per table, or 0 for all [default: 20 in a table, all in CSV and Markdown]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// An argument evaluated in less than this share of its calls is a lazy candidate
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_LAZY_THRESHOLD, value_parser = share)]
    lazy_threshold: f64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Table,
    Json,
    Csv,
    Markdown,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("it must be a number from 0 to 1")
}

pub(crate) fn run(args: Args) -> Result<()> {
    if args.format == Format::Json && (args.table.is_some() || args.top.is_some()) {
        bail!("the JSON report is always complete: --table and --top go with the other formats");
    }
    let session = input::open(&args.files)?;
    let (selection, profile) = args.filter.resolve(&session)?;
    let mut report = Report::new(&session, &selection, args.lazy_threshold);
    if let Some(profile) = profile {
        report.profiles = vec![report.profiles.swap_remove(profile)];
    }
    let tables = |default_rows| tables(&report, args.table.as_deref(), args.top.or(default_rows));
    let text = match args.format {
        Format::Json => return Output::stdout().write_json(&report),
        Format::Table => document(&report, tables(Some(DEFAULT_ROWS))?, Style::Terminal),
        Format::Markdown => document(&report, tables(None)?, Style::Markdown),
        Format::Csv => {
            summary::tell_notes(&session);
            csv(&tables(None)?)
        }
    };
    Output::stdout().write_bytes(text)
}

fn tables(report: &Report, kind: Option<&str>, rows: Option<usize>) -> Result<Vec<Table>> {
    let mut tables = report_tables(report, kind);
    if let Some(kind) = kind.filter(|_| tables.is_empty()) {
        bail!("there are no {kind} to report");
    }
    if let Some(rows) = rows.filter(|rows| *rows > 0) {
        for table in &mut tables {
            table.truncate(if table.is_ranked { rows } else { rows.max(UNRANKED_ROWS) });
        }
    }
    Ok(tables)
}

fn csv(tables: &[Table]) -> String {
    match tables {
        [only] => only.csv(),
        several => several
            .iter()
            .map(|table| table.csv_title() + &table.csv())
            .collect::<Vec<_>>()
            .join("\n"),
    }
}

fn document(report: &Report, tables: Vec<Table>, style: Style) -> String {
    let mut document = Document::new(style);
    match &report.runs[..] {
        [run] => {
            let name = if run.command.is_empty() {
                run.label.clone()
            } else {
                units::command_line(&run.command)
            };
            let facts =
                [Some(run.origin.clone()), run.host.clone(), run.duration_ns.map(units::duration)];
            document.heading(&name);
            document.paragraph(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
        }
        runs => {
            document.heading(&format!("{}, added up", units::counted(runs.len() as u64, "run")))
        }
    }
    tables.into_iter().for_each(|table| document.table(table));
    document.list("Warnings", &report.warnings);
    document.list("Notes", &report.notes);
    document.finish()
}
