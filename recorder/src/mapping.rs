//! Executable memory, as the kernel describes it.

use std::ffi::OsStr;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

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
    Inode(Inode),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Inode {
    pub(crate) number: u64,
    /// Tells files apart that had the same number one after the other. 0 if it is not known.
    pub(crate) generation: u32,
    /// When the recording ended, if it has. A file that was written later is not what ran.
    pub(crate) recorded: Option<SystemTime>,
}

impl Mapping {
    /// Its path, without the word that the kernel adds to that of a deleted file.
    pub(crate) fn file(&self) -> &Path {
        let path = self.path.as_os_str().as_bytes();
        Path::new(OsStr::from_bytes(path.strip_suffix(b" (deleted)").unwrap_or(path)))
    }

    pub(crate) fn is_deleted(&self) -> bool {
        self.file().as_os_str() != self.path.as_os_str()
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start < other.addresses.end && other.addresses.start < self.addresses.end
    }
}

impl Identity {
    pub(crate) fn inode(number: u64, generation: u32) -> Self {
        Self::Inode(Inode { number, generation, recorded: None })
    }
}
