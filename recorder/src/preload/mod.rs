//! *Hooks*: the small C libraries that the loader puts into every program of a job.

use std::env;
use std::ffi::OsString;
use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

/// A hook in a temporary folder, which is deleted when this is dropped.
pub(crate) struct Hook {
    folder: TempDir,
    library: PathBuf,
}

/// Fills an empty folder, and gives the path of the library.
type Fill<'a> = &'a dyn Fn(&Path) -> io::Result<PathBuf>;

impl Hook {
    /// Takes the first of the usual temporary folders from which a library can be loaded.
    pub(crate) fn install(prefix: &str, fill: Fill) -> io::Result<Self> {
        Self::inside(&env::temp_dir(), prefix, fill).or_else(|error| {
            let mut others = ["/tmp", "/var/tmp", "/dev/shm"].into_iter();
            others.find_map(|other| Self::inside(Path::new(other), prefix, fill).ok()).ok_or(error)
        })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn inside(parent: &Path, prefix: &str, fill: Fill) -> io::Result<Self> {
        let parent = parent.canonicalize()?;
        if parent.to_string_lossy().contains([' ', ':', '$']) {
            return Err(io::Error::other("the loader cannot take the temporary folder's path"));
        }
        let folder = TempDir::with_prefix_in(prefix, parent)?;
        let library = fill(folder.path())?;
        // A program that runs as another user would complain if it could not read the library.
        std::fs::set_permissions(&library, Permissions::from_mode(0o644))?;
        std::fs::set_permissions(&folder, Permissions::from_mode(0o711))?;
        check_loading(&library)?;
        Ok(Self { folder, library })
    }
}

/// The variables that load one hook before the user's own libraries, and one after them.
pub(crate) fn variables(first: Option<&Hook>, last: Option<&Hook>) -> Vec<(OsString, OsString)> {
    if first.is_none() && last.is_none() {
        return Vec::new();
    }
    let [first, last] = [first, last].map(|hook| hook.map(|hook| hook.library.as_path()));
    // A program with GCC's address sanitizer refuses to start after a preloaded library without this.
    let sanitizer = [Some("verify_asan_link_order=0".into()), env::var_os("ASAN_OPTIONS")];
    vec![("LD_PRELOAD".into(), list(first, last)), ("ASAN_OPTIONS".into(), joined(sanitizer))]
}

/// This process's `LD_PRELOAD`, between two more libraries.
pub(crate) fn list(first: Option<&Path>, last: Option<&Path>) -> OsString {
    joined([first.map(Into::into), env::var_os("LD_PRELOAD"), last.map(Into::into)])
}

fn joined(parts: impl IntoIterator<Item = Option<OsString>>) -> OsString {
    let parts: Vec<_> = parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
    parts.join(":".as_ref())
}

/// A loader that cannot load the hook would complain in every program of the job.
fn check_loading(library: &Path) -> io::Result<()> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", ":"]).env_clear().env("LD_PRELOAD", library).stdin(Stdio::null());
    match String::from_utf8_lossy(&shell.output()?.stderr).lines().next() {
        Some(complaint) => Err(io::Error::other(complaint.to_owned())),
        None => Ok(()),
    }
}
