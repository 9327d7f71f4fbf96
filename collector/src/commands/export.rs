//! `perfolio export`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::PossibleValuesParser;
use perfolio_analysis::{Query, Session};
use perfolio_formats::tables::printable;
use perfolio_formats::{Export, ExportError, Request, export};

use super::query_flags::QueryFlags;
use crate::output::{Output, tell};
use crate::{input, site, summary};

/// Write a profile for another tool, as tables for SQL, or as one HTML file that needs no server
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio export run.perfolio -o run.html
  perfolio export run.perfolio --pass 'Register allocation' -o regalloc.svg
  perfolio export run.perfolio --filter malloc -o malloc.folded
  perfolio export run.perfolio -o run.pb.gz
  perfolio export runs/*.perfolio --format parquet -o fleet")]
pub(crate) struct Args {
    /// Bundles or importable files, which are merged; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The format to write [default: the one that OUT's name ends in]
    #[arg(long, required_unless_present = "output", value_parser = PossibleValuesParser::new(Format::all().map(Format::name)))]
    format: Option<String>,
    /// The file to write, or the folder for Parquet [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Leave out the host name, command line, folders, source text and machine code
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    query: QueryFlags,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Foreign(Export),
    Html,
    Parquet,
}

impl Format {
    fn all() -> impl Iterator<Item = Self> {
        Export::ALL.into_iter().map(Self::Foreign).chain([Self::Html, Self::Parquet])
    }

    fn name(self) -> &'static str {
        match self {
            Self::Foreign(format) => format.name(),
            Self::Html => "html",
            Self::Parquet => "parquet",
        }
    }

    /// Whether a file's name ends in this format's name or extension.
    fn is_meant_by(self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let ends_in = |ending: &str| name == ending || name.ends_with(&format!(".{ending}"));
        match self {
            // Whoever asks for `.csv` more likely wants the tables of `report`.
            Self::Foreign(Export::WyvernCsv) => false,
            Self::Foreign(format) => ends_in(format.extension()) || ends_in(format.name()),
            Self::Html | Self::Parquet => ends_in(self.name()),
        }
    }
}

impl Args {
    fn format(&self) -> Result<Format> {
        let path = self.output.as_deref().unwrap_or(Path::new("-"));
        let found = match &self.format {
            Some(name) => Format::all().find(|format| format.name() == name),
            None => Format::all().find(|format| format.is_meant_by(path)),
        };
        found.with_context(|| {
            let names: Vec<&str> = Format::all().map(Format::name).collect();
            format!(
                "the name {} tells no format: add --format and one of {}",
                path.display(),
                names.join(", ")
            )
        })
    }

    fn output(&self) -> Result<Output> {
        let path = self.output.as_deref();
        path.map_or(Ok(Output::stdout()), |path| Output::create_apart_from(path, &self.files))
    }

    fn open(&self) -> Result<(Session, Query)> {
        let session = Session::new(input::load_redacted(&self.files, self.redact)?);
        let query = self.query.resolve(&session)?;
        summary::tell_notes_on(&session, &query);
        Ok((session, query))
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    match args.format()? {
        Format::Foreign(format) => write_foreign(&args, format),
        Format::Html => write_html(&args),
        Format::Parquet => write_parquet(&args),
    }
}

fn write_foreign(args: &Args, format: Export) -> Result<()> {
    if format == Export::Pprof && args.output.is_none() && io::stdout().is_terminal() {
        bail!("pprof is not text: name a file with -o");
    }
    let (output, (session, query)) = (args.output()?, args.open()?);
    let request = Request::answering(&session, &query);
    if let Some(info) = session.profiles().get(request.profile) {
        let facets = query.selection.facets();
        if let Some(facet) = facets.iter().find(|facet| !info.facets.contains(facet)) {
            bail!("profile {} cannot be restricted to a {}", info.name, facet.label());
        }
        let holds_one = matches!(format, Export::Folded | Export::Svg);
        if holds_one && query.profile.is_none() && session.profiles().len() > 1 {
            let name = printable(&info.name);
            tell(format_args!("  note: This is profile {name}; --profile takes another."));
        }
    }
    let mut sides = session.runs(&query.selection).filter_map(|(_, run)| run.info.is_after());
    if sides.next().is_some_and(|first| sides.any(|side| side != first)) {
        tell(format_args!(
            "  warning: This adds up both sides of a comparison; `--run side=after` takes one."
        ));
    }
    if let Some(omission) = format.omission(request) {
        tell(format_args!("  warning: This format holds {omission}."));
    }
    let written = output.write(|out| match export(format, request, out) {
        Err(ExportError::Io(error)) => Err(error.into()),
        other => Ok(other?),
    });
    // A profile that cannot be exported is no fault of the file.
    written.map_err(|error| error.downcast::<ExportError>().map_or_else(|error| error, Into::into))
}

fn write_html(args: &Args) -> Result<()> {
    let (output, (session, query)) = (args.output()?, args.open()?);
    let is_whole = Request::answering(&session, &query).restrictions().is_empty();
    if !is_whole || query.profile.is_some() || query.order.is_some() {
        bail!("an HTML file holds the whole bundle: make the selection in the page");
    }
    output.write_bytes(site::single_file(session.bundle())?)
}

fn write_parquet(args: &Args) -> Result<()> {
    let folder = args.output.as_deref().filter(|path| *path != Path::new("-"));
    let folder = folder.context("Parquet is a folder of tables: name one with -o")?;
    let (session, query) = args.open()?;
    let runs = perfolio_parquet::export(&session, &query, folder)?;
    tell(format_args!(
        "Wrote {} into {}.",
        perfolio_analysis::units::counted(runs, "run"),
        folder.display()
    ));
    Ok(())
}
