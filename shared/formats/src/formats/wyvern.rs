//! Wyvern's CSV of argument evaluations per callsite.
//!
//! ```text
//! fun_name,call_id,total_calls,num_args,unique_evals,total_evals
//! main,3,6,2,5,2,5,4,
//! __wyinstr_pre_main,0,1,2,0,0,0,0,
//! ```
//!
//! A row has four fields, then one unique and one total count per argument. The last row above
//! marks a file of Wyvern's own runtime, which counts one call too many in every row.

use indexmap::IndexMap;
use perfolio_bundle::{Callsite, Invalid, StrId};

use crate::decimal::Decimal;
use crate::error::{Fault, Place, Result, quote};
use crate::reader::csv::{self, CsvFormat, Row};
use crate::reader::output::{ReaderOutput, RepeatedWarning};

const PRE_MAIN: &str = "__wyinstr_pre_main";
/// Wyvern's runtime marks evaluations with a 32-bit shift.
const COUNTED_ARGUMENTS: usize = 32;

#[derive(Default)]
pub(super) struct WyvernCsv {
    /// The rows below the last header, with their lines.
    rows: Vec<(u64, Callsite)>,
    part: usize,
    has_pre_main: bool,
    corrected: bool,
    sites: IndexMap<(StrId, i64), Callsite>,
    wide: RepeatedWarning,
    impossible: RepeatedWarning,
}

impl CsvFormat for WyvernCsv {
    const NAME: &str = "Wyvern CSV";
    const TELLING_COLUMNS: [&str; 2] = ["fun_name", "total_calls"];

    fn row(&mut self, mut row: Row<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        if std::mem::replace(&mut self.part, row.part) != row.part {
            self.end_part(output)?;
        }
        if row.get("fun_name") == PRE_MAIN {
            self.has_pre_main = true;
        } else {
            self.rows.push((row.line, callsite(&mut row, output)?));
        }
        Ok(())
    }

    fn finish(mut self, output: &mut ReaderOutput<'_>) -> Result<()> {
        self.end_part(output)?;
        if self.sites.is_empty() {
            return Err(Fault::no_data("it lists no callsites"));
        }
        let run = &mut output.run;
        run.inform(if self.corrected {
            "Wyvern's runtime counts one call too many, so one was taken from each row's \
             total_calls."
        } else {
            "The file has no __wyinstr_pre_main row, so its counts were taken as they are."
        });
        let why = "with over 32 arguments, whose unique evaluations Wyvern's runtime miscounts";
        self.wide.warn(run, "Read", "row", why);
        self.impossible.warn(run, "Read", "row", "with more unique evaluations than calls");
        run.callsites = self.sites.into_values().collect();
        Ok(())
    }
}

fn callsite(row: &mut Row<'_>, output: &mut ReaderOutput<'_>) -> Result<Callsite> {
    let [caller, id, calls, arguments] =
        ["fun_name", "call_id", "total_calls", "num_args"].map(|column| row.get(column));
    row.whole_number(id, "call_id")?;
    let id = Decimal::whole(&csv::ungrouped(id)).ok_or_else(|| {
        Fault::malformed(format!("call_id is {}, which is not a whole number", quote(id)))
    })?;
    let calls = count(row, calls, "total_calls")?;
    let (arguments, cells) = (count(row, arguments, "num_args")?, row.after("num_args"));
    if Some(cells.len() as u64) != arguments.checked_mul(2) {
        return Err(Fault::malformed(format!(
            "num_args is {arguments}, but {} counts follow it, not two for each argument",
            cells.len()
        )));
    }
    let counts = cells.iter().map(|cell| count(row, cell, "an evaluation count"));
    let mut unique_evals = counts.collect::<Result<Vec<_>>>()?;
    let total_evals = unique_evals.split_off(cells.len() / 2);
    // An export guards a name that a spreadsheet would run.
    let guarded = caller.strip_prefix('\'').filter(|name| name.starts_with(['=', '+', '-', '@']));
    let caller = output.string(guarded.unwrap_or(caller))?;
    Ok(Callsite { caller, id, calls, unique_evals, total_evals })
}

fn count(row: &mut Row<'_>, cell: &str, what: &str) -> Result<u64> {
    let number = row.whole_number(cell, what)?;
    number
        .scaled(0)
        .filter(|_| number.decimals() == 0)
        .ok_or_else(|| Fault::malformed(format!("{what} is {}, which is not a count", quote(cell))))
}

impl WyvernCsv {
    fn end_part(&mut self, output: &ReaderOutput<'_>) -> Result<()> {
        let by_runtime = std::mem::take(&mut self.has_pre_main);
        self.corrected |= by_runtime;
        for (line, mut site) in std::mem::take(&mut self.rows) {
            site.calls = site.calls.saturating_sub(by_runtime.into());
            let describe =
                || format!("line {line}, {}", quote(output.builder.tables().string(site.caller)));
            if by_runtime && site.unique_evals.len() > COUNTED_ARGUMENTS {
                self.wide.add(describe);
            } else if site.unique_evals.iter().any(|unique| *unique > site.calls) {
                self.impossible.add(describe);
            }
            let blank =
                || Callsite { calls: 0, unique_evals: Vec::new(), total_evals: Vec::new(), ..site };
            let sum = self.sites.entry((site.caller, site.id)).or_insert_with(blank);
            add(sum, &site).ok_or_else(|| {
                Fault::from(Invalid::Overflow("counts of one callsite")).at(Place::Line(line))
            })?;
        }
        Ok(())
    }
}

/// Wyvern compares names by address, which splits one callsite into several rows.
fn add(sum: &mut Callsite, row: &Callsite) -> Option<()> {
    sum.calls = sum.calls.checked_add(row.calls)?;
    for (sums, counts) in
        [(&mut sum.unique_evals, &row.unique_evals), (&mut sum.total_evals, &row.total_evals)]
    {
        sums.resize(sums.len().max(counts.len()), 0);
        for (sum, count) in sums.iter_mut().zip(counts) {
            *sum = sum.checked_add(*count)?;
        }
    }
    Some(())
}
