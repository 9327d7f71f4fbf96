//! A thread's log: the records in which it keeps its names and totals.
//!
//! Under a collector the log lies in the file that both share; otherwise it is on the heap.

use std::collections::HashMap;

use foldhash::fast::RandomState;
use perfolio_instrument_layout::v1::{self, block, record, slot};
use perfolio_instrument_layout::{Clock, Faults};

use crate::process;
use crate::storage::{Link, Region, Word, Words, cut, own_names, text_words, write_text};

const FIRST_BLOCK_WORDS: usize = 1 << 10;
const LARGEST_BLOCK_WORDS: usize = 1 << 17;

/// A misuse of an instrument, or a limit that was passed. Each is a field of the `FAULTS` record.
#[derive(Clone, Copy)]
pub(crate) enum Fault {
    SkippedPass,
    CutFrame,
    StrayPop,
    StrayEnd,
    StrayEvaluation,
}

/// A thread's place in the collector's file.
struct SharedPlace {
    link: &'static Link,
    index: u64,
    slot: Region,
}

/// Appends records to a chain of blocks. Those are kept by the process, so that snapshots reach them.
pub(crate) struct Log {
    pub(crate) clock: Clock,
    /// Unique in the process, and never 0.
    pub(crate) serial: u64,
    shared: Option<SharedPlace>,
    block: Words,
    /// `None` when the block is on the heap.
    block_offset: Option<u64>,
    free_at: usize,
    names: HashMap<Box<str>, u32, RandomState>,
    distributions: u64,
    faults: Words,
}

impl Log {
    pub(crate) fn start() -> Self {
        let (clock, serial, shared) = process::lock(|process| {
            process.logs_started += 1;
            let shared = process.link.and_then(|link| {
                let (index, slot) = link.slot()?;
                let process_serial = *process.serial.get_or_insert_with(|| link.join());
                slot.words()[slot::PROCESS].set(process_serial);
                slot.words()[slot::STARTED].publish(process.clock.now());
                Some(SharedPlace { link, index, slot })
            });
            (process.clock, process.logs_started, shared)
        });
        let mut log = Self {
            clock,
            serial,
            shared,
            block: &[],
            block_offset: None,
            free_at: 0,
            names: HashMap::default(),
            distributions: 0,
            faults: &[],
        };
        log.faults = log.append(record::FAULTS, &Faults::default());
        let names = own_names().map(|name| log.name(&name).into());
        log.append(record::THREAD, &names);
        log
    }

    /// Frees the log's memory. Its totals stay, here and at the collector.
    pub(crate) fn end(self) {
        let now = self.clock.now();
        process::lock(|process| {
            if let Some(entry) = process.logs.get_mut(&self.serial) {
                entry.end(now);
            }
        });
        if let Some(shared) = self.shared {
            shared.slot.words()[slot::ENDED].publish(now);
        }
    }

    /// The thread's slot, as long as the collector sees every record.
    pub(crate) fn slot(&self) -> Option<Words> {
        let slot = self.shared.as_ref()?.slot.words();
        (slot[slot::INCOMPLETE].get() == 0).then_some(slot)
    }

    pub(crate) fn slot_index(&self) -> Option<u64> {
        Some(self.shared.as_ref()?.index)
    }

    /// Whether the collector wants counters for each pass.
    pub(crate) fn counts_passes(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.link.counts_passes())
    }

    /// Where the payload that was appended last lies in the collector's file.
    pub(crate) fn offset_of_last(&self, payload: Words) -> Option<u64> {
        Some(self.block_offset? + (self.free_at - payload.len()) as u64 * 8)
    }

    pub(crate) fn fault(&self, fault: Fault) {
        if let Some(count) = self.faults.get(fault as usize) {
            count.increment();
        }
    }

    /// The position of a name's record.
    #[inline]
    pub(crate) fn name(&mut self, name: &str) -> u32 {
        self.names.get(name).copied().unwrap_or_else(|| self.new_name(name))
    }

    #[cold]
    fn new_name(&mut self, name: &str) -> u32 {
        self.append_text(record::NAME, &[], cut(name, v1::MAX_NAME_BYTES));
        let position = self.names.len() as u32;
        self.names.insert(name.into(), position);
        position
    }

    /// Appends an empty distribution, and returns it with its position.
    pub(crate) fn distribution(&mut self) -> (u64, &'static [Word; 4]) {
        self.distributions += 1;
        (self.distributions - 1, self.append(record::DISTRIBUTION, &[u64::MAX, 0, 0, 0]))
    }

    pub(crate) fn append<const N: usize>(
        &mut self,
        kind: u8,
        fields: &[u64; N],
    ) -> &'static [Word; N] {
        let payload = self.append_padded(kind, fields, 0);
        payload.first_chunk().expect("the payload is as long as the fields")
    }

    /// Appends fields and then `zeros` more words.
    pub(crate) fn append_padded(&mut self, kind: u8, fields: &[u64], zeros: usize) -> Words {
        let payload = self.reserve(kind, fields, zeros);
        self.commit();
        payload
    }

    pub(crate) fn append_text(&mut self, kind: u8, fields: &[u64], text: &str) {
        let payload = self.reserve(kind, fields, text_words(text));
        write_text(&payload[fields.len()..], text);
        self.commit();
    }

    fn reserve(&mut self, kind: u8, fields: &[u64], zeros: usize) -> Words {
        let length = fields.len() + zeros;
        if self.free_at + 1 + length > self.block.len() {
            self.grow(block::WORDS + 1 + length);
        }
        self.block[self.free_at].set((length as u64) << 8 | u64::from(kind));
        let payload = &self.block[self.free_at + 1..][..length];
        payload.iter().zip(fields).for_each(|(word, field)| word.set(*field));
        self.free_at += 1 + length;
        payload
    }

    fn commit(&self) {
        self.block[block::USED].publish((self.free_at - block::WORDS) as u64);
    }

    fn grow(&mut self, needed: usize) {
        let words =
            (self.block.len() * 2).clamp(FIRST_BLOCK_WORDS, LARGEST_BLOCK_WORDS).max(needed);
        let (offset, region) = self.shared_block(words).unzip();
        let region = region.unwrap_or_else(|| Region::zeroed(words));
        (self.block, self.block_offset, self.free_at) = (region.words(), offset, block::WORDS);
        process::lock(|process| process.logs.entry(self.serial).or_default().blocks.push(region));
    }

    fn shared_block(&self, words: usize) -> Option<(u64, Region)> {
        let (slot, shared) = (self.slot()?, self.shared.as_ref()?);
        let Some((offset, region)) = shared.link.block(words) else {
            slot[slot::INCOMPLETE].publish(1);
            return None;
        };
        region.words()[block::OWNER].set(shared.index);
        region.words()[block::CAPACITY].set(region.words().len() as u64);
        self.block.get(block::NEXT).unwrap_or(&slot[slot::FIRST_BLOCK]).publish(offset);
        Some((offset, region))
    }
}
