//! Samples that carry the counts of several events, as `perf record -e '{a,b}:S'` takes them.
//!
//! Only the group's first event takes samples. Each holds the count so far of every event in the
//! group, and what one has counted since the sample before is its weight in this sample.

use hashbrown::HashMap;
use linux_perf_data::AttributeDescription;
use linux_perf_data::linux_perf_event_reader::{AttrFlags, SampleFormat};

use super::check::Fault;

// The bits of an event's `read_format`. The parser drops the last, and misreads groups.
const TIME_ENABLED: u64 = 1;
const TIME_RUNNING: u64 = 2;
const ID: u64 = 4;
const GROUP: u64 = 8;
const LOST: u64 = 16;

/// The fields of a sample that come before its counts. Each is one word.
const EARLIER_FIELDS: [SampleFormat; 9] = [
    SampleFormat::IDENTIFIER,
    SampleFormat::IP,
    SampleFormat::TID,
    SampleFormat::TIME,
    SampleFormat::ADDR,
    SampleFormat::ID,
    SampleFormat::STREAM_ID,
    SampleFormat::CPU,
    SampleFormat::PERIOD,
];

/// A counter is an event on one CPU or thread. It has an id.
pub(super) struct Count {
    id: u64,
    total: u64,
}

/// Parts a sample into its counts and the sample without them. Counts without ids are dropped.
pub(super) fn take_counts(
    sample: &[u8],
    format: SampleFormat,
    read_format: u64,
) -> Result<(Vec<Count>, Vec<u8>), Fault> {
    let too_short = "it ends before its counts do";
    let start = EARLIER_FIELDS.iter().filter(|field| format.contains(**field)).count();
    let (words, _) = sample.as_chunks::<8>();
    let word = |at: usize| words.get(at).copied().map(u64::from_le_bytes).ok_or(too_short);
    let words_of = |bits: u64| (read_format & bits).count_ones() as usize;
    let times = words_of(TIME_ENABLED | TIME_RUNNING);
    // A group has its size and the times, and then its members. A lone event has the times between
    // its count and its id.
    let (members, mut at, to_id) = match read_format & GROUP {
        0 => (1, start, 1 + times),
        _ => (word(start)?, start + 1 + times, 1),
    };
    let mut counts = Vec::new();
    for _ in 0..members {
        let total = word(at)?;
        if read_format & ID != 0 {
            counts.push(Count { id: word(at + to_id)?, total });
        }
        at += to_id + words_of(ID | LOST);
    }
    let rest = sample.get(at * 8..).ok_or(too_short)?;
    Ok((counts, [&sample[..start * 8], rest].concat()))
}

/// What each counter had counted at its latest sample.
pub(super) struct Counters {
    /// By id: the number of its event, and whether each thread has a count of its own.
    events: HashMap<u64, (usize, bool)>,
    totals: HashMap<(u64, Option<i32>), u64>,
}

impl Counters {
    pub(super) fn new(descriptions: &[AttributeDescription]) -> Self {
        let mut events = HashMap::new();
        for (index, event) in descriptions.iter().enumerate() {
            let is_per_thread = event.attr.flags.contains(AttrFlags::INHERIT);
            events.extend(event.event_ids.iter().map(|id| (*id, (index, is_per_thread))));
        }
        Self { events, totals: HashMap::new() }
    }

    /// The number of a count's event, and its weight in this sample, unless that is nothing.
    pub(super) fn advance(&mut self, count: &Count, tid: i32) -> Option<(usize, u64)> {
        let (event, is_per_thread) = *self.events.get(&count.id)?;
        let before = self.totals.insert((count.id, is_per_thread.then_some(tid)), count.total);
        // A count falls only when a new thread has the id of an old one.
        let weight = count.total.checked_sub(before.unwrap_or(0)).unwrap_or(count.total);
        (weight > 0).then_some((event, weight))
    }
}
