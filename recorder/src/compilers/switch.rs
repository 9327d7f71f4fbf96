//! The folder and the environment variables that make a job's compilers write their timings.

use std::env;
use std::ffi::OsString;
use std::io;

use super::folder::{Folder, WRAPPER_VARIABLE};
use crate::preload::Hook;

/// With these, clang's driver runs the compiler proper as a process of its own, where the hook finds
/// it. A flag for that would be stored by `-frecord-command-line`, and change the output.
const SEPARATE_CLANG: [(&str, &str); 2] =
    [("CC_PRINT_PROC_STAT", "1"), ("CC_PRINT_PROC_STAT_FILE", "/dev/null")];

pub(crate) struct Switch {
    pub(crate) folder: Folder,
    /// What the command gets, in place of any variables of the same names.
    pub(crate) variables: Vec<(OsString, OsString)>,
    pub(crate) hook: Hook,
}

impl Switch {
    pub(crate) fn new() -> io::Result<Self> {
        let hook =
            Hook::install("perfolio-passes-", &|path| Ok(Folder::create(path)?.hook("catch")))?;
        let folder = Folder::at(hook.folder());
        let mut variables = vec![(WRAPPER_VARIABLE.into(), folder.wrapper().into())];
        if env::var_os(SEPARATE_CLANG[0].0).is_none() {
            variables.extend(SEPARATE_CLANG.map(|(name, value)| (name.into(), value.into())));
        }
        Ok(Self { folder, variables, hook })
    }
}
