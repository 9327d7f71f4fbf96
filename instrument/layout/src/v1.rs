//! Layout 1, frozen: programs built against it must work under every later collector.
//!
//! One sparse file serves every process of a recording. It holds native-endian 64-bit words:
//!
//! ```text
//! 0            header   written by the collector; programs add to its counters
//! SLOTS_AT     slots    one per thread, never reused
//! BLOCKS_AT    blocks   each owned by one thread, chained in ascending order
//! ```
//!
//! A block holds records, which are appended and then updated in place by their thread alone.
//! A record names another by its position among those of its kind; "optional" means that position
//! plus one, and 0 for none. Times are nanoseconds of the header's [`Clock`](crate::Clock).
//!
//! Each process holds an open-file-description lock on the byte whose offset is its serial number.
//! The kernel drops it at exit or `exec`, which tells the collector that the process is gone.
//!
//! To mark a phase, a program connects to [`MARKS_SOCKET`], sends the name, shuts down its side and
//! waits for the collector to close the other.

/// The file's name in the collector's directory.
pub const MAPPING_FILE: &str = "mapping-1";
/// The name of the stream socket for phase marks.
pub const MARKS_SOCKET: &str = "marks-1";

/// The byte offset of the first slot.
pub const SLOTS_AT: u64 = 1 << 16;
/// The most threads in one recording.
pub const MAX_THREADS: u64 = 1 << 20;
/// The byte offset of the first block.
pub const BLOCKS_AT: u64 = SLOTS_AT + MAX_THREADS * slot::BYTES;

/// The most nodes in one thread's pass tree, and in its tree of guest stacks.
pub const MAX_NODES: usize = 1 << 18;
/// The deepest nesting of passes, and of guest frames.
pub const MAX_DEPTH: u32 = 50_000;
/// Where names are cut.
pub const MAX_NAME_BYTES: usize = 1 << 16;
/// Where subjects are cut.
pub const MAX_SUBJECT_BYTES: usize = 1024;
/// The largest source file that is kept.
pub const MAX_SOURCE_BYTES: usize = 16 << 20;
/// The most arguments at one callsite.
pub const MAX_ARGUMENTS: usize = 64;
/// How many counters a pass can have: CPU nanoseconds, page faults, instructions, cycles, cache
/// misses and branch misses, in this order.
pub const PASS_COUNTERS: usize = 6;
/// The frame that stands for the callers of guest frames past [`MAX_NODES`] or [`MAX_DEPTH`].
pub const CUT_FRAME: &str = "[cut stack]";

/// Bits that switch instruments on.
pub mod instrument {
    /// Pass timers.
    pub const PASSES: u8 = 1;
    /// Ops and guest stacks.
    pub const GUEST: u8 = 2;
    /// Callsites.
    pub const CALLSITES: u8 = 4;
    /// Phase marks.
    pub const PHASES: u8 = 8;
    /// Counters and histograms that the program names.
    pub const METRICS: u8 = 16;
    /// All of them.
    pub const ALL: u8 = 31;
}

/// The words of the header.
pub mod header {
    /// The value of [`MAGIC`].
    pub const MAGIC_VALUE: u64 = u64::from_le_bytes(*b"PFOLMAP1");
    /// Tells this layout from any other file.
    pub const MAGIC: usize = 0;
    /// The [`instrument`](super::instrument) bits.
    pub const INSTRUMENTS: usize = 1;
    /// A further bit of that word, which asks for [`PASS_COUNTS`](super::record::PASS_COUNTS).
    pub const COUNT_PASSES: u64 = 1 << 8;
    /// The three words of the clock.
    pub const CLOCK: usize = 2;
    /// How many slots have been taken.
    pub const THREADS: usize = 5;
    /// How many serial numbers processes have taken; the first is 1.
    pub const PROCESSES: usize = 6;
    /// How many bytes of blocks have been taken.
    pub const BLOCK_BYTES: usize = 7;
    /// How many threads could not get a slot.
    pub const UNRECORDED_THREADS: usize = 8;
    /// Its length.
    pub const WORDS: usize = 9;
}

/// The words of a thread's slot.
pub mod slot {
    /// When it first used an instrument. Written last: 0 means that the slot is not ready.
    pub const STARTED: usize = 0;
    /// When it ended, or 0. Once this is set, nothing of the thread is written again.
    pub const ENDED: usize = 1;
    /// How many [`event`](super::event)s it has written.
    pub const WRITTEN: usize = 2;
    /// During a gap, the `RESUME` event that would end it.
    pub const LATEST: usize = 3;
    /// The offset of its first block, or 0.
    pub const FIRST_BLOCK: usize = 4;
    /// The offset of the payload of its first `CHUNK` record, or 0.
    pub const FIRST_CHUNK: usize = 5;
    /// Not 0 once the file could not grow, so that later records are missing from it.
    pub const INCOMPLETE: usize = 6;
    /// How many events the collector has read. Only the collector writes it.
    pub const CONSUMED: usize = 8;
    /// Its process id.
    pub const PID: usize = 9;
    /// Its thread id.
    pub const TID: usize = 10;
    /// Its process's serial number, or 0 if that holds no lock.
    pub const PROCESS: usize = 11;
    /// The address of its outermost open [`scope`](super::scope), or 0.
    pub const OUTERMOST_SCOPE: usize = 12;
    /// Its length.
    pub const WORDS: usize = 16;
    /// Its length in bytes.
    pub const BYTES: u64 = WORDS as u64 * 8;

    /// The byte offset of a slot.
    pub const fn offset(index: u64) -> u64 {
        super::SLOTS_AT + index * BYTES
    }
}

/// The words that start a block.
pub mod block {
    /// The index of its thread's slot.
    pub const OWNER: usize = 0;
    /// Its whole length in words.
    pub const CAPACITY: usize = 1;
    /// How many words of records follow these.
    pub const USED: usize = 2;
    /// The offset of the thread's next block, or 0.
    pub const NEXT: usize = 3;
    /// How many they are.
    pub const WORDS: usize = 4;
    /// The largest capacity.
    pub const MAX_CAPACITY: u64 = 4 << 20;
}

/// The kinds of record. A record is the word `payload length << 8 | kind` and then its payload.
/// Text is its length in bytes and then its bytes, little-endian. Unknown kinds are skipped.
pub mod record {
    /// `text`
    pub const NAME: u8 = 1;
    /// `thread name, process name`
    pub const THREAD: u8 = 2;
    /// `skipped passes, cut frames, stray pops, stray call ends, stray evaluations`
    pub const FAULTS: u8 = 3;
    /// `min, max, sum, optional late bucket`
    ///
    /// The late bucket holds one value more than its `OCTAVE` record says.
    pub const DISTRIBUTION: u8 = 4;
    /// `distribution, octave, eight counts`
    pub const OCTAVE: u8 = 5;
    /// `optional parent, name, distribution, calls, last start, timer, early ends`
    ///
    /// The timer is `total << 1` while the pass is closed and `(total - last start) << 1 | 1` while
    /// it is open, so that one store ends a call and no kill can count it twice.
    pub const PASS: u8 = 6;
    /// `pass, start, duration + 1 or 0 for none, subject text`
    pub const INSTANCE: u8 = 7;
    /// `optional parent, name, optional file name, line or 0`
    pub const FRAME: u8 = 8;
    /// `optional frame, name, count`, and then its [`tag`](super::scope::tag) if the library has scopes
    pub const OP: u8 = 9;
    /// `name`; the last one holds.
    pub const UNIT: u8 = 10;
    /// `path name, text`
    pub const SOURCE: u8 = 11;
    /// `caller name, id, calls`, then `unique evaluations, all evaluations` for each argument
    pub const CALLSITE: u8 = 12;
    /// `name, unit name, sum`
    pub const COUNTER: u8 = 13;
    /// `name, unit name, distribution`
    pub const HISTOGRAM: u8 = 14;
    /// `offset of the next chunk's payload, capacity, events`
    ///
    /// A chunk is used again once the collector has consumed an event of a later one.
    pub const CHUNK: u8 = 15;
    /// `pass`, then for each [counter](super::PASS_COUNTERS) its count plus one, or 0 if not counted
    ///
    /// The counts are the pass's own, without those of the passes inside it.
    pub const PASS_COUNTS: u8 = 24;
}

/// The words of a *scope*: a variable of a virtual machine's dispatch function that says what the guest
/// is doing. A sample copies the top of the native stack, and so holds the scope as it was at that very
/// instant. The collector finds it there by its signature.
pub mod scope {
    /// The [`signature`] of its address. Cleared when it is closed.
    pub const SIGNATURE: usize = 0;
    /// The current [`tag`].
    pub const TAG: usize = 1;
    /// The signature with every bit flipped.
    pub const COUNTERSIGNATURE: usize = 2;
    /// Its [`owner`].
    pub const OWNER: usize = 3;
    /// A return address in the function that opened it, which may be inlined in another.
    pub const SITE: usize = 4;
    /// Its length.
    pub const WORDS: usize = 5;

    /// Depends on the address, so that a copy of a scope is none.
    #[inline]
    pub const fn signature(address: u64) -> u64 {
        address ^ u64::from_le_bytes(*b"PFOLSCP\xb1")
    }

    /// A guest stack, as an optional frame, and the id of an op or 0. An `OP` record with a tag gives
    /// the name of that id.
    #[inline]
    pub const fn tag(frame: u32, op: u32) -> u64 {
        (frame as u64) << 32 | op as u64
    }

    /// A tag's optional frame.
    #[inline]
    pub const fn frame(tag: u64) -> u32 {
        (tag >> 32) as u32
    }

    /// A tag's op.
    #[inline]
    pub const fn op(tag: u64) -> u32 {
        tag as u32
    }

    /// The optional slot of its thread, and how many scopes were open around it.
    #[inline]
    pub const fn owner(slot: u32, depth: u32) -> u64 {
        (depth as u64) << 32 | slot as u64
    }

    /// An owner's optional slot.
    pub const fn slot(owner: u64) -> u32 {
        owner as u32
    }

    /// An owner's depth.
    pub const fn depth(owner: u64) -> u32 {
        (owner >> 32) as u32
    }
}

/// A thread's stream of pass transitions. An event is `time << 22 | optional pass << 3 | kind`,
/// which keeps the low 42 bits of the time.
pub mod event {
    /// The pass began.
    pub const ENTER: u64 = 1;
    /// The innermost pass ended.
    pub const LEAVE: u64 = 2;
    /// Part of the next `ENTER`'s subject: `up to seven bytes << 8 | their number << 3 | kind`.
    pub const SUBJECT: u64 = 3;
    /// The collector fell behind. Until `RESUME`, only passes that outlast the gap or began before
    /// it have events.
    pub const GAP: u64 = 4;
    /// The gap is over, and the pass has been innermost since the time.
    pub const RESUME: u64 = 5;

    const TIME_SHIFT: u32 = 22;

    /// Makes an event.
    #[inline]
    pub const fn new(kind: u64, pass: u32, time: u64) -> u64 {
        time << TIME_SHIFT | (pass as u64) << 3 | kind
    }

    /// Makes a `SUBJECT` event of at most seven bytes.
    #[inline]
    pub fn subject(bytes: &[u8]) -> u64 {
        let text = bytes.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte));
        text << 8 | (bytes.len() as u64) << 3 | SUBJECT
    }

    /// An event's kind.
    #[inline]
    pub const fn kind(event: u64) -> u64 {
        event & 7
    }

    /// An event's optional pass.
    #[inline]
    pub const fn pass(event: u64) -> usize {
        ((event & ((1 << TIME_SHIFT) - 1)) >> 3) as usize
    }

    /// An event's time, taken to be less than 73 minutes before `horizon`.
    #[inline]
    pub const fn time(event: u64, horizon: u64) -> u64 {
        let age = horizon.wrapping_sub(event >> TIME_SHIFT) & (u64::MAX >> TIME_SHIFT);
        horizon.saturating_sub(age)
    }

    /// The bytes of a `SUBJECT` event.
    #[inline]
    pub fn subject_bytes(event: u64) -> impl Iterator<Item = u8> {
        (event >> 8).to_le_bytes().into_iter().take((event >> 3 & 7) as usize)
    }
}
