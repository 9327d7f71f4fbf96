//! Reading by lines, whatever ends them.

use std::ops::Range;

use perfolio_bundle::{Invalid, MAX_STACK_DEPTH};

use super::Input;
use crate::error::{Cause, Fault, Place, Result};

/// Room for the deepest stack that is allowed, with long names.
pub(crate) const MAX_LINE_BYTES: usize = 64 << 20;

/// One line, without its ending.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub(crate) number: u64,
    pub(crate) text: &'a str,
}

/// What an [`Input`] remembers from one line to the next.
#[derive(Default)]
pub(super) struct LineState {
    /// How many lines have been consumed.
    read: u64,
    first_not_utf8: Option<u64>,
    /// The text of the last line that was not UTF-8.
    repaired: String,
}

impl Input<'_> {
    /// Calls `visit` with each remaining line. An error of `visit` gets that line as its place.
    pub(crate) fn each_line(
        &mut self,
        visit: &mut dyn FnMut(Line<'_>) -> Result<()>,
    ) -> Result<()> {
        while let Some(range) = self.next_line()? {
            let (bytes, number) = (&self.buffer.bytes[range], self.lines.read);
            let text = match str::from_utf8(bytes) {
                Ok(text) => text,
                Err(_) => self.lines.repair(bytes),
            };
            // Files joined with `cat` have a byte-order mark at the start of each part.
            let text = text.strip_prefix('\u{feff}').unwrap_or(text);
            visit(Line { number, text }).map_err(|fault| fault.at(Place::Line(number)))?;
        }
        Ok(())
    }

    /// Passes over whole lines until at least `length` bytes are gone.
    pub(crate) fn skip_lines(&mut self, length: usize) -> Result<()> {
        let mut skipped = 0;
        while skipped < length
            && let Some(range) = self.next_line()?
        {
            skipped += self.buffer.start - range.start;
        }
        Ok(())
    }

    /// At least `length` bytes where the file has them, up to the end of a line.
    pub(crate) fn peek_lines(&mut self, length: usize) -> Result<&[u8]> {
        let from = self.peek(length)?.len();
        let end = self.line_end(from)?;
        Ok(self.peek(end)?)
    }

    /// How many lines have been consumed.
    pub(crate) fn lines_read(&self) -> u64 {
        self.lines.read
    }

    /// The first line that was not UTF-8, and so was read as Latin-1.
    pub(crate) fn first_repaired_line(&self) -> Option<u64> {
        self.lines.first_not_utf8
    }

    fn next_line(&mut self) -> Result<Option<Range<usize>>> {
        let length = self.line_end(0)?;
        let ending = match &self.peek(length + 2)?[length..] {
            [] if length == 0 => return Ok(None),
            [] => 0,
            b"\r\n" => 2,
            _ => 1,
        };
        let line = self.buffer.start..self.buffer.start + length;
        self.buffer.start = line.end + ending;
        self.lines.read += 1;
        Ok(Some(line))
    }

    /// The offset among the unread bytes of the first line ending at or after `from`.
    fn line_end(&mut self, from: usize) -> Result<usize> {
        let mut searched = from;
        loop {
            let unread = self.buffer.unread();
            if let Some(found) = memchr::memchr2(b'\n', b'\r', &unread[searched..]) {
                return Ok(searched + found);
            }
            searched = unread.len();
            if searched - from > MAX_LINE_BYTES {
                let before = memchr::memchr_iter(b'\n', &unread[..from]).count() as u64;
                return Err(overlong(unread).at(Place::Line(self.lines.read + before + 1)));
            }
            if !self.buffer.refill()? {
                return Ok(searched);
            }
        }
    }
}

fn overlong(line: &[u8]) -> Fault {
    if memchr::memchr_iter(b';', line).count() >= MAX_STACK_DEPTH {
        return Invalid::StackTooDeep.into();
    }
    Cause::Limit("the line is past the limit of 64 MiB, and a name's limit is 1 MiB".into()).into()
}

impl LineState {
    /// Reads the bytes that are not UTF-8 as Latin-1.
    fn repair(&mut self, bytes: &[u8]) -> &str {
        self.first_not_utf8.get_or_insert(self.read);
        self.repaired.clear();
        for chunk in bytes.utf8_chunks() {
            self.repaired.push_str(chunk.valid());
            self.repaired.extend(chunk.invalid().iter().copied().map(char::from));
        }
        &self.repaired
    }
}
