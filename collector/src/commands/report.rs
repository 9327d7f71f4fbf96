//! `perfolio report`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use clap::builder::PossibleValuesParser;
use perfolio_analysis::annotate::{Annotation, Layout};
use perfolio_analysis::table::Table;
use perfolio_analysis::tables::{ReportOptions, report_table_names, report_tables};
use perfolio_analysis::{
    DEFAULT_LAZY_THRESHOLD, Instantiations, Report, Selection, Session, units,
};
use perfolio_formats::tables::Printout;

use super::annotate;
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
  perfolio report build.perfolio --table subjects --pass Source
  perfolio report build.perfolio --subject '<map>'
  perfolio report run.perfolio --annotate parse_expression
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
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(report_table_names()))]
    table: Option<String>,
    /// Print one function's instructions and lines, as `record --assembly` and `--sources` keep them
    #[arg(long, value_name = "NAME", conflicts_with_all = ["table", "sort"])]
    annotate: Option<String>,
    /// The most rows per table, or 0 for all [default: 20 in a table, all in CSV and Markdown]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Rank passes, subjects and functions by this [default: self for functions, else total]
    #[arg(long, value_enum)]
    sort: Option<Sort>,
    /// Add up the instantiations of each template, as one subject
    #[arg(long)]
    group_templates: bool,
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

#[derive(Clone, Copy, ValueEnum)]
enum Sort {
    #[value(name = "self")]
    Own,
    Total,
}

/// Which rows of each table are printed.
#[derive(Clone, Copy, Default)]
struct Rows {
    /// How many, or 0 for all.
    top: usize,
    sort: Option<Sort>,
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..=1.0).contains(share))
        .ok_or("it must be a number from 0 to 1")
}

pub(crate) fn run(args: Args) -> Result<()> {
    if args.format == Format::Json
        && (args.table.is_some() || args.top.is_some() || args.sort.is_some())
    {
        bail!(
            "the JSON report is always complete: --table, --top and --sort go with the other formats"
        );
    }
    if let Some(name) = args.annotate.clone() {
        return run_annotate(args, &name);
    }
    let session = input::open(&args.files)?;
    let (selection, profile) = args.filter.resolve(&session)?;
    let instantiations =
        if args.group_templates { Instantiations::Grouped } else { Instantiations::Apart };
    let style = match args.format {
        Format::Json => {
            let mut report = Report::new(&session, &selection, args.lazy_threshold);
            report.list_subjects(&session, &selection, instantiations);
            if let Some(profile) = profile {
                report.profiles = vec![report.profiles.swap_remove(profile)];
            }
            return Output::stdout().write_json(&report);
        }
        Format::Table => Some(Style::Terminal),
        Format::Markdown => Some(Style::Markdown),
        Format::Csv => {
            summary::tell_notes(&session);
            None
        }
    };
    let (only, lazy_threshold) = (args.table.as_deref(), args.lazy_threshold);
    // One more table would turn the plain CSV of a lone profile into one with titles.
    let with_footnotes = args.format != Format::Csv;
    let options = ReportOptions {
        selection: &selection,
        profile,
        only,
        with_footnotes,
        lazy_threshold,
        instantiations,
    };
    // The tables are made again for this, since holding two at once would take twice the memory.
    let has_several =
        args.format == Format::Csv && report_tables(&session, options).take(2).count() > 1;
    let mut tables = report_tables(&session, options).peekable();
    if let Some(kind) = only.filter(|_| tables.peek().is_none()) {
        bail!("there are no {kind} to report");
    }
    let top = args.top.unwrap_or(if args.format == Format::Table { DEFAULT_ROWS } else { 0 });
    let rows = Rows { top, sort: args.sort };
    Output::stdout().write(|out| match style {
        Some(style) => {
            Ok(write_document(Document::new(style, out), &session, &selection, tables, rows)?)
        }
        None => Ok(write_csv(out, tables, has_several, rows)?),
    })
}

fn run_annotate(args: Args, name: &str) -> Result<()> {
    let session = Session::new(input::load_with(&args.files, true)?);
    let (selection, profile) = args.filter.resolve(&session)?;
    let annotation = Annotation::new(&session, name, profile, &selection)?;
    let (style, default_rows) = match args.format {
        Format::Json => return Output::stdout().write_json(&annotation.json()),
        Format::Csv => {
            summary::tell_notes(&session);
            let tables = annotation.tables(Layout::Data, args.top.unwrap_or(0));
            let has_several = tables.len() > 1;
            let tables = tables.into_iter().map(|part| part.table);
            return Output::stdout()
                .write(|out| Ok(write_csv(out, tables, has_several, Rows::default())?));
        }
        Format::Table => (Style::Terminal, annotate::DEFAULT_ROWS),
        Format::Markdown => (Style::Markdown, 0),
    };
    let most_rows = args.top.unwrap_or(default_rows);
    Output::stdout().write(|out| Ok(annotate::write_document(out, style, &annotation, most_rows)?))
}

fn first_rows<'t, 'a>(table: &'t Table<'a>, Rows { top, sort }: Rows) -> Printout<'t, 'a> {
    let all = match sort {
        None => Printout::for_report(table),
        Some(Sort::Own) => Printout::for_report(table).ranked_by("self"),
        Some(Sort::Total) => Printout::for_report(table).ranked_by("total"),
    };
    match top {
        0 => all,
        _ if table.is_ranked => all.truncated(top),
        _ => all.truncated(top.max(UNRANKED_ROWS)),
    }
}

/// One table alone is plain CSV. Several each get their title, with empty lines between them.
fn write_csv<'a>(
    out: &mut dyn Write,
    tables: impl Iterator<Item = Table<'a>>,
    has_several: bool,
    rows: Rows,
) -> io::Result<()> {
    for (at, table) in tables.enumerate() {
        let table = first_rows(&table, rows);
        if at > 0 {
            writeln!(out)?;
        }
        if has_several {
            writeln!(out, "{}", table.csv_title())?;
        }
        write!(out, "{}", table.csv())?;
    }
    Ok(())
}

fn write_document<'a>(
    mut document: Document,
    session: &Session,
    selection: &Selection,
    tables: impl Iterator<Item = Table<'a>>,
    rows: Rows,
) -> io::Result<()> {
    match session.runs(selection).collect::<Vec<_>>()[..] {
        [(at, run)] => {
            let info = &run.info;
            if info.command.is_empty() {
                document.heading(&session.run_labels()[at])?;
            } else {
                document.heading(&units::command_line(&info.command))?;
            }
            let facts = [
                Some(info.origin.clone()),
                info.host.name.clone(),
                info.duration_ns.map(units::duration),
            ];
            document.paragraph(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · "))?;
        }
        ref runs => {
            document.heading(&format!("{}, added up", units::counted(runs.len() as u64, "run")))?
        }
    }
    for table in tables {
        document.table(first_rows(&table, rows))?;
    }
    let (warnings, notes) = session.warnings_and_notes(selection);
    document.list("Warnings", &warnings)?;
    document.list("Notes", &notes)
}
