//! One start of a compiler, and what can be made of it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::preload;

/// Tells `hooks/catch.c` that this program has been through the wrapper.
const WRAPPED_VARIABLE: &str = "PERFOLIO_WRAPPED_COMPILER";
/// Tells a compiler's hook which file its timings go to.
pub(super) const TIMINGS_VARIABLE: &str = "PERFOLIO_TIMINGS";

/// A compiler as the build has started it.
pub(super) struct Call<'a> {
    pub(super) program: &'a Path,
    /// Its name, and then its arguments.
    pub(super) words: &'a [OsString],
}

/// How to get a call's timings.
pub(super) struct Request {
    pub(super) command: Command,
    /// Where they will be if the user's own flags ask for them. That file is read and left alone.
    pub(super) users_file: Option<PathBuf>,
}

/// Why a call is left as it is.
pub(super) enum Refusal {
    /// It only preprocesses or prints a version, so that nobody misses its timings.
    CompilesNothing,
    /// The user is told this reason.
    Cannot(String),
}

impl Refusal {
    pub(super) fn because(reason: &str) -> Self {
        Self::Cannot(reason.into())
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Cannot(error.to_string())
    }
}

impl Call<'_> {
    pub(super) fn arguments(&self) -> &[OsString] {
        self.words.get(1..).unwrap_or_default()
    }

    pub(super) fn as_given(&self) -> Command {
        let mut command = self.without_arguments();
        command.args(self.arguments());
        command
    }

    /// The same compiler, to be asked what it supports. It gets none of the build's input or output.
    pub(super) fn probe(&self, folder: &Path) -> Command {
        let mut command = self.without_arguments();
        command
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn without_arguments(&self) -> Command {
        let mut command = Command::new(self.program);
        if let Some(name) = self.words.first() {
            command.arg0(name);
        }
        command.env(WRAPPED_VARIABLE, self.program);
        command
    }
}

/// Loads a hook into a command.
pub(super) fn preload(command: &mut Command, hook: &Path) {
    command.env("LD_PRELOAD", preload::list(None, Some(hook)));
}

/// The rest of a word that starts with `prefix`.
pub(super) fn after<'a>(word: &'a OsStr, prefix: &str) -> Option<&'a OsStr> {
    word.as_bytes().strip_prefix(prefix.as_bytes()).map(OsStr::from_bytes)
}

/// `flag` followed at once by `path`, as one word.
pub(super) fn joined(flag: &str, path: &Path) -> OsString {
    let mut word = OsString::from(flag);
    word.push(path);
    word
}
