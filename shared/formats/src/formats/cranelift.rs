//! Cranelift's table of pass times, alone or many times over in a log.
//!
//! ```text
//! ======== ========  ==================================
//!    Total     Self  Pass
//! -------- --------  ----------------------------------
//!    1.084    0.064  Compilation passes
//! ======== ========  ==================================
//! ```

use crate::error::Result;
use crate::input::{Input, Line};
use crate::reader::log::{self, Prefix};
use crate::reader::output::{ReaderOutput, RepeatedWarning};
use crate::reader::timing::TimingTables;
use crate::reader::{Head, Reader};

const EMPTY: &str = "its table is empty. Cranelift 0.130 and 0.131 always print an empty table, \
                     which 0.132 fixed; so does a thread that compiled nothing";

pub(super) struct Cranelift;

impl Reader for Cranelift {
    fn name(&self) -> &'static str {
        "Cranelift pass timing"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        log::any_line(head, |line| before_header(line).is_some())
    }

    fn is_found_in_logs(&self) -> bool {
        true
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let (mut tables, mut without_self) = (TimingTables::default(), RepeatedWarning::default());
        log::each_line(input, output, &mut |line, output| {
            read_line(line, &mut tables, &mut without_self, output)
        })?;
        let run = &mut output.run;
        run.inform(
            "Passes are weighed by wall time, rounded to milliseconds. The table has no nesting \
             or call counts.",
        );
        if tables.count > 1 {
            run.inform(format!("Added up {} tables, each rounded on its own.", tables.count));
        }
        without_self.warn(run, "Took only the total from", "row", "with no self time");
        tables.finish(EMPTY, output)
    }
}

fn before_header(line: &str) -> Option<&str> {
    ["Pass", "Self", "Total"].iter().try_fold(line, |rest, word| rest.trim_end().strip_suffix(word))
}

/// Total, self and name. Cranelift leaves Self out when the children exceed the total.
fn row(text: &str) -> Option<(u64, Option<u64>, &str)> {
    let (total, rest) = log::first_word(text);
    let (own, name) = log::first_word(rest);
    let own = log::seconds(own);
    let name = if own.is_some() { name } else { rest }.trim();
    (total.contains(['.', ',']) && !name.is_empty()).then_some((log::seconds(total)?, own, name))
}

fn read_line(
    line: Line<'_>,
    tables: &mut TimingTables<Prefix>,
    without_self: &mut RepeatedWarning,
    output: &mut ReaderOutput<'_>,
) -> Result<bool> {
    if let Some(prefix) = before_header(line.text) {
        tables.begin(line, Prefix::new(prefix));
        return Ok(true);
    }
    let Some(prefix) = tables.layout() else { return Ok(false) };
    if line.text.ends_with("========") {
        tables.end();
    } else if let Some((total, own, name)) = row(prefix.strip(line.text)) {
        tables.passes.add(name, total, own, output)?;
        if own.is_none() {
            without_self.add_line(line);
        }
    } else if !line.text.ends_with("--------") {
        tables.skipped.add_line(line);
    }
    Ok(true)
}
