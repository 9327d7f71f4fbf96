//! The bundle: checked runs over shared tables.

use crate::{Invalid, Run, SourceFile, Tables, validate};

/// Runs whose indices and sums have all been checked.
///
/// The weights of one profile name, all pass times and all op counts each fit a `u64` when added
/// over every run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle {
    tables: Tables,
    runs: Vec<Run>,
    sources: Vec<SourceFile>,
}

impl Bundle {
    /// Checks the parts, in time linear in their size.
    pub fn new(tables: Tables, runs: Vec<Run>, sources: Vec<SourceFile>) -> Result<Self, Invalid> {
        validate::all(&tables, &runs, &sources)?;
        Ok(Self { tables, runs, sources })
    }

    /// Gives the parts back, to be changed and checked again by [`Bundle::new`].
    pub fn into_parts(self) -> (Tables, Vec<Run>, Vec<SourceFile>) {
        (self.tables, self.runs, self.sources)
    }

    /// The strings, frames and stacks.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// The runs.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The embedded source files.
    pub fn sources(&self) -> &[SourceFile] {
        &self.sources
    }
}
