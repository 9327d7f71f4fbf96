//! The CSV that Wyvern's compiler pass reads, with true counts.

use std::io::Write;

use super::error::ExportError;
use super::request::Request;
use crate::tables::csv_cell;

pub(super) fn write(request: Request<'_>, out: &mut dyn Write) -> Result<(), ExportError> {
    let mut rows = request.session.callsites(request.selection);
    rows.retain(|row| request.keeps(&row.caller));
    if rows.is_empty() {
        return Err(ExportError::NoCallsites);
    }
    writeln!(out, "fun_name,call_id,total_calls,num_args,unique_evals,total_evals")?;
    for row in rows {
        write!(out, "{},{},{},{},", cell(&row.caller), row.id, row.calls, row.unique_evals.len())?;
        // Wyvern's parser needs the comma after the last count.
        for count in row.unique_evals.iter().chain(&row.total_evals) {
            write!(out, "{count},")?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// A linker's symbol stays as it is; any other name stays one cell of text.
fn cell(name: &str) -> String {
    csv_cell(&name.replace(char::is_control, " "))
}
