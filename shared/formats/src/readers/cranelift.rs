//! Cranelift's table of pass times, alone or many times over in a log.
//!
//! ```text
//! ======== ========  ==================================
//!    Total     Self  Pass
//! -------- --------  ----------------------------------
//!    1.084    0.064  Compilation passes
//! ======== ========  ==================================
//! ```

use super::Reader;
use super::log::{self, Prefix};
use crate::error::{Fault, Place, Result};
use crate::import::{Head, PassTable, Tally, Target};
use crate::input::{Input, Line};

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

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let mut tables = Tables::default();
        log::each_line(input, target, &mut |line, target| tables.line(line, target))?;
        tables.finish(target)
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

#[derive(Default)]
struct Tables {
    passes: PassTable,
    count: u64,
    /// The prefix of the open table's lines.
    open: Option<Prefix>,
    header_line: u64,
    skipped: Tally,
    unclosed: Tally,
    without_self: Tally,
}

impl Tables {
    fn line(&mut self, line: Line<'_>, target: &mut Target<'_>) -> Result<bool> {
        if let Some(prefix) = before_header(line.text) {
            self.abandon();
            (self.open, self.header_line) = (Some(Prefix::new(prefix)), line.number);
            self.count += 1;
            return Ok(true);
        }
        let Some(prefix) = &self.open else { return Ok(false) };
        if line.text.ends_with("========") {
            self.open = None;
        } else if let Some((total, own, name)) = row(prefix.strip(line.text)) {
            self.passes.add(name, total, own, target)?;
            if own.is_none() {
                self.without_self.add_line(line);
            }
        } else if !line.text.ends_with("--------") {
            self.skipped.add_line(line);
        }
        Ok(true)
    }

    fn abandon(&mut self) {
        if self.open.take().is_some() {
            self.unclosed.add(|| format!("line {}", self.header_line));
        }
    }

    fn finish(mut self, target: &mut Target<'_>) -> Result<()> {
        self.abandon();
        self.skipped.refuse_if(self.passes.is_empty(), "no line of its table is a row of times")?;
        if self.passes.is_empty() {
            let why = "its table is empty. Cranelift 0.130 and 0.131 always print an empty table, \
                       which 0.132 fixed; so does a thread that compiled nothing";
            return Err(Fault::no_data(why).at(Place::Line(self.header_line)));
        }
        let run = &mut target.run;
        run.inform("Passes are weighed by wall time, rounded to milliseconds. The table has no nesting or call counts.");
        if self.count > 1 {
            run.inform(format!("Added up {} tables, each rounded on its own.", self.count));
        }
        self.skipped.warn(run, "Skipped", "line", "of other text inside a table");
        self.unclosed.warn(run, "Read", "table", "with no closing rule, and so perhaps cut short");
        self.without_self.warn(run, "Took only the total from", "row", "with no self time");
        self.passes.store(target);
        Ok(())
    }
}
