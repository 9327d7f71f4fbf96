//! Noticing a process's new executable memory, where the kernel does not tell of it.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::accounting::Status;
use crate::clock::{now_ns, with_cost_ns};
use crate::mapping::Mapping;
use crate::moved_code;
use crate::task::Task;

/// A library may be replaced by another of the same size, so the list of mappings is also read
/// without cause, after this many times what that costs.
const REST: u64 = 400;

/// The code of one program, from its `exec` on.
#[derive(Default)]
pub(super) struct Code {
    mappings: Vec<Mapping>,
    pub(super) known: Arc<KnownCode>,
    /// The size of all its code, which is cheap to ask for.
    kilobytes: Option<u64>,
    next_reading_ns: u64,
}

/// The addresses that the pipeline has been told of.
#[derive(Default)]
pub(super) struct KnownCode {
    /// Sorted.
    ranges: Vec<Range<u64>>,
    is_outdated: AtomicBool,
}

impl Code {
    /// The mappings that are new since the last call, as a living thread sees them.
    pub(super) fn update(&mut self, task: Task) -> Vec<Mapping> {
        let kilobytes = Status::read(task).and_then(|status| status.code_kilobytes());
        let began_ns = now_ns();
        let is_outdated = self.known.is_outdated.load(Ordering::Relaxed);
        if kilobytes == self.kilobytes && !is_outdated && began_ns < self.next_reading_ns {
            return Vec::new();
        }
        let (mappings, cost_ns) = with_cost_ns(|| moved_code::mappings(task.tid));
        self.next_reading_ns = began_ns + cost_ns * REST;
        self.kilobytes = kilobytes;
        let new = mappings.iter().filter(|mapping| !self.has(mapping)).cloned().collect();
        let ranges = mappings.iter().map(|mapping| mapping.addresses.clone()).collect();
        self.known = Arc::new(KnownCode { ranges, is_outdated: AtomicBool::new(false) });
        self.mappings = mappings;
        new
    }

    fn has(&self, mapping: &Mapping) -> bool {
        let start = |mapping: &Mapping| mapping.addresses.start;
        let found = self.mappings.binary_search_by_key(&start(mapping), start);
        found.is_ok_and(|index| self.mappings[index] == *mapping)
    }
}

impl KnownCode {
    /// Whether a thread's code at this address is known. If not, the next update looks for it.
    pub(super) fn check(&self, address: u64) -> bool {
        let after = self.ranges.partition_point(|range| range.start <= address);
        let is_known = self.ranges[..after].last().is_some_and(|range| range.contains(&address));
        if !is_known {
            self.is_outdated.store(true, Ordering::Relaxed);
        }
        is_known
    }
}
