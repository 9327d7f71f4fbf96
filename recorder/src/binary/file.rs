//! A program or library that some recorded process has mapped.

use std::sync::OnceLock;

use perfolio_symbols::{Elf, Location};

/// Counts the binaries of a recording, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BinaryId(pub(crate) u32);

pub(crate) struct Binary {
    pub(crate) id: BinaryId,
    /// Where the first process that mapped it saw it.
    pub(crate) location: Location,
    /// The file, or why it cannot be read.
    pub(crate) elf: Result<Elf, String>,
    /// Its unwind tables, if it has any. The first thread that needs them reads them for all.
    pub(crate) unwind_tables: OnceLock<Option<framehop::Module<Vec<u8>>>>,
}

impl Binary {
    pub(super) fn new(id: BinaryId, location: Location, elf: Result<Elf, String>) -> Self {
        Self { id, location, elf, unwind_tables: OnceLock::new() }
    }
}

/// Whether the recorded processes are running, so that `/proc` can be asked about them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Live,
    Imported,
}
