//! One process's heap: which sampled blocks are live, and which were at its peak.
//!
//! The peak is known only at the end. Copying the live blocks at each new high would take quadratic
//! time while a heap grows. So blocks are numbered, and a new high only notes the latest number. The
//! blocks of the peak are then the live ones up to that number, and those that were freed since.

use hashbrown::HashMap;
use perfolio_bundle::Sample;

/// A sampled allocation.
#[derive(Clone, Copy)]
pub(super) struct Block {
    /// Its weight is the bytes that it stands for.
    pub(super) sample: Sample,
    /// How many allocations it stands for.
    pub(super) count: u64,
    /// How far those bytes may be off, as a variance. It is 0 for a block that was sure to be sampled.
    pub(super) variance: u128,
}

#[derive(Default)]
pub(super) struct Heap {
    /// By the hook's id, each with its number.
    live: HashMap<u64, (u64, Block)>,
    pub(super) live_bytes: u64,
    last_number: u64,
    peak_number: u64,
    pub(super) peak_bytes: u64,
    /// The allocation that made the peak.
    pub(super) peak_sample: Option<Sample>,
    freed_since_peak: Vec<Block>,
}

impl Heap {
    pub(super) fn add(&mut self, id: u64, block: Block) {
        self.last_number += 1;
        self.live.insert(id, (self.last_number, block));
        self.live_bytes = self.live_bytes.saturating_add(block.sample.weight);
        if self.live_bytes > self.peak_bytes {
            (self.peak_bytes, self.peak_number) = (self.live_bytes, self.last_number);
            self.peak_sample = Some(block.sample);
            self.freed_since_peak.clear();
        }
    }

    pub(super) fn remove(&mut self, id: u64) -> Option<Block> {
        let (number, block) = self.live.remove(&id)?;
        self.live_bytes = self.live_bytes.saturating_sub(block.sample.weight);
        if number <= self.peak_number {
            self.freed_since_peak.push(block);
        }
        Some(block)
    }

    pub(super) fn remove_all(&mut self) -> Vec<Block> {
        let ids: Vec<u64> = self.live.keys().copied().collect();
        in_time_order(ids.into_iter().filter_map(|id| self.remove(id)))
    }

    pub(super) fn live(&self) -> Vec<Block> {
        in_time_order(self.live.values().map(|(_, block)| *block))
    }

    pub(super) fn at_peak(&self) -> Vec<Block> {
        let live = self.live.values().filter(|(number, _)| *number <= self.peak_number);
        in_time_order(live.map(|(_, block)| block).chain(&self.freed_since_peak).copied())
    }
}

fn in_time_order(blocks: impl Iterator<Item = Block>) -> Vec<Block> {
    let mut blocks: Vec<Block> = blocks.collect();
    blocks.sort_unstable_by_key(|block| (block.sample.time_ns, block.sample.stack));
    blocks
}

#[cfg(test)]
mod tests {
    use perfolio_bundle::StackId;

    use super::*;
    use crate::assemble::Dice;

    #[test]
    fn the_peak_is_what_a_copy_at_each_new_high_would_give() {
        let (mut heap, mut dice) = (Heap::default(), Dice::default());
        let (mut live, mut copy) = (Vec::<(u64, u64)>::new(), Vec::new());
        let sum = |blocks: &[(u64, u64)]| blocks.iter().map(|(_, bytes)| bytes).sum::<u64>();
        for id in 0..3000 {
            if dice.below(2) == 0 && !live.is_empty() {
                heap.remove(live.remove(dice.below(live.len() as u64) as usize).0).unwrap();
            } else {
                let sample = Sample::new(StackId(id as u32), 1 + dice.below(100));
                heap.add(id, Block { sample, count: 1, variance: 0 });
                live.push((id, sample.weight));
            }
            if sum(&live) > sum(&copy) {
                copy.clone_from(&live);
            }
            let found = heap.at_peak().into_iter().map(|block| block.sample);
            assert!(found.map(|it| (u64::from(it.stack.0), it.weight)).eq(copy.iter().copied()));
            assert_eq!((heap.live_bytes, heap.peak_bytes), (sum(&live), sum(&copy)));
        }
    }
}
