//! `perfolio report`.

mod annotate;
mod format;
mod relatives;
mod tables;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::PossibleValuesParser;
use perfolio_analysis::tables::{ReportOptions, report_table_names};
use perfolio_analysis::{DEFAULT_LAZY_THRESHOLD, Direction, Instantiations, Session};

use self::format::Format;
use super::query_flags::QueryFlags;
use crate::input;

const ASK: &str = "Ask about one function";
const PRINT: &str = "Print";

/// Print where the time and the memory went
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio report run.perfolio
  perfolio report run.perfolio --pass 'Register allocation'
  perfolio report run.perfolio --callers malloc
  perfolio report run.perfolio --filter '^llvm::' --sort total --transform hide:libc
  perfolio report build.perfolio --process 'rustc*'
  perfolio report build.perfolio --table subjects --pass Source
  perfolio report run.perfolio --annotate parse_expression
  perfolio report trace.json --format json | jq '.passes[0]'")]
pub(crate) struct Args {
    /// Bundles or importable files, which are merged; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Print who calls it, and who calls those
    #[arg(long, value_name = "NAME", conflicts_with_all = ["table", "annotate"], help_heading = ASK)]
    callers: Option<String>,
    /// Print what it calls, and what those call
    #[arg(long, value_name = "NAME", conflicts_with_all = ["table", "annotate"], help_heading = ASK)]
    callees: Option<String>,
    /// Print its instructions and lines, as `record --assembly` and `--sources` keep them
    #[arg(long, value_name = "NAME", conflicts_with_all = ["table", "sort", "filter"], help_heading = ASK)]
    annotate: Option<String>,
    #[command(flatten)]
    query: QueryFlags,
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Table, help_heading = PRINT)]
    format: Format,
    /// Print one kind of table only
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(report_table_names()), help_heading = PRINT)]
    table: Option<String>,
    /// The most rows per table, or 0 for all [default: 20 in a table, all in CSV and Markdown]
    #[arg(long, value_name = "N", help_heading = PRINT)]
    top: Option<usize>,
    /// Add up the instantiations of each template, as one subject
    #[arg(long, help_heading = PRINT)]
    group_templates: bool,
    /// An argument evaluated in less than this share of its calls is a lazy candidate
    #[arg(long, value_name = "SHARE", default_value_t = DEFAULT_LAZY_THRESHOLD, value_parser = share, help_heading = PRINT)]
    lazy_threshold: f64,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("it must be a number from 0 to 1")
}

pub(crate) fn run(args: Args) -> Result<()> {
    if args.format == Format::Json && (args.table.is_some() || args.top.is_some()) {
        bail!("the JSON report is one fixed object: --table and --top go with the other formats");
    }
    let session = Session::new(input::load_with(&args.files, args.annotate.is_some())?);
    let query = args.query.resolve(&session)?;
    if let Some(name) = &args.annotate {
        return annotate::print(&session, &query, name, args.format, args.top);
    }
    let asked = [(Direction::Callers, args.callers), (Direction::Callees, args.callees)];
    let asked: Vec<_> = asked.into_iter().filter_map(|(way, name)| Some((way, name?))).collect();
    if !asked.is_empty() {
        return relatives::print(&session, &query, &asked, args.format, args.top);
    }
    let options = ReportOptions {
        query: &query,
        only: args.table.as_deref(),
        // One more table would turn the plain CSV of a lone profile into one with titles.
        with_footnotes: args.format != Format::Csv,
        lazy_threshold: args.lazy_threshold,
        instantiations: if args.group_templates {
            Instantiations::Grouped
        } else {
            Instantiations::Apart
        },
    };
    tables::print(&session, options, args.format, args.top)
}
