//! Where the bytes of a binary come from: a file, or memory.
//!
//! Files are read and not mapped: a file that is truncated under a mapping kills its reader.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// The bytes of a binary.
pub trait Contents: Send + Sync {
    /// How many bytes there are.
    fn size(&self) -> u64;
    /// Fills `buffer` with the bytes from `offset` on.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    /// Whether the bytes are still those that were there at first.
    fn is_unchanged(&self) -> bool;
}

impl Contents for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }

    fn is_unchanged(&self) -> bool {
        true
    }
}

/// An open file, which somebody may overwrite at any time.
pub struct FileContents {
    file: File,
    stamp: Stamp,
}

/// What a write to a file changes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    size: u64,
    /// Seconds and nanoseconds.
    modified: (i64, i64),
}

impl Stamp {
    fn of(file: &File) -> io::Result<Self> {
        let found = file.metadata()?;
        Ok(Self { size: found.len(), modified: (found.mtime(), found.mtime_nsec()) })
    }
}

impl FileContents {
    /// The file as it is now.
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { stamp: Stamp::of(&file)?, file })
    }
}

impl Contents for FileContents {
    fn size(&self) -> u64 {
        self.stamp.size
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_exact_at(buffer, offset)
    }

    fn is_unchanged(&self) -> bool {
        Stamp::of(&self.file).is_ok_and(|now| now == self.stamp)
    }
}

/// Opens a path that a recorded program chose. It may be a pipe or a device, which are refused.
pub fn open_regular(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}
