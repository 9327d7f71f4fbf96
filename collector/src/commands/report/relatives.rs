//! `perfolio report --callers` and `--callees`.

use anyhow::Result;
use perfolio_analysis::report::RelativesReport;
use perfolio_analysis::tables::{Depth, relatives_table};
use perfolio_analysis::{Direction, Query, Relatives, Session};
use perfolio_formats::tables::Printout;

use super::format::{Format, write_csv, write_opening, write_remarks};
use crate::output::Output;
use crate::summary;

/// How many rows of a tree are printed in a terminal.
const DEFAULT_ROWS: usize = 40;

pub(super) fn print(
    session: &Session,
    query: &Query,
    asked: &[(Direction, String)],
    format: Format,
    top: Option<usize>,
) -> Result<()> {
    let mut trees = Vec::new();
    for (direction, name) in asked {
        let mut tree = Relatives::new(session, query, name, *direction)?;
        tree.keep_heaviest(format.most_rows(top, DEFAULT_ROWS).unwrap_or(usize::MAX));
        trees.push(tree);
    }
    let query = &Query { profile: trees.first().map(|tree| tree.profile), ..query.clone() };
    match format {
        Format::Json => Output::stdout().write_json(&RelativesReport::new(session, query, &trees)),
        Format::Csv => Output::stdout().write(|out| {
            summary::tell_notes_on(session, query);
            for (at, tree) in trees.iter().enumerate() {
                let table = relatives_table(session, tree, Depth::InColumn);
                write_csv(out, &Printout::for_report(&table), at, trees.len() > 1)?;
            }
            Ok(())
        }),
        Format::Table | Format::Markdown => Output::stdout().write(|out| {
            let mut document = format.document(out);
            write_opening(&mut document, session, query)?;
            for tree in &trees {
                let table = relatives_table(session, tree, Depth::Marked);
                document.table(Printout::for_report(&table).lacking(tree.omitted))?;
            }
            Ok(write_remarks(&mut document, session, query)?)
        }),
    }
}
