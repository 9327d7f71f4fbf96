//! Executable memory, as the kernel describes it.

use std::ops::Range;
use std::path::PathBuf;

/// A range of a process's memory that holds code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Mapping {
    pub(crate) addresses: Range<u64>,
    pub(crate) file_offset: u64,
    /// A file, or a name such as `[vdso]` or `//anon`.
    pub(crate) path: PathBuf,
    pub(crate) identity: Identity,
}

/// What tells a mapped file from another of the same path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    BuildId(Vec<u8>),
    Inode(u64),
    Unknown,
}
