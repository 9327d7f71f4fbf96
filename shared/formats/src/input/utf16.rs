//! UTF-16, as PowerShell's `>` and spreadsheets write it, streamed as UTF-8.
//!
//! The standard library decodes it: `encoding_rs_io` would link every legacy encoding into the page.

use std::io::{self, Read};

use super::buffer::{Buffer, CHUNK};
use crate::error::Cause;

/// How many bytes [`byte_order`] wants to see.
pub(super) const DETECTION_BYTES: usize = 64;

type Order = fn([u8; 2]) -> u16;

/// Tells UTF-16 by its byte-order mark, or by a start that is all ASCII.
pub(super) fn byte_order(start: &[u8]) -> Option<Order> {
    let pairs = start.as_chunks::<2>().0;
    let orders: [Order; 2] = [u16::from_le_bytes, u16::from_be_bytes];
    orders.into_iter().find(|order| {
        let mut units = pairs.iter().map(|pair| order(*pair));
        units.clone().next() == Some(0xfeff)
            || pairs.len() > 1 && units.all(|unit| matches!(unit, 9..=13 | 32..=126))
    })
}

pub(super) struct Decoder<'a> {
    source: Buffer<'a>,
    order: Order,
    decoded: io::Cursor<String>,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(source: Buffer<'a>, order: Order) -> Self {
        Self { source, order, decoded: io::Cursor::default() }
    }

    fn decode_chunk(&mut self) -> io::Result<String> {
        let order = self.order;
        let bytes = self.source.peek(CHUNK)?;
        let (mut pairs, odd) = bytes.as_chunks::<2>();
        let opens_pair = |pair: &[u8; 2]| (0xd800..0xdc00).contains(&order(*pair));
        if bytes.len() == CHUNK && pairs.last().is_some_and(opens_pair) {
            pairs = &pairs[..pairs.len() - 1];
        }
        let text: Result<String, _> =
            char::decode_utf16(pairs.iter().map(|pair| order(*pair))).collect();
        let (consumed, whole) = (pairs.len() * 2, odd.is_empty());
        self.source.consume(consumed);
        text.ok().filter(|_| whole).ok_or_else(|| {
            io::Error::other(Cause::Malformed("its UTF-16 text holds half a character".into()))
        })
    }
}

impl Read for Decoder<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            self.decoded = io::Cursor::new(self.decode_chunk()?);
        }
        self.decoded.read(out)
    }
}
