//! `perfolio report --annotate`.

use std::io;

use anyhow::Result;
use perfolio_analysis::annotate::{Annotation, AnnotationTable, Layout};
use perfolio_analysis::{Query, Session};
use perfolio_formats::tables::Printout;

use super::format::{Format, write_csv};
use crate::document::Document;
use crate::output::Output;
use crate::summary;

/// How many rows of a long function are printed in a terminal.
const DEFAULT_ROWS: usize = 200;

pub(super) fn print(
    session: &Session,
    query: &Query,
    name: &str,
    format: Format,
    top: Option<usize>,
) -> Result<()> {
    let annotation = Annotation::new(session, name, query)?;
    let most_rows = format.most_rows(top, DEFAULT_ROWS).unwrap_or(0);
    let layout = match format {
        Format::Json => return Output::stdout().write_json(&annotation.json()),
        Format::Csv => Layout::Data,
        Format::Table => Layout::Terminal,
        Format::Markdown => Layout::Document,
    };
    let tables = annotation.tables(layout, most_rows);
    Output::stdout().write(|out| {
        if format != Format::Csv {
            return Ok(write_document(format.document(out), &annotation, &tables, most_rows)?);
        }
        summary::tell_notes_on(session, query);
        for (at, part) in tables.iter().enumerate() {
            write_csv(out, &Printout::for_report(&part.table), at, tables.len() > 1)?;
        }
        Ok(())
    })
}

fn write_document(
    mut document: Document,
    annotation: &Annotation,
    tables: &[AnnotationTable],
    most_rows: usize,
) -> io::Result<()> {
    document.heading(annotation.function())?;
    document.paragraph(&annotation.summary())?;
    for AnnotationTable { table, remarks } in tables {
        document.table_with_remarks(Printout::for_report(table), remarks)?;
    }
    if let Some(omission) = annotation.omission(most_rows) {
        document.heading(&format!("{omission}; --top 0 prints all"))?;
    }
    document.list("Warnings", &annotation.warnings)?;
    document.list("Notes", &annotation.notes)
}
