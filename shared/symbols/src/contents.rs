//! Where the bytes of a binary come from: a file, or memory.
//!
//! Files are read and not mapped: a file that is truncated under a mapping kills its reader.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt};
use std::path::Path;

/// The bytes of a binary.
pub trait Contents: Send + Sync {
    /// How many bytes there are.
    fn size(&self) -> u64;
    /// Fills `buffer` with the bytes from `offset` on.
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
    /// Whether the bytes that were there at first can still be read.
    fn is_available(&self) -> bool;
}

impl Contents for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let rest = usize::try_from(offset).ok().and_then(|offset| self.get(offset..));
        io::Read::read_exact(&mut rest.unwrap_or_default(), buffer)
    }

    fn is_available(&self) -> bool {
        true
    }
}

/// An open file, which somebody may overwrite at any time.
pub struct FileContents {
    file: File,
    stamp: Stamp,
}

/// Tells one version of one file from all others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    device: u64,
    inode: u64,
    size: u64,
    /// Seconds and nanoseconds.
    modified: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        let modified = (file.mtime(), file.mtime_nsec());
        Self { device: file.dev(), inode: file.ino(), size: file.len(), modified }
    }

    /// The file's length in bytes.
    pub fn size(self) -> u64 {
        self.size
    }

    /// Whether a path leads to this version of the file.
    pub fn is_at(self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|found| Self::of(&found) == self)
    }
}

impl FileContents {
    /// The file as it is now.
    pub fn new(file: File) -> io::Result<Self> {
        Ok(Self { stamp: Stamp::of(&file.metadata()?), file })
    }

    /// The version that is read.
    pub fn stamp(&self) -> Stamp {
        self.stamp
    }
}

impl Contents for FileContents {
    fn size(&self) -> u64 {
        self.stamp.size
    }

    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.file.read_exact_at(buffer, offset)?;
        if self.is_available() { Ok(()) } else { Err(io::Error::other("it was overwritten")) }
    }

    fn is_available(&self) -> bool {
        self.file.metadata().is_ok_and(|now| Stamp::of(&now) == self.stamp)
    }
}

/// Opens a path that a recorded program chose. It may be a pipe or a device, which are refused.
pub fn open_regular(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}
