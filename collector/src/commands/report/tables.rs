//! The report of all tables, or of one kind.

use anyhow::{Result, bail};
use perfolio_analysis::table::Table;
use perfolio_analysis::tables::{ReportOptions, report_tables};
use perfolio_analysis::{Query, Report, Session};
use perfolio_formats::tables::Printout;

use super::format::{Format, write_csv, write_opening, write_remarks};
use crate::output::Output;
use crate::summary;

const DEFAULT_ROWS: usize = 20;
/// Cutting a table in time order drops its end and not its least rows, so it is cut much later.
const UNRANKED_ROWS: usize = 200;

pub(super) fn print(
    session: &Session,
    options: ReportOptions,
    format: Format,
    top: Option<usize>,
) -> Result<()> {
    let query = options.query;
    if format == Format::Json {
        let report =
            Report::answering(session, query, options.lazy_threshold, options.instantiations);
        return Output::stdout().write_json(&report);
    }
    // The tables are made again for this, since holding two at once would take twice the memory.
    let has_several = format == Format::Csv && report_tables(session, options).take(2).count() > 1;
    let mut tables = report_tables(session, options).peekable();
    match (tables.peek(), options.only, &query.filter) {
        (None, Some(kind), None) => bail!("there are no {kind} to report"),
        (None, _, Some(filter)) => bail!("no row has a name that matches `{}`", filter.text()),
        _ => {}
    }
    let most_rows = format.most_rows(top, DEFAULT_ROWS);
    if format == Format::Csv {
        summary::tell_notes_on(session, query);
        return Output::stdout().write(|out| {
            for (at, table) in tables.enumerate() {
                write_csv(out, &first_rows(&table, query, most_rows), at, has_several)?;
            }
            Ok(())
        });
    }
    Output::stdout().write(|out| {
        let mut document = format.document(out);
        write_opening(&mut document, session, query)?;
        for table in tables {
            document.table(first_rows(&table, query, most_rows))?;
        }
        Ok(write_remarks(&mut document, session, query)?)
    })
}

fn first_rows<'t, 'a>(
    table: &'t Table<'a>,
    query: &Query,
    most: Option<usize>,
) -> Printout<'t, 'a> {
    let all = Printout::for_report(table).answering(query);
    match most {
        None => all,
        Some(rows) if table.is_ranked => all.truncated(rows),
        Some(rows) => all.truncated(rows.max(UNRANKED_ROWS)),
    }
}
