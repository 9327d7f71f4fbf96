//! The first layer: a file's bytes, decompressed and in UTF-8, to be read whole or by lines.

mod buffer;
mod gzip;
mod lines;
mod utf16;

use std::io::{self, Read};

use perfolio_bundle::MAX_DECOMPRESSED_BYTES;

use self::buffer::Buffer;
pub(crate) use self::gzip::inflate;
use self::lines::LineState;
pub(crate) use self::lines::{Line, MAX_LINE_BYTES};
use crate::error::{Cause, Result};

/// A file's content as readers see it, whatever its compression and encoding.
pub(crate) struct Input<'a> {
    buffer: Buffer<'a>,
    lines: LineState,
}

impl<'a> Input<'a> {
    /// Undoes gzip, turns UTF-16 into UTF-8, and drops a byte-order mark.
    pub(crate) fn open(source: &'a mut dyn Read) -> Result<Self> {
        let mut buffer = gzip::decompress(Buffer::new(source))?;
        if let Some(order) = utf16::byte_order(buffer.peek(utf16::DETECTION_BYTES)?) {
            buffer = Buffer::new(utf16::Decoder::new(buffer, order));
        }
        while buffer.peek(3)?.starts_with("\u{feff}".as_bytes()) {
            buffer.consume(3);
        }
        Ok(Self { buffer, lines: LineState::default() })
    }

    /// The next `length` bytes, or fewer at the end, without consuming them.
    pub(crate) fn peek(&mut self, length: usize) -> io::Result<&[u8]> {
        self.buffer.peek(length)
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
}

impl Read for Input<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.buffer.read(out)
    }
}
