//! What can go wrong.

use std::io;
use std::path::PathBuf;

/// Why a guest cannot be profiled, or its bundle cannot be written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file is not a linked RISC-V program, or is damaged.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    Guest {
        /// The guest's file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// There is no cost, or a name is empty or given twice.
    #[error("there must be at least one cost, and each needs a name of its own")]
    CostNames,
    /// The bundle cannot be written, or would be past a limit of the format.
    #[error("cannot write {}: {cause}", path.display())]
    #[non_exhaustive]
    Write {
        /// The bundle's file.
        path: PathBuf,
        /// Why not.
        cause: io::Error,
    },
}
