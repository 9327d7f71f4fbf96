//! What compilers' timing tables have in common: a header, rows of passes, and a line that ends them.

use crate::error::{Fault, Place, Result};
use crate::import::{PassTable, Tally, Target};
use crate::input::Line;

/// The tables of one file. `Layout` is what a header says about its rows.
pub(super) struct Tables<Layout> {
    pub(super) passes: PassTable,
    /// Lines inside a table that are no rows.
    pub(super) skipped: Tally,
    pub(super) count: u64,
    open: Option<Layout>,
    header_line: u64,
    unclosed: Tally,
}

impl<Layout> Default for Tables<Layout> {
    fn default() -> Self {
        Self {
            passes: PassTable::default(),
            skipped: Tally::default(),
            count: 0,
            open: None,
            header_line: 0,
            unclosed: Tally::default(),
        }
    }
}

impl<Layout> Tables<Layout> {
    pub(super) fn begin(&mut self, header: Line<'_>, layout: Layout) {
        self.abandon();
        (self.open, self.header_line) = (Some(layout), header.number);
        self.count += 1;
    }

    /// That of the table being read.
    pub(super) fn layout(&self) -> Option<&Layout> {
        self.open.as_ref()
    }

    pub(super) fn end(&mut self) {
        self.open = None;
    }

    /// Ends a table, if one is open, that lacks its last line.
    pub(super) fn abandon(&mut self) {
        if self.open.take().is_some() {
            self.unclosed.add(|| format!("line {}", self.header_line));
        }
    }

    /// Stores the passes, or fails with `if_empty`.
    pub(super) fn finish(mut self, if_empty: &str, target: &mut Target<'_>) -> Result<()> {
        self.abandon();
        self.skipped.refuse_if(self.passes.is_empty(), "no line of its table is a row of times")?;
        if self.passes.is_empty() {
            return Err(Fault::no_data(if_empty).at(Place::Line(self.header_line)));
        }
        self.skipped.warn(&mut target.run, "Skipped", "line", "of other text inside a table");
        self.unclosed.warn(
            &mut target.run,
            "Read",
            "table",
            "with no last line, and so perhaps cut short",
        );
        self.passes.store(target);
        Ok(())
    }
}
