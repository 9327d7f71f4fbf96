//! The private directory that holds the shared file and the socket.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use crate::mapping;

const PREFIX: &str = "perfolio-collector-";
/// Containers often have only 64 MiB of shared memory.
const ROOMY_BYTES: u64 = 512 << 20;
/// Leaves room for the rest of a socket's path, which may have 107 bytes.
const LONGEST_PARENT: usize = 70;
/// A directory younger than this may not be locked yet.
const SETTLED: Duration = Duration::from_secs(60);

/// Removed when dropped, and locked so that a later collector can tell when that did not happen.
pub(crate) struct Directory {
    path: TempDir,
    _lock: File,
}

impl Directory {
    pub(crate) fn create() -> io::Result<Self> {
        let memory = PathBuf::from("/dev/shm");
        let roomy = mapping::free_bytes(&memory).is_some_and(|free| free >= ROOMY_BYTES);
        let temporary = std::path::absolute(std::env::temp_dir()).ok();
        let temporary = temporary.filter(|path| path.as_os_str().len() <= LONGEST_PARENT);
        let parents = [roomy.then(|| memory.clone()), temporary, Some("/tmp".into())];
        let created = parents.iter().flatten().find_map(|parent| Self::create_in(parent).ok());
        created.map_or_else(|| Self::create_in(&memory), Ok)
    }

    fn create_in(parent: &Path) -> io::Result<Self> {
        remove_abandoned(parent);
        let private = Permissions::from_mode(0o700);
        let path =
            tempfile::Builder::new().prefix(PREFIX).permissions(private).tempdir_in(parent)?;
        let lock = File::open(path.path())?;
        lock.lock()?;
        Ok(Self { path, _lock: lock })
    }

    pub(crate) fn path(&self) -> &Path {
        self.path.path()
    }
}

/// Frees what killed collectors left behind.
fn remove_abandoned(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let ours = entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX));
        let settled = || {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_dir)?;
            Some(metadata.modified().ok()?.elapsed().ok()? > SETTLED)
        };
        let unlocked = || File::open(entry.path()).is_ok_and(|lock| lock.try_lock().is_ok());
        if ours && settled() == Some(true) && unlocked() {
            // Another user's directory stays, which is as it should be.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}
