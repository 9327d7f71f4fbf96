//! Counting what was skipped or repaired.

use perfolio_bundle::Run;

use crate::error::{Fault, Result, quote};
use crate::input::Line;

/// Counts one kind of repair, so that a million of them make one warning.
#[derive(Default)]
pub(crate) struct RepeatedWarning {
    count: u64,
    first: String,
}

impl RepeatedWarning {
    pub(crate) fn add(&mut self, describe: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first = describe();
        }
        self.count += 1;
    }

    pub(crate) fn add_line(&mut self, line: Line<'_>) {
        self.add(|| format!("line {}, {}", line.number, quote(line.text)));
    }

    /// Makes an error of what was skipped, when nothing else was read.
    pub(crate) fn refuse_if(&self, nothing_read: bool, why: &str) -> Result<()> {
        if nothing_read && self.count > 0 {
            return Err(Fault::malformed(format!("{why} (first: {})", self.first)));
        }
        Ok(())
    }

    /// Warns as in "Skipped 2 lines with no count (first: line 7, ...)."
    pub(crate) fn warn(&self, run: &mut Run, verb: &str, noun: &str, why: &str) {
        let Self { count, first } = self;
        match count {
            0 => {}
            1 => run.warn(format!("{verb} 1 {noun} {why} ({first}).")),
            _ => run.warn(format!("{verb} {count} {noun}s {why} (first: {first}).")),
        }
    }
}
