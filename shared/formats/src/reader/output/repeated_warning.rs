//! Counting what was skipped or repaired.

use perfolio_bundle::Run;

use crate::error::{Fault, Result, quote};
use crate::input::Line;

/// A warning about something that may happen on every line, such as a line being skipped. It counts
/// the cases and describes the first, so that a million of them make one warning.
#[derive(Default)]
pub(crate) struct RepeatedWarning {
    count: u64,
    first: String,
}

impl RepeatedWarning {
    /// Counts a case. `describe` is called only for the first.
    pub(crate) fn add(&mut self, describe: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first = describe();
        }
        self.count += 1;
    }

    /// Counts a case that is described by its line.
    pub(crate) fn add_line(&mut self, line: Line<'_>) {
        self.add(|| format!("line {}, {}", line.number, quote(line.text)));
    }

    /// Fails with `why` if `nothing_read` and there were cases: a file of which everything was
    /// skipped is an error, not a warning.
    pub(crate) fn refuse_if(&self, nothing_read: bool, why: &str) -> Result<()> {
        if nothing_read && self.count > 0 {
            return Err(Fault::malformed(format!("{why} (first: {})", self.first)));
        }
        Ok(())
    }

    /// Adds the warning to the run if there were cases, as in "Skipped 2 lines with no count
    /// (first: line 7, ...)."
    pub(crate) fn warn(&self, run: &mut Run, verb: &str, noun: &str, why: &str) {
        let Self { count, first } = self;
        match count {
            0 => {}
            1 => run.warn(format!("{verb} 1 {noun} {why} ({first}).")),
            _ => run.warn(format!("{verb} {count} {noun}s {why} (first: {first}).")),
        }
    }
}
