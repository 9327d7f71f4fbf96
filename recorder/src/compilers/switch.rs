//! The folder and the environment variables that make a job's compilers write their timings.

use std::env;
use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

use super::folder::{Folder, WRAPPER_VARIABLE, preload_list};

/// With these, clang's driver runs the compiler proper as a process of its own, where the hook finds
/// it. A flag for that would be stored by `-frecord-command-line`, and change the output.
const SEPARATE_CLANG: [(&str, &str); 2] =
    [("CC_PRINT_PROC_STAT", "1"), ("CC_PRINT_PROC_STAT_FILE", "/dev/null")];

pub(crate) struct Switch {
    pub(crate) folder: Folder,
    /// What the command gets, in place of any variables of the same names.
    pub(crate) variables: Vec<(OsString, OsString)>,
    /// Deletes the folder when it is dropped.
    _temporary: TempDir,
}

impl Switch {
    /// Takes the first of the usual temporary folders from which a library can be loaded.
    pub(crate) fn new() -> io::Result<Self> {
        Self::inside(&env::temp_dir()).or_else(|error| {
            let mut others = ["/tmp", "/var/tmp", "/dev/shm"].into_iter();
            others.find_map(|parent| Self::inside(Path::new(parent)).ok()).ok_or(error)
        })
    }

    fn inside(parent: &Path) -> io::Result<Self> {
        let parent = parent.canonicalize()?;
        if parent.to_string_lossy().contains([' ', ':', '$']) {
            return Err(io::Error::other("the loader cannot take the temporary folder's path"));
        }
        let temporary = TempDir::with_prefix_in("perfolio-passes-", parent)?;
        let folder = Folder::create(temporary.path())?;
        let hook = folder.hook("catch");
        check_loading(&hook)?;
        // The hook says this too, but a program's own defaults replace the hook's.
        let mut sanitizer = OsString::from("verify_asan_link_order=0");
        sanitizer.extend(
            env::var_os("ASAN_OPTIONS").into_iter().flat_map(|theirs| [":".into(), theirs]),
        );
        let mut variables = vec![
            ("LD_PRELOAD".into(), preload_list(&hook)),
            ("ASAN_OPTIONS".into(), sanitizer),
            (WRAPPER_VARIABLE.into(), folder.wrapper().into()),
        ];
        if env::var_os(SEPARATE_CLANG[0].0).is_none() {
            variables.extend(SEPARATE_CLANG.map(|(name, value)| (name.into(), value.into())));
        }
        Ok(Self { folder, variables, _temporary: temporary })
    }
}

/// A loader that cannot load the hook would complain in every program of the job.
fn check_loading(hook: &Path) -> io::Result<()> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", ":"]).env_clear().env("LD_PRELOAD", hook).stdin(Stdio::null());
    match String::from_utf8_lossy(&shell.output()?.stderr).lines().next() {
        Some(complaint) => Err(io::Error::other(complaint.to_owned())),
        None => Ok(()),
    }
}
