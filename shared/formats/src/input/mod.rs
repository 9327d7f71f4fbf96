//! A file as readers see it: decompressed, in UTF-8, buffered, and open to a look ahead.

mod gzip;
mod lines;
mod utf16;

use std::io::{self, Read};

use perfolio_bundle::MAX_DECOMPRESSED_BYTES;

pub(crate) use gzip::inflate;
pub(crate) use lines::{Line, MAX_LINE_BYTES};

use crate::error::{Cause, Result};

const CHUNK: usize = 128 << 10;

pub(crate) struct Input<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    exhausted: bool,
    lines: lines::Progress,
}

impl<'a> Input<'a> {
    /// Peels off gzip, UTF-16 and a byte-order mark.
    pub(crate) fn open(source: &'a mut dyn Read) -> Result<Self> {
        let mut input = gzip::unwrap(Self::new(source))?;
        if let Some(order) = utf16::byte_order(input.peek(utf16::EVIDENCE)?) {
            input = Self::new(utf16::Decoder::new(input, order));
        }
        while input.peek(3)?.starts_with("\u{feff}".as_bytes()) {
            input.start += 3;
        }
        Ok(input)
    }

    fn new(source: impl Read + 'a) -> Self {
        let (source, lines) = (Box::new(source), lines::Progress::default());
        Self { source, buffer: Vec::new(), start: 0, end: 0, exhausted: false, lines }
    }

    /// The next `length` bytes, or fewer at the end, without consuming them.
    pub(crate) fn peek(&mut self, length: usize) -> io::Result<&[u8]> {
        while self.end - self.start < length && self.refill()? {}
        Ok(&self.buffer[self.start..self.end.min(self.start + length)])
    }

    /// All the rest, for the binary formats that cannot be streamed.
    pub(crate) fn rest(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.take(MAX_DECOMPRESSED_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > MAX_DECOMPRESSED_BYTES {
            return Err(Cause::Limit("it is past the limit of 2 GiB".into()).into());
        }
        Ok(bytes)
    }

    /// Adds to the unread bytes, which may move. False at the end of the file.
    fn refill(&mut self) -> io::Result<bool> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end == self.buffer.len() {
            self.buffer.resize(self.end + CHUNK, 0);
        }
        while !self.exhausted {
            match self.source.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.exhausted = true,
                Ok(count) => {
                    self.end += count;
                    return Ok(true);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }
}

impl Read for Input<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.peek(1)?;
        let count = out.len().min(self.end - self.start);
        out[..count].copy_from_slice(&self.buffer[self.start..self.start + count]);
        self.start += count;
        Ok(count)
    }
}
