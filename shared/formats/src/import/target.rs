//! Where a reader puts what it reads.

use perfolio_bundle::{Builder, FrameId, FrameKind, Invalid, MAX_NAME_BYTES, Run, StrId};

use crate::error::{Result, quote};
use crate::input::Line;

pub(crate) struct Target<'a> {
    pub(crate) builder: &'a mut Builder,
    pub(crate) run: Run,
}

impl Target<'_> {
    /// Interns a name, unless it is past the limit.
    pub(crate) fn string(&mut self, text: &str) -> Result<StrId> {
        if text.len() > MAX_NAME_BYTES {
            return Err(Invalid::NameTooLong(text.len()).into());
        }
        Ok(self.builder.string(text))
    }

    pub(crate) fn frame(&mut self, name: &str, kind: FrameKind) -> Result<FrameId> {
        let name = self.string(name)?;
        Ok(self.builder.frame(perfolio_bundle::Frame::new(name, kind)))
    }
}

/// Counts one kind of repair, so that a million of them make one warning.
#[derive(Default)]
pub(crate) struct Tally {
    count: u64,
    first: String,
}

impl Tally {
    pub(crate) fn add(&mut self, describe: impl FnOnce() -> String) {
        if self.count == 0 {
            self.first = describe();
        }
        self.count += 1;
    }

    pub(crate) fn add_line(&mut self, line: Line<'_>) {
        self.add(|| format!("line {}, {}", line.number, quote(line.text)));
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
