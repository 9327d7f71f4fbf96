//! `perfolio export`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::builder::PossibleValuesParser;
use perfolio_analysis::{Selection, Session};
use perfolio_formats::tables::printable;
use perfolio_formats::{Export, Request, export};

use super::filter::Filter;
use crate::output::{Output, tell};
use crate::{input, site, summary};

const HTML: &str = "html";

/// Write a profile for another tool, or as one HTML file that needs no server
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio export run.perfolio --format html -o run.html
  perfolio export run.perfolio --format svg --pass 'Register allocation' -o regalloc.svg
  perfolio export run.perfolio --format pprof -o run.pb.gz")]
pub(crate) struct Args {
    /// Bundles or importable files, which are merged; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The format to write
    #[arg(long, value_parser = PossibleValuesParser::new(Export::ALL.map(Export::name).into_iter().chain([HTML])))]
    format: String,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Leave out the host name, command line, folders, source text and machine code
    #[arg(long)]
    redact: bool,
    #[command(flatten)]
    filter: Filter,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let format = Export::ALL.into_iter().find(|format| format.name() == args.format);
    if format == Some(Export::Pprof) && args.output.is_none() && io::stdout().is_terminal() {
        bail!("pprof is not text: name a file with -o");
    }
    let output = args
        .output
        .as_deref()
        .map_or(Ok(Output::stdout()), |path| Output::create_apart_from(path, &args.files))?;
    let session = Session::new(input::load_redacted(&args.files, args.redact)?);
    let (selection, named_profile) = args.filter.resolve(&session)?;
    summary::tell_notes(&session);
    let Some(format) = format else {
        if selection != Selection::default() || named_profile.is_some() {
            bail!("an HTML file holds the whole bundle: make the selection in the page");
        }
        return output.write_bytes(site::single_file(session.bundle())?);
    };
    let profile = named_profile.unwrap_or(0);
    if let Some(info) = session.profiles().get(profile) {
        if let Some(facet) =
            selection.facets().into_iter().find(|facet| !info.facets.contains(facet))
        {
            bail!("profile {} cannot be restricted to a {}", info.name, facet.label());
        }
        if named_profile.is_none()
            && session.profiles().len() > 1
            && matches!(format, Export::Folded | Export::Svg)
        {
            tell(format_args!(
                "  note: This is profile {}; --profile takes another.",
                printable(&info.name)
            ));
        }
    }
    // The text is made first, so that an empty profile is not told as a failed write.
    let mut content = Vec::new();
    export(format, Request { profile, ..Request::new(&session, &selection) }, &mut content)?;
    output.write_bytes(content)
}
