//! `perfolio share`.

use std::path::PathBuf;

use anyhow::Result;
use clap::value_parser;
use perfolio_analysis::{Disclosure, Redaction, Session, units};
use perfolio_formats::link;
use perfolio_formats::tables::printable;

use crate::output::{Output, tell};
use crate::{input, site};

/// Where `python3 -m http.server` serves the output of `perfolio site`.
const LOCAL_VIEWER: &str = "http://localhost:8000/";

/// Print a link that carries the profile itself, so nothing is uploaded
#[derive(clap::Args)]
#[command(
    after_help = "To fit, the lightest stacks and rows are folded into [other]; totals stay exact.

Examples:
  perfolio share run.perfolio --base-url https://example.org/perfolio/
  perfolio share run.perfolio --max-chars 3000 --redact"
)]
pub(crate) struct Args {
    /// Bundles or importable files, which are merged; - is standard input
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The address of a hosted viewer, as `perfolio site` writes it
    #[arg(long, value_name = "URL", env = site::VIEWER_URL)]
    base_url: Option<String>,
    /// The longest link: 3000 fits a chat message, 60000 a GitHub comment
    #[arg(long, value_name = "N", default_value_t = link::COMMENT_CHARS as u64, value_parser = value_parser!(u64).range(1..=link::MAX_CHARS as u64))]
    max_chars: u64,
    /// Leave out the host name, command line and folders
    #[arg(long)]
    redact: bool,
    /// Put the embedded source text and machine code into the link, even with --redact
    #[arg(long)]
    sources: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let given = args.base_url.as_deref().map(str::trim).filter(|url| !url.is_empty());
    let page = link::viewer_address(given.unwrap_or(LOCAL_VIEWER))?;
    let bundle = input::load(&args.files)?;
    let private = if args.redact { Redaction::ALL } else { Redaction::default() };
    let redaction = Redaction { sources: !args.sources, ..private };
    let session = Session::new(redaction.apply(&bundle)?);
    drop(bundle);
    let link = link::encode(&session, page, args.max_chars as usize)?;
    Output::stdout().write_bytes(format!("{}\n", link.url))?;

    let [length, allowed] = [link.url.len() as u64, args.max_chars].map(units::count);
    tell(format_args!("The link has {length} of {allowed} characters."));
    link.left_out.into_iter().for_each(tell);
    for warning in session.bundle().dropped_section_warnings() {
        tell(format_args!("warning: {}", printable(warning)));
    }
    if !args.redact {
        tell_disclosure(&Disclosure::of(&[session.bundle()]));
    }
    if link::is_local(page) {
        let remedy =
            "Give --base-url or set PERFOLIO_VIEWER_URL to a hosted viewer (see `perfolio site`)";
        tell(format_args!(
            "warning: {page} is on this machine, so the link works for nobody else.\n  {remedy},"
        ));
        tell(
            "  or send one file that needs no server: perfolio export FILE --format html -o profile.html",
        );
    }
    Ok(())
}

fn tell_disclosure(disclosure: &Disclosure) {
    let kinds = [
        ("host name", &disclosure.hosts[..]),
        ("command line", &disclosure.commands),
        ("path", &disclosure.paths),
        ("source file", &disclosure.sources),
        ("disassembled function", &disclosure.code),
    ];
    if kinds.iter().any(|(_, items)| !items.is_empty()) {
        let has_sources = !disclosure.sources.is_empty() || !disclosure.code.is_empty();
        let also = if has_sources { " and leave out --sources" } else { "" };
        tell(format_args!("It may give away, unless you add --redact{also}:"));
    }
    for (kind, items) in kinds {
        match items {
            [] => {}
            [only] => tell(format_args!("  {kind}: {}", printable(only))),
            [first, ..] => tell(format_args!(
                "  {}, such as {}",
                units::counted(items.len() as u64, kind),
                printable(first)
            )),
        }
    }
}
