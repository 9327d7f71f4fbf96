//! The section of the processes' memory. **Its shape is frozen.**

use serde::{Deserialize, Serialize};

use crate::file::codec::Codec;
use crate::file::shape::{List, Shape};
use crate::{HeapPeak, Level, ProcessMemory, StackId, ThreadId};

pub(super) const MEMORY: Codec = Codec {
    tag: *b"MEMO",
    write: |bundle, out| out.per_run::<List<StoredProcess>>(bundle, |run| &run.memory),
    read: |mut input, bundle| input.per_run::<List<StoredProcess>>(bundle, |run| &mut run.memory),
};

#[derive(Serialize, Deserialize)]
struct StoredProcess {
    thread: u32,
    max_resident_bytes: Option<u64>,
    file_bytes: Option<u64>,
    peak: Option<StoredPeak>,
    heap: Vec<StoredLevel>,
    resident: Vec<StoredLevel>,
}

#[derive(Serialize, Deserialize)]
struct StoredPeak {
    bytes: u64,
    error_bytes: u64,
    time_ns: u64,
    pass: Option<u32>,
}

/// Both are differences from the level before, modulo 2^64.
#[derive(Serialize, Deserialize)]
struct StoredLevel {
    later_ns: u64,
    more_bytes: i64,
}

impl Shape<'_> for StoredProcess {
    type Model = ProcessMemory;

    fn from_model(model: &ProcessMemory) -> Self {
        let ProcessMemory { thread, max_resident_bytes, file_bytes, peak, ref heap, ref resident } =
            *model;
        let peak = peak.map(|HeapPeak { bytes, error_bytes, time_ns, pass }| StoredPeak {
            bytes,
            error_bytes,
            time_ns,
            pass: pass.map(|pass| pass.0),
        });
        let (heap, resident) = (differences(heap), differences(resident));
        Self { thread: thread.0, max_resident_bytes, file_bytes, peak, heap, resident }
    }

    fn into_model(self) -> ProcessMemory {
        let Self { thread, max_resident_bytes, file_bytes, peak, heap, resident } = self;
        let peak = peak.map(|StoredPeak { bytes, error_bytes, time_ns, pass }| HeapPeak {
            bytes,
            error_bytes,
            time_ns,
            pass: pass.map(StackId),
        });
        let (thread, heap, resident) = (ThreadId(thread), levels(&heap), levels(&resident));
        ProcessMemory { thread, max_resident_bytes, file_bytes, peak, heap, resident }
    }
}

const START: Level = Level { time_ns: 0, bytes: 0 };

fn differences(levels: &[Level]) -> Vec<StoredLevel> {
    let difference = |(&Level { time_ns, bytes }, before): (&Level, &Level)| StoredLevel {
        later_ns: time_ns.wrapping_sub(before.time_ns),
        more_bytes: bytes.wrapping_sub(before.bytes).cast_signed(),
    };
    levels.iter().zip([&START].into_iter().chain(levels)).map(difference).collect()
}

fn levels(stored: &[StoredLevel]) -> Vec<Level> {
    let mut level = START;
    let next = |StoredLevel { later_ns, more_bytes }: &StoredLevel| {
        level.time_ns = level.time_ns.wrapping_add(*later_ns);
        level.bytes = level.bytes.wrapping_add_signed(*more_bytes);
        level
    };
    stored.iter().map(next).collect()
}
