//! What the stream tells of a process's memory.

use perfolio_instrument_host::GuestTag;

/// What a sample of the heap has beside its stack.
pub(crate) struct Allocation {
    /// No other block of its program has the same.
    pub(crate) id: u64,
    /// The bytes that were asked for.
    pub(crate) size: u64,
    /// The guest stack of its thread.
    pub(crate) guest: GuestTag,
}

pub(crate) enum Memory {
    /// The heap is sampled from here on, and is empty.
    NewHeap {
        is_forked: bool,
    },
    /// The process has started another program.
    HeapGone,
    /// The task freed a sampled block.
    Freed {
        id: u64,
    },
    Resident(Box<Resident>),
    /// The process is gone, with all its threads.
    Ended,
}

/// How much of a process is in memory.
#[derive(Clone, Copy)]
pub(crate) struct Resident {
    pub(crate) bytes: u64,
    /// The part of that in mapped files, such as code, and in shared memory.
    pub(crate) file_bytes: u64,
    /// The most so far, of its present program.
    pub(crate) max_bytes: u64,
}
