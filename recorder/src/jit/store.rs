//! Every function that a process has ever published, by address. Nothing is replaced, since samples
//! of the earlier code may still need their names.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::function::Function;

/// A function at an address, from some time on.
#[derive(Clone)]
pub(super) struct Placement {
    pub(super) start: u64,
    pub(super) function: Arc<Function>,
    pub(super) when: When,
    /// The process that it belongs to, if that is a forked child which writes to its parent's file.
    pub(super) child: Option<u32>,
}

/// When a function was published, on the clock of the samples.
#[derive(Clone, Copy)]
pub(super) enum When {
    /// Its file says so.
    Stated(u64),
    /// It was not in its file at `absent_ns`, and was written at about `written_ns`.
    Seen { absent_ns: u64, written_ns: u64 },
}

impl When {
    /// For a file that was complete before it was first read.
    pub(super) const UNKNOWN: Self = Self::Seen { absent_ns: 0, written_ns: 0 };

    pub(super) fn time_ns(self) -> u64 {
        match self {
            Self::Stated(time_ns) | Self::Seen { written_ns: time_ns, .. } => time_ns,
        }
    }
}

#[derive(Default)]
pub(super) struct Store {
    /// By the number of bits in a function's size, and then by its start, its time and its turn.
    /// The functions of one such class that cover an address all start close before it.
    classes: BTreeMap<u32, BTreeMap<(u64, u64, usize), Placement>>,
    count: usize,
}

impl Store {
    /// Leaves out what has no name or no size.
    pub(super) fn add(&mut self, placement: Placement) {
        if let Some(class) = placement.function.size.checked_ilog2()
            && !placement.function.name.is_empty()
        {
            let key = (placement.start, placement.when.time_ns(), self.count);
            self.classes.entry(class).or_default().insert(key, placement);
            self.count += 1;
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// All that have covered an address, in the order of their publication.
    pub(super) fn covering(&self, address: u64) -> Vec<Placement> {
        let mut found = Vec::new();
        for (class, placements) in &self.classes {
            let near = placements
                .range((lowest_start(address, *class), 0, 0)..=(address, u64::MAX, usize::MAX));
            found.extend(near.filter(|(_, near)| address - near.start < near.function.size));
        }
        found.sort_unstable_by_key(|((.., turn), _)| *turn);
        found.into_iter().map(|(_, placement)| placement.clone()).collect()
    }

    /// The last function from a jitdump to cover an address by a time.
    /// It is quick however often the address was reused.
    pub(super) fn latest(&self, address: u64, time_ns: u64) -> Option<&Placement> {
        let mut found = Vec::new();
        for (class, placements) in &self.classes {
            let (lowest, mut below) =
                (lowest_start(address, *class), (address, u64::MAX, usize::MAX));
            while let Some((&(start, ..), _)) = placements.range((lowest, 0, 0)..below).next_back()
            {
                below = (start, 0, 0);
                // A perf map may repeat what the jitdump has said.
                let earlier = placements.range(below..=(start, time_ns, usize::MAX)).rev();
                let last = earlier.take(2).find(|(_, last)| last.function.records.is_some());
                found.extend(last.filter(|(_, last)| address - start < last.function.size));
            }
        }
        let latest = found.into_iter().max_by_key(|((_, time_ns, turn), _)| (time_ns, turn));
        latest.map(|(_, placement)| placement)
    }
}

/// The lowest address at which a function of a class can start, and still cover `address`.
fn lowest_start(address: u64, class: u32) -> u64 {
    address.saturating_sub(u64::MAX >> (63 - class))
}
