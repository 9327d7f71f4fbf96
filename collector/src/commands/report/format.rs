//! The formats of a report, and what all reports have around their tables.

use std::io::{self, Write};

use clap::ValueEnum;
use perfolio_analysis::{Query, Session, units};
use perfolio_formats::Request;
use perfolio_formats::tables::Printout;

use crate::document::{Document, Style};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Table,
    Json,
    Csv,
    Markdown,
}

impl Format {
    /// How many rows of a table to print. Only a terminal has a default limit.
    pub(super) fn most_rows(self, top: Option<usize>, in_terminal: usize) -> Option<usize> {
        top.or((self == Self::Table).then_some(in_terminal)).filter(|rows| *rows > 0)
    }

    pub(super) fn document(self, out: &mut dyn Write) -> Document<'_> {
        Document::new(if self == Self::Markdown { Style::Markdown } else { Style::Terminal }, out)
    }
}

/// One table alone is plain CSV. Several each get their title, with empty lines between them.
pub(super) fn write_csv(
    out: &mut dyn Write,
    table: &Printout,
    position: usize,
    has_several: bool,
) -> io::Result<()> {
    if position > 0 {
        writeln!(out)?;
    }
    if has_several {
        writeln!(out, "{}", table.csv_title())?;
    }
    write!(out, "{}", table.csv())
}

/// Says what ran, and which part of it was asked for.
pub(super) fn write_opening(
    document: &mut Document,
    session: &Session,
    query: &Query,
) -> io::Result<()> {
    let mut facts = Vec::new();
    match session.runs(&query.selection).collect::<Vec<_>>()[..] {
        [(at, run)] => {
            let info = &run.info;
            if info.command.is_empty() {
                document.heading(&session.run_labels()[at])?;
            } else {
                document.heading(&units::command_line(&info.command))?;
            }
            facts.push(info.origin.clone());
            facts.extend(info.host.name.clone());
            facts.extend(info.duration_ns.map(units::duration));
        }
        ref runs => {
            document.heading(&format!("{}, added up", units::counted(runs.len() as u64, "run")))?
        }
    }
    facts.extend(Request { filter: None, ..Request::answering(session, query) }.restrictions());
    facts.extend(query.filter.as_ref().map(|filter| format!("rows with {}", filter.text())));
    if facts.is_empty() { Ok(()) } else { document.paragraph(&facts.join(" · ")) }
}

pub(super) fn write_remarks(
    document: &mut Document,
    session: &Session,
    query: &Query,
) -> io::Result<()> {
    let (warnings, notes) = session.remarks(query);
    document.list("Warnings", &warnings)?;
    document.list("Notes", &notes)
}
