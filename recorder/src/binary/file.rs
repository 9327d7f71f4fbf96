//! A program or library that some recorded process has mapped.

use std::sync::{Arc, OnceLock};

use perfolio_symbols::{Elf, Location, UnwindTables};

/// Counts the binaries of a recording, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BinaryId(pub(crate) u32);

pub(crate) struct Binary {
    pub(crate) id: BinaryId,
    /// Where the first process that mapped it saw it.
    pub(crate) location: Location,
    /// The file, or why it cannot be read.
    pub(crate) elf: Result<Elf, String>,
    // The first thread that needs these reads them for all.
    unwind_tables: OnceLock<Arc<UnwindTables>>,
    separate_tables: OnceLock<UnwindTables>,
}

impl Binary {
    pub(super) fn new(id: BinaryId, location: Location, elf: Result<Elf, String>) -> Self {
        Self { id, location, elf, unwind_tables: OnceLock::new(), separate_tables: OnceLock::new() }
    }

    pub(crate) fn unwind_tables(&self) -> &Arc<UnwindTables> {
        let read = || Arc::new(self.elf.as_ref().map(UnwindTables::of).unwrap_or_default());
        self.unwind_tables.get_or_init(read)
    }

    /// The unwind tables that were stripped from it, and are in its debug file.
    pub(crate) fn separate_tables(&self) -> &UnwindTables {
        self.separate_tables.get_or_init(|| {
            let debug_file = self.elf.as_ref().ok().and_then(|elf| self.location.debug_file(elf));
            debug_file.as_ref().map(UnwindTables::of).unwrap_or_default()
        })
    }
}

/// Whether the recorded processes are running, so that `/proc` can be asked about them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Live,
    Imported,
}
