//! Decompression, with a guard against a bomb: a small file that expands to fill the memory.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use flate2::read::{DeflateDecoder, MultiGzDecoder};

use super::buffer::Buffer;
use crate::error::{Cause, Result};

const MAGIC: [u8; 3] = [0x1f, 0x8b, 8];
/// A `.pb.gz` that a download or an artifact store compressed again has two.
const MAX_LAYERS: usize = 2;
/// Any file may expand to this much.
const FREE_BYTES: u64 = 256 << 20;
/// Profiles compress up to about a hundredfold, and DEFLATE a little over a thousandfold.
const MAX_RATIO: u64 = 250;

/// Removes the layers of gzip. Any other content is returned as it is.
pub(super) fn decompress(mut input: Buffer<'_>) -> Result<Buffer<'_>> {
    if input.peek(MAGIC.len())? != MAGIC {
        return Ok(input);
    }
    let stored = Rc::new(Cell::new(0));
    input = Buffer::new(ByteCounter { source: input, count: Rc::clone(&stored) });
    for _ in 0..MAX_LAYERS {
        if input.peek(MAGIC.len())? == MAGIC {
            look_ahead(input.peek((FREE_BYTES / MAX_RATIO) as usize)?)?;
            let decoder = Box::new(MultiGzDecoder::new(input));
            input = Buffer::new(BombGuard { decoder, stored: Rc::clone(&stored), expanded: 0 });
        }
    }
    Ok(input)
}

/// Decompressing is far quicker than parsing, so a trial refuses a bomb sooner than the guard would.
fn look_ahead(start: &[u8]) -> Result<()> {
    let mut trial = MultiGzDecoder::new(start).take(FREE_BYTES + 1);
    // The trial stops anywhere; a fault in the stream is met again when it is read.
    match io::copy(&mut trial, &mut io::sink()) {
        Ok(expanded) if expanded > FREE_BYTES => Err(bomb().into()),
        _ => Ok(()),
    }
}

fn bomb() -> Cause {
    Cause::Limit(format!(
        "it looks like a decompression bomb: it is past the limit of 256 MiB for a file \
         that expands over {MAX_RATIO} times; if it is genuine, decompress it first"
    ))
}

/// Raw DEFLATE, under the same guard.
pub(crate) fn inflate(bytes: &[u8]) -> impl Read + '_ {
    let stored = Rc::new(Cell::new(bytes.len() as u64));
    BombGuard { decoder: Box::new(DeflateDecoder::new(bytes)), stored, expanded: 0 }
}

/// Counts the compressed bytes that have been read, for the [`BombGuard`] to compare with.
struct ByteCounter<'a> {
    source: Buffer<'a>,
    count: Rc<Cell<u64>>,
}

impl Read for ByteCounter<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(out)?;
        self.count.update(|sum| sum + count as u64);
        Ok(count)
    }
}

/// Fails as soon as the decompressed bytes are too many for the compressed ones.
struct BombGuard<'a> {
    decoder: Box<dyn Read + 'a>,
    stored: Rc<Cell<u64>>,
    expanded: u64,
}

impl Read for BombGuard<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(out).map_err(explain)?;
        self.expanded += count as u64;
        if self.expanded > FREE_BYTES.max(self.stored.get() * MAX_RATIO) {
            return Err(io::Error::other(bomb()));
        }
        Ok(count)
    }
}

fn explain(error: io::Error) -> io::Error {
    let what = match error.kind() {
        io::ErrorKind::UnexpectedEof => "its compressed data is cut short".into(),
        io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData => {
            format!("its compressed data is damaged: {error}")
        }
        _ => return error,
    };
    io::Error::other(Cause::Malformed(what))
}
