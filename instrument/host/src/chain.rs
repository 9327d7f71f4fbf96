//! Reading one thread's chain of blocks.

use std::ops::Range;

use perfolio_instrument_layout::v1::{self, block};
use perfolio_instrument_layout::{Damaged, Totals};

use crate::mapping::Mapping;

/// A position in the chain. Each record is read once, so its counts are those of that moment.
pub(crate) struct BlockReader {
    owner: u64,
    block: u64,
    words_read: u64,
    pub(crate) totals: Totals,
    /// The bytes of the blocks that were reached.
    pub(crate) extents: Vec<Range<u64>>,
}

impl BlockReader {
    pub(crate) fn new(owner: u64) -> Self {
        Self { owner, block: 0, words_read: 0, totals: Totals::default(), extents: Vec::new() }
    }

    /// Decodes the records that were appended since the last call.
    pub(crate) fn advance(&mut self, mapping: &Mapping, first_block: u64) -> Result<(), Damaged> {
        if self.block == 0 {
            self.block = first_block;
        }
        while self.block != 0 {
            let head: [u64; block::WORDS] = mapping.words(self.block)?;
            let (capacity, used, next) =
                (head[block::CAPACITY], head[block::USED], head[block::NEXT]);
            let sound = self.block >= v1::BLOCKS_AT
                && head[block::OWNER] == self.owner
                && (block::WORDS as u64..=block::MAX_CAPACITY).contains(&capacity)
                && (self.words_read..=capacity - block::WORDS as u64).contains(&used);
            // Blocks ascend, so no chain loops.
            if !sound || (next != 0 && next < self.block + capacity * 8) {
                return Err(Damaged);
            }
            if self.extents.last().is_none_or(|last| last.start != self.block) {
                self.extents.push(self.block..self.block + capacity * 8);
            }
            let mut words = vec![0; (used - self.words_read) as usize];
            mapping.read(self.block + (block::WORDS as u64 + self.words_read) * 8, &mut words)?;
            self.words_read = used;
            self.totals.decode(&words)?;
            if next == 0 {
                break;
            }
            (self.block, self.words_read) = (next, 0);
        }
        Ok(())
    }
}

/// A position in one thread's stream of events.
#[derive(Default)]
pub(crate) struct EventReader {
    pub(crate) consumed: u64,
    chunk: u64,
    capacity: u64,
    position: u64,
}

impl EventReader {
    const MAX_CHUNK_EVENTS: u64 = 1 << 16;

    /// Replaces `events` with the next ones, of which there must be at least one before `written`.
    pub(crate) fn read(
        &mut self,
        mapping: &Mapping,
        first_chunk: u64,
        written: u64,
        events: &mut Vec<u64>,
    ) -> Result<(), Damaged> {
        if self.position == self.capacity {
            let [next] = if self.chunk == 0 { [first_chunk] } else { mapping.words(self.chunk)? };
            let [_, capacity] = mapping.words(next)?;
            if next < v1::BLOCKS_AT || !(1..=Self::MAX_CHUNK_EVENTS).contains(&capacity) {
                return Err(Damaged);
            }
            (self.chunk, self.capacity, self.position) = (next, capacity, 0);
        }
        let count = (written - self.consumed).min(self.capacity - self.position);
        events.resize(count as usize, 0);
        mapping.read(self.chunk + (2 + self.position) * 8, events)?;
        self.position += count;
        self.consumed += count;
        Ok(())
    }
}
