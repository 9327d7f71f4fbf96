//! `perfolio report --annotate`.

use std::io::{self, Write};

use perfolio_analysis::annotate::{Annotation, AnnotationTable, Layout};
use perfolio_formats::tables::Printout;

use crate::document::{Document, Style};

/// How many rows of a long function are printed in a terminal.
pub(super) const DEFAULT_ROWS: usize = 200;

pub(super) fn write_document(
    out: &mut dyn Write,
    style: Style,
    annotation: &Annotation,
    most_rows: usize,
) -> io::Result<()> {
    let layout = if style == Style::Terminal { Layout::Terminal } else { Layout::Document };
    let mut document = Document::new(style, out);
    document.heading(annotation.function())?;
    document.paragraph(&annotation.summary())?;
    for AnnotationTable { table, remarks } in annotation.tables(layout, most_rows) {
        document.table_with_remarks(Printout::for_report(&table), &remarks)?;
    }
    if let Some(omission) = annotation.omission(most_rows) {
        document.heading(&format!("{omission}; --top 0 prints all"))?;
    }
    document.list("Warnings", &annotation.warnings)?;
    document.list("Notes", &annotation.notes)
}
