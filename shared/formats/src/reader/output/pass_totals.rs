//! Pass totals for the formats that do not say which pass ran inside which.

use indexmap::IndexMap;
use perfolio_bundle::{FrameKind, Invalid, PassTimes, StackId};

use super::reader_output::ReaderOutput;
use crate::error::Result;

/// The passes of a compiler's timing table. Rows of the same name add up.
#[derive(Default)]
pub(crate) struct PassTotals(IndexMap<StackId, PassTimes>);

impl PassTotals {
    /// Adds a row, and returns the pass's totals so far.
    pub(crate) fn add(
        &mut self,
        name: &str,
        total_ns: u64,
        self_ns: Option<u64>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<&mut PassTimes> {
        let path = output.push_named(StackId::EMPTY, name, FrameKind::Pass)?;
        let pass = self.0.entry(path).or_insert_with(|| PassTimes::new(path, 0));
        let sum = |a: u64, b| a.checked_add(b).ok_or(Invalid::Overflow("pass times"));
        pass.total_ns = sum(pass.total_ns, total_ns)?;
        if let Some(self_ns) = self_ns {
            pass.self_ns = Some(sum(pass.self_ns.unwrap_or(0), self_ns)?);
        }
        Ok(pass)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes them the passes of the run.
    pub(crate) fn store(self, output: &mut ReaderOutput<'_>) {
        output.run.passes = self.0.into_values().collect();
    }
}
