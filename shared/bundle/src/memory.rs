//! The memory of a run's processes, and the profiles that `record --heap` makes.

use crate::{Profile, ProfileKind, StackId, ThreadId, Unit};

/// A process with less memory than this outside its heap needs no other explanation.
const NOTABLE_BYTES: u64 = 8 << 20;

/// How much memory one process had. `None` is "not measured".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProcessMemory {
    /// Its first thread, which gives it its name.
    pub thread: ThreadId,
    /// The most that it had in memory at once: its *resident size*.
    pub max_resident_bytes: Option<u64>,
    /// The most of its resident size that was in mapped files, such as code, or in shared memory.
    pub file_bytes: Option<u64>,
    /// When its heap was largest.
    pub peak: Option<HeapPeak>,
    /// The bytes that it had allocated and not freed, in time order.
    pub heap: Vec<Level>,
    /// Its resident size, in time order.
    pub resident: Vec<Level>,
}

/// The moment at which a process's heap was largest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapPeak {
    /// The bytes that were live.
    pub bytes: u64,
    /// How far sampling may have put that off, with 95% confidence; 0 if it is exact.
    pub error_bytes: u64,
    /// When it was.
    pub time_ns: u64,
    /// The passes open on the thread that allocated then.
    pub pass: Option<StackId>,
}

/// The most bytes that there were from one instant to the next level's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level {
    /// That instant.
    pub time_ns: u64,
    /// Those bytes.
    pub bytes: u64,
}

impl ProcessMemory {
    /// Its heap at the peak, or 0.
    pub fn heap_bytes(&self) -> u64 {
        self.peak.map_or(0, |peak| peak.bytes)
    }

    /// About the most that it had outside mapped files: its heap, its stacks and its own mappings.
    /// It is 0 if that is not known.
    pub fn private_bytes(&self) -> u64 {
        let known = self.max_resident_bytes.zip(self.file_bytes);
        known.map_or(0, |(resident, files)| resident.saturating_sub(files))
    }

    /// Whether the sampled heap explains under half of that, as with an allocator of its own.
    pub fn is_mostly_outside_heap(&self) -> bool {
        let outside = self.private_bytes().saturating_sub(self.heap_bytes());
        outside > NOTABLE_BYTES.max(self.heap_bytes())
    }
}

/// At most `most` levels, if that is 2 or more. Each is the highest of those that it replaces, so a
/// peak stays. The last level stays as it is, since it lasts for ever.
pub fn thin_levels(levels: &[Level], most: usize) -> Vec<Level> {
    let Some((last, others)) = levels.split_last().filter(|_| levels.len() > most) else {
        return levels.to_vec();
    };
    let highest = |part: &[Level]| Level {
        time_ns: part[0].time_ns,
        bytes: part.iter().map(|level| level.bytes).max().unwrap_or(0),
    };
    let part_length = others.len().div_ceil(most.saturating_sub(1).max(1)).max(1);
    others.chunks(part_length).map(highest).chain([*last]).collect()
}

/// A profile of memory that has a meaning of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryProfile {
    /// The bytes of all allocations.
    Allocated,
    /// Their number.
    Allocations,
    /// The bytes that were live at each process's peak.
    HeapPeak,
    /// The bytes that were live at each process's end.
    HeapEnd,
    /// The bytes that were live at one moment. It is worked out from `Allocated` and `Freed`.
    HeapLive,
    /// The number of allocations that were freed within a millisecond.
    ShortLived,
    /// The bytes that were given back: under the stack that allocated them, but with the time, thread
    /// and pass that freed them.
    Freed,
    /// The bytes of the pages that page faults brought in.
    FirstTouch,
}

impl MemoryProfile {
    /// The profile's name, which is promised.
    pub fn name(self) -> &'static str {
        self.describe().0
    }

    /// A profile of this sort, with no samples yet.
    pub fn empty(self) -> Profile {
        let (name, unit, kind) = self.describe();
        Profile::new(name, Unit::new(unit), kind)
    }

    /// Whether a profile is of this sort. Another tool's may have the same name, but not its kind.
    pub fn is(self, profile: &Profile) -> bool {
        let (name, _, kind) = self.describe();
        profile.kind == kind && profile.name == name
    }

    fn describe(self) -> (&'static str, &'static str, ProfileKind) {
        match self {
            Self::Allocated => ("allocated", "bytes", ProfileKind::Allocated),
            Self::Allocations => ("allocations", "count", ProfileKind::Allocated),
            Self::HeapPeak => ("heap-peak", "bytes", ProfileKind::Held),
            Self::HeapEnd => ("heap-end", "bytes", ProfileKind::Held),
            Self::HeapLive => ("heap-live", "bytes", ProfileKind::Held),
            Self::ShortLived => ("short-lived", "count", ProfileKind::Allocated),
            Self::Freed => ("freed", "bytes", ProfileKind::Freed),
            Self::FirstTouch => ("first-touch", "bytes", ProfileKind::Allocated),
        }
    }
}
