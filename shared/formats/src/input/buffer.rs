//! A buffer that can look any distance ahead, which `BufReader` cannot.

use std::io::{self, Read};

/// How many bytes the buffer grows by.
pub(super) const CHUNK: usize = 128 << 10;

pub(super) struct Buffer<'a> {
    source: Box<dyn Read + 'a>,
    /// The unread bytes are `bytes[start..end]`.
    pub(super) bytes: Vec<u8>,
    pub(super) start: usize,
    end: usize,
    exhausted: bool,
}

impl<'a> Buffer<'a> {
    pub(super) fn new(source: impl Read + 'a) -> Self {
        Self { source: Box::new(source), bytes: Vec::new(), start: 0, end: 0, exhausted: false }
    }

    /// The next `length` bytes, or fewer at the end, without consuming them.
    pub(super) fn peek(&mut self, length: usize) -> io::Result<&[u8]> {
        while self.end - self.start < length && self.refill()? {}
        Ok(&self.bytes[self.start..self.end.min(self.start + length)])
    }

    /// The bytes that have come from the source and have not been consumed.
    pub(super) fn unread(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    /// Passes over bytes that [`Buffer::peek`] has shown.
    pub(super) fn consume(&mut self, length: usize) {
        self.start += length;
    }

    /// Reads more from the source, and returns false at its end. The unread bytes may move.
    pub(super) fn refill(&mut self) -> io::Result<bool> {
        if self.start > 0 {
            self.bytes.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end == self.bytes.len() {
            self.bytes.resize(self.end + CHUNK, 0);
        }
        while !self.exhausted {
            match self.source.read(&mut self.bytes[self.end..]) {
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

impl Read for Buffer<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.peek(1)?;
        let count = out.len().min(self.end - self.start);
        out[..count].copy_from_slice(&self.bytes[self.start..self.start + count]);
        self.start += count;
        Ok(count)
    }
}
