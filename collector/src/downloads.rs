//! Telling that a command waits for a debuginfod server.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use perfolio_analysis::units;
use perfolio_formats::tables::printable;
use perfolio_recorder::Download;

use crate::output::tell;
use crate::progress::CLEAR_LINE;

/// A terminal gets a line that is redrawn, and a log one line for each binary.
#[derive(Default)]
pub(crate) struct Downloads {
    shown: Mutex<Option<PathBuf>>,
}

impl Downloads {
    pub(crate) fn show(&self, download: &Download) {
        let mut shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner);
        let is_new = shown.replace(download.binary.clone()).as_ref() != Some(&download.binary);
        let path = download.binary.to_string_lossy();
        let line = format!("Asking debuginfod for {}", printable(units::file_name(&path)));
        if io::stderr().is_terminal() {
            let bytes = units::bytes(download.bytes);
            let of = download.size.map(|size| format!(" of {}", units::bytes(size)));
            let _ = write!(io::stderr(), "{CLEAR_LINE}{line}: {bytes}{}", of.unwrap_or_default());
        } else if is_new {
            tell(format_args!("{line}..."));
        }
    }

    /// Takes the line off the terminal.
    pub(crate) fn clear(&self) {
        let shown = self.shown.lock().unwrap_or_else(PoisonError::into_inner).take();
        if shown.is_some() && io::stderr().is_terminal() {
            let _ = write!(io::stderr(), "{CLEAR_LINE}");
        }
    }
}
