//! Writes a file whole or not at all. This crate's API is not stable.
//!
//! The content goes to a draft beside the file. The draft is synced to the disk and then renamed, so
//! that after a failure or a crash the file holds either all of its old content or all of the new.
//! The file keeps its permissions, and a symbolic link to it stays a link. A device or a pipe is
//! written to directly, since renaming would replace it.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

/// Replaces the content of `path`. An error does not name the path.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Destination::open(path)?.write(|out| out.write_all(bytes))
}

/// What a path leads to, for content that is made later or piece by piece.
#[derive(Debug)]
pub enum Destination {
    /// A device or a pipe.
    Stream(File),
    /// A regular file, which may not exist yet. The path is absolute; if the file exists, it has no
    /// symbolic links.
    Regular(PathBuf),
}

impl Destination {
    /// Refuses a directory. It changes nothing.
    pub fn open(path: &Path) -> io::Result<Self> {
        let directory = |message| io::Error::new(ErrorKind::IsADirectory, message);
        match fs::metadata(path) {
            Ok(found) if found.is_dir() => Err(directory("it is a directory")),
            Ok(found) if found.is_file() => Ok(Self::Regular(fs::canonicalize(path)?)),
            Ok(_) => Ok(Self::Stream(File::options().append(true).open(path)?)),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
            Err(_) if path.to_string_lossy().ends_with('/') => {
                Err(directory("it names a directory"))
            }
            Err(_) => Ok(Self::Regular(std::path::absolute(path)?)),
        }
    }

    /// Fails if the file is read-only or its directory takes no draft. It leaves nothing behind.
    pub fn check_writable(&self) -> io::Result<()> {
        if let Self::Regular(path) = self {
            if path.exists() {
                File::options().append(true).open(path)?;
            }
            draft_beside(path)?;
        }
        Ok(())
    }

    /// Writes what `content` gives. If that fails, a regular file stays as it was.
    pub fn write<E: From<io::Error>>(
        &self,
        content: impl FnOnce(&mut dyn Write) -> Result<(), E>,
    ) -> Result<(), E> {
        let path = match self {
            Self::Stream(file) => return write_buffered(file, content),
            Self::Regular(path) => path,
        };
        let draft = draft_beside(path)?;
        write_buffered(draft.as_file(), content)?;
        if let Ok(old) = fs::metadata(path) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_data()?;
        draft.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    }
}

/// Writes what `content` gives to a stream, in large pieces.
pub fn write_buffered<E: From<io::Error>>(
    stream: impl Write,
    content: impl FnOnce(&mut dyn Write) -> Result<(), E>,
) -> Result<(), E> {
    let mut out = BufWriter::with_capacity(1 << 16, stream);
    content(&mut out)?;
    Ok(out.flush()?)
}

/// A file that is removed when dropped, in the same directory because a rename cannot cross file
/// systems. Unlike a usual temporary file, it has the permissions of any new file.
fn draft_beside(path: &Path) -> io::Result<NamedTempFile> {
    let directory = path.parent().unwrap_or(Path::new("."));
    tempfile::Builder::new().prefix(".perfolio-").make_in(directory, |path| File::create_new(path))
}
