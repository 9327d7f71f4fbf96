//! Finding the profiles of memory, and the processes that have most of it.

use perfolio_bundle::{MemoryProfile, ProcessMemory, Run};

use crate::selection::RunFilter;
use crate::{Selection, Session};

impl Session {
    /// The position of a profile of memory.
    pub(crate) fn memory_profile(&self, sort: MemoryProfile) -> Option<usize> {
        let is_it = |at: &usize| self.parts(*at).next().is_some_and(|(_, part)| sort.is(part));
        (0..self.profiles().len()).find(is_it)
    }

    /// The memory of each selected process, with its run and that run's position.
    pub(crate) fn process_memory(
        &self,
        selection: &Selection,
    ) -> Vec<(usize, &Run, &ProcessMemory)> {
        let selection = Selection { thread: None, ..selection.clone() };
        let mut selected = Vec::new();
        for (index, run) in self.runs(&selection).filter(|(_, run)| !run.memory.is_empty()) {
            let filter = RunFilter::new(run, &selection);
            let processes = run.memory.iter().filter(|it| filter.has_thread(Some(it.thread)));
            selected.extend(processes.map(|process| (index, run, process)));
        }
        selected
    }
}
