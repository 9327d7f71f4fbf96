//! What an executor calls.

use std::path::Path;
use std::{fmt, io};

use perfolio_bundle::Effort;

use crate::assemble;
use crate::costs::Costs;
use crate::error::Error;
use crate::program::Program;
use crate::tracker::Tracker;

/// Profiles one execution of an RV32 or RV64 guest, by `N` costs at once.
///
/// Its memory depends on how many different stacks the guest has, not on how long it runs.
pub struct Profiler<const N: usize> {
    tracker: Tracker,
    costs: Costs<N>,
    warnings: Vec<String>,
}

impl<const N: usize> Profiler<N> {
    /// Takes the guest's ELF file, and the names of the costs.
    ///
    /// `path` names the guest in the bundle and in errors, and separate debug files are looked for
    /// beside it. It need not exist. Each cost becomes a profile, with its name as the unit. The first
    /// is shown first, and weighs the histograms of ops.
    pub fn new(path: impl AsRef<Path>, elf: &[u8], costs: [&str; N]) -> Result<Self, Error> {
        let costs = Costs::new(costs).ok_or(Error::CostNames)?;
        let tracker = Tracker::new(Program::new(path.as_ref(), elf)?);
        Ok(Self { tracker, costs, warnings: Vec::new() })
    }

    /// Charges costs to the instruction at `pc`, an address as the ELF file states it.
    ///
    /// Call it for every instruction that runs, in order, also for one that costs nothing: calls and
    /// returns are found from the instructions at these addresses.
    #[inline]
    pub fn step(&mut self, pc: u64, costs: [u64; N]) {
        let place = self.tracker.step(pc);
        self.costs.add_step(place, costs);
    }

    /// Charges further costs to an op of this name, under the instruction of the last step.
    ///
    /// Use it for a precompile, a system call or paging. The op is a row of the histograms, and a leaf
    /// of the flamegraph. Leave these costs out of the step's own.
    pub fn precompile(&mut self, name: &str, costs: [u64; N]) {
        self.costs.add_precompile(self.tracker.current, name, costs);
    }

    /// Adds a warning that is shown with the profile, such as why the guest stopped early.
    pub fn warn(&mut self, text: impl Into<String>) {
        self.warnings.push(text.into());
    }

    /// Writes what has run so far as a bundle, whole or not at all. Profiling can go on afterwards.
    ///
    /// The bundle holds the text of those source files that ran and are found on this machine.
    pub fn write_bundle(&mut self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        assemble::bundle(&mut self.tracker, &self.costs, &self.warnings)
            .and_then(|bundle| bundle.to_bytes(Effort::Quick).map_err(io::Error::other))
            .and_then(|bytes| perfolio_file::write(path, &bytes))
            .map_err(|cause| Error::Write { path: path.into(), cause })
    }
}

impl<const N: usize> fmt::Debug for Profiler<N> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .debug_struct("Profiler")
            .field("guest", &self.tracker.program.path)
            .field("costs", &self.costs.names)
            .finish_non_exhaustive()
    }
}
