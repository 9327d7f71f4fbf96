//! Machine code, fetched a piece at a time.

use std::ops::Range;

const PIECE_BYTES: u64 = 1024;
const LONGEST_INSTRUCTION: usize = 15;

/// Gives the bytes at some addresses, or as many of the first as there are.
pub(super) trait Fetch: Fn(Range<u64>) -> Option<Vec<u8>> {}

impl<F: Fn(Range<u64>) -> Option<Vec<u8>>> Fetch for F {}

pub(super) struct Code<F> {
    fetch: F,
    start: u64,
    piece: Vec<u8>,
}

impl<F: Fetch> Code<F> {
    pub(super) fn new(fetch: F) -> Self {
        Self { fetch, start: 0, piece: Vec::new() }
    }

    /// The bytes from an address on: enough for one instruction, unless the code ends sooner.
    pub(super) fn at(&mut self, address: u64) -> &[u8] {
        let offset = address.wrapping_sub(self.start) as usize;
        if offset.saturating_add(LONGEST_INSTRUCTION) <= self.piece.len() {
            return &self.piece[offset..];
        }
        self.start = address;
        self.piece = (self.fetch)(address..address.saturating_add(PIECE_BYTES)).unwrap_or_default();
        &self.piece
    }
}
