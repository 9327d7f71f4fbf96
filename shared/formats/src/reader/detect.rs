//! Telling a file's format from its content. No reader runs until one has been chosen.

use perfolio_bundle::MAGIC;

use super::Reader;
use super::head::Head;
use crate::error::{Cause, Fault, Result, quote};
use crate::input::{Input, MAX_LINE_BYTES};

/// How many bytes the readers are shown at a time.
const WINDOW: usize = 64 << 10;

/// The formats to choose from, and what to say about a file that is in none of them.
pub(crate) struct Catalogue {
    /// The first of these to recognise a file reads it.
    pub(crate) readers: &'static [&'static dyn Reader],
    /// Given a file's first bytes, says why no reader should be asked, as for a zip archive.
    pub(crate) refusal: fn(&[u8]) -> Option<Cause>,
    /// What a binary file that no reader recognises is told.
    pub(crate) unknown_binary: &'static str,
    /// The same for a JSON document.
    pub(crate) unknown_json: &'static str,
    /// The same for any other text.
    pub(crate) unknown_text: &'static str,
}

/// What a file holds.
pub(crate) enum Content {
    Bundle,
    /// Another tool's format, and the reader for it.
    Foreign(&'static dyn Reader),
}

impl Catalogue {
    /// Finds out what a file holds. Text that comes before the data may be consumed.
    pub(crate) fn detect(&self, input: &mut Input<'_>) -> Result<Content> {
        let start = input.peek(WINDOW)?;
        // Five bytes are enough, so that a bundle that is cut short, or that a transfer as text
        // has changed, gets the errors of a bundle.
        if start.starts_with(&MAGIC[..start.len().clamp(1, 5)]) {
            return Ok(Content::Bundle);
        }
        if let Some(cause) = (self.refusal)(start) {
            return Err(cause.into());
        }
        let reader = if let Some(reader) = self.reader_for(&Head::of_binary(start)) {
            reader
        } else if is_binary(start) {
            return Err(Cause::Unrecognised(self.unknown_binary.to_owned()).into());
        } else if is_json(start) {
            self.detect_json(input)?
        } else {
            self.detect_text(input)?
        };
        Ok(Content::Foreign(reader))
    }

    /// The readers of the formats that may stand anywhere in a log.
    pub(crate) fn log_readers(&self) -> impl Iterator<Item = &'static dyn Reader> {
        self.readers.iter().copied().filter(|reader| reader.is_found_in_logs())
    }

    fn reader_for(&self, head: &Head<'_>) -> Option<&'static dyn Reader> {
        self.readers.iter().copied().find(|reader| reader.recognises(head))
    }

    /// Looks at more and more of the document, since the key that tells its format may follow a
    /// large value.
    fn detect_json(&self, input: &mut Input<'_>) -> Result<&'static dyn Reader> {
        for length in [WINDOW, 16 * WINDOW, MAX_LINE_BYTES] {
            if let Some(reader) = self.reader_for(&Head::of_json(input.peek(length)?)) {
                return Ok(reader);
            }
        }
        let start = input.peek(WINDOW)?;
        if !start.contains(&b'"') {
            return Err(Fault::no_data("its JSON is empty"));
        }
        let start = quote(&String::from_utf8_lossy(start));
        Err(Cause::Unrecognised(format!("{}; it starts {start}", self.unknown_json)).into())
    }

    /// Moves a window along the file, since a table may stand anywhere in a long log.
    fn detect_text(&self, input: &mut Input<'_>) -> Result<&'static dyn Reader> {
        // The first line that is neither blank nor a comment, once a window with one was refused.
        let mut first_line = None;
        loop {
            let bytes = input.peek_lines(WINDOW)?;
            let (head, is_last) = (Head::of_text(bytes), bytes.len() < WINDOW);
            if first_line.is_none() {
                if let Some((offset, reader)) = self.json_after_text(bytes) {
                    input.skip_lines(offset)?;
                    return Ok(reader);
                }
                if let Some(reader) = self.reader_for(&head) {
                    return Ok(reader);
                }
                first_line = head.lines().find(|line| !line.starts_with('#')).map(quote);
            } else if let Some(reader) = self.log_readers().find(|reader| reader.recognises(&head))
            {
                // Other readers are not asked here: they would lose the text above in silence.
                return Ok(reader);
            }
            if is_last {
                break;
            }
            input.skip_lines(WINDOW / 2)?;
        }
        let Some(line) = first_line else {
            return Err(Fault::no_data("it is empty, or all comments"));
        };
        Err(Cause::Unrecognised(format!("{}; its first line is {line}", self.unknown_text)).into())
    }

    /// Finds a document that was saved from a terminal, below a prompt or a program's own output.
    /// Returns its offset and its reader.
    fn json_after_text(&self, bytes: &[u8]) -> Option<(usize, &'static dyn Reader)> {
        let mut starts = memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1);
        let offset = starts.find(|start| {
            matches!(bytes.get(*start), Some(b'{' | b'[')) && is_json(&bytes[*start..])
        })?;
        Some((offset, self.reader_for(&Head::of_json(&bytes[offset..]))?))
    }
}

/// Whether control characters are common. A few are allowed, since a name may hold one.
fn is_binary(start: &[u8]) -> bool {
    let odd = start.iter().filter(|byte| matches!(byte, 0..=6 | 14..=25 | 28..=31)).count();
    odd > 4 && odd > start.len() / 16
}

fn is_json(start: &[u8]) -> bool {
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next(), marks.next()),
        (Some(b'{'), Some(b'"'), _)
            | (Some(b'['), Some(b'{'), Some(b'"' | b'}'))
            | (Some(b'{' | b'['), Some(b'}' | b']') | None, None)
    )
}
