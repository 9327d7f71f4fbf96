//! What compilers' timing tables have in common: a header, rows of passes, and a line that ends them.

use crate::error::{Fault, Place, Result};
use crate::input::Line;
use crate::reader::output::{PassTotals, ReaderOutput, RepeatedWarning};

/// The tables of one file. `Layout` is what a header says about its rows.
pub(crate) struct TimingTables<Layout> {
    pub(crate) passes: PassTotals,
    /// Lines inside a table that are no rows.
    pub(crate) skipped: RepeatedWarning,
    /// How many tables have begun.
    pub(crate) count: u64,
    open: Option<Layout>,
    header_line: u64,
    unclosed: RepeatedWarning,
}

impl<Layout> Default for TimingTables<Layout> {
    fn default() -> Self {
        Self {
            passes: PassTotals::default(),
            skipped: RepeatedWarning::default(),
            count: 0,
            open: None,
            header_line: 0,
            unclosed: RepeatedWarning::default(),
        }
    }
}

impl<Layout> TimingTables<Layout> {
    /// Starts a table at its header line.
    pub(crate) fn begin(&mut self, header: Line<'_>, layout: Layout) {
        self.abandon();
        (self.open, self.header_line) = (Some(layout), header.number);
        self.count += 1;
    }

    /// The layout of the table being read, or `None` between tables.
    pub(crate) fn layout(&self) -> Option<&Layout> {
        self.open.as_ref()
    }

    /// Ends the table at its last line.
    pub(crate) fn end(&mut self) {
        self.open = None;
    }

    /// Ends the open table, if there is one, and warns that its last line is missing.
    pub(crate) fn abandon(&mut self) {
        if self.open.take().is_some() {
            self.unclosed.add(|| format!("line {}", self.header_line));
        }
    }

    /// Stores the passes, or fails with `if_empty`.
    pub(crate) fn finish(mut self, if_empty: &str, output: &mut ReaderOutput<'_>) -> Result<()> {
        self.abandon();
        self.skipped.refuse_if(self.passes.is_empty(), "no line of its table is a row of times")?;
        if self.passes.is_empty() {
            return Err(Fault::no_data(if_empty).at(Place::Line(self.header_line)));
        }
        self.skipped.warn(&mut output.run, "Skipped", "line", "of other text inside a table");
        self.unclosed.warn(
            &mut output.run,
            "Read",
            "table",
            "with no last line, and so perhaps cut short",
        );
        self.passes.store(output);
        Ok(())
    }
}

/// Whether a name from LLVM's new pass manager is that of an analysis, such as
/// `DominatorTreeAnalysis` or `BasicAA`. An analysis runs inside the pass that asks for it.
pub(crate) fn is_llvm_analysis(name: &str) -> bool {
    // The old pass manager, which runs each analysis on its own, has spaces in its names.
    let name = name.split('<').next().unwrap_or(name);
    let endings = ["Analysis", "AA", "AAManager", "Proxy"];
    !name.contains(' ') && endings.iter().any(|ending| name.ends_with(ending))
}
