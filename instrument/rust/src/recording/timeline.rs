//! The stream of pass transitions, from which the collector joins samples and draws the timeline.
//!
//! The program never waits for the collector. When it is too far ahead it leaves a gap: passes that
//! begin are held back, and told late if they are still open once the collector has caught up.

use std::collections::VecDeque;

use perfolio_instrument_layout::v1::{event, record, slot};

use super::passes::Stack;
use crate::storage::{Log, Word, Words};

/// How many events may be unread before a gap begins: 8 MiB of them.
const MAX_LEAD: u64 = 1 << 20;
const FIRST_CHUNK_EVENTS: usize = 1 << 7;
const LARGEST_CHUNK_EVENTS: usize = (1 << 13) - 8;

const NEXT: usize = 0;
const EVENTS: usize = 2;

struct Chunk {
    payload: Words,
    offset: u64,
    /// How many events the thread will have written when this is full.
    full_at: u64,
}

pub(super) struct Timeline {
    slot: &'static [Word; slot::WORDS],
    /// What is left of the newest chunk.
    room: Words,
    written: u64,
    /// Oldest first.
    chunks: VecDeque<Chunk>,
    /// How many of the open passes the collector has been told of.
    told: usize,
    too_far_ahead: bool,
    in_gap: bool,
}

impl Timeline {
    pub(super) fn new(slot: Words) -> Self {
        Self {
            slot: slot.first_chunk().expect("a slot has all its words"),
            room: &[],
            written: 0,
            chunks: VecDeque::new(),
            told: 0,
            too_far_ahead: false,
            in_gap: false,
        }
    }

    /// Call it before the stack changes.
    #[inline(always)]
    pub(super) fn catch_up(&mut self, stack: &Stack, log: &mut Log) {
        if self.too_far_ahead && self.lead() < MAX_LEAD / 2 {
            self.resume(stack, log);
        }
    }

    #[inline(always)]
    pub(super) fn entered(&mut self, stack: &Stack, log: &mut Log) {
        if !self.too_far_ahead {
            return self.tell_next(stack, log);
        }
        let now = stack.open[stack.open.len() - 1].start;
        self.show_innermost(now, stack);
        if !std::mem::replace(&mut self.in_gap, true) {
            self.push(event::new(event::GAP, 0, now), log);
        }
    }

    #[inline(always)]
    pub(super) fn left(&mut self, now: u64, stack: &Stack, log: &mut Log) {
        if self.told > stack.open.len() {
            self.told -= 1;
            self.push(event::new(event::LEAVE, 0, now), log);
        }
        if self.in_gap {
            self.show_innermost(now, stack);
        }
    }

    /// Lets the collector place a long pass even if no event follows to end the gap.
    #[inline(always)]
    fn show_innermost(&self, since: u64, stack: &Stack) {
        self.slot[slot::LATEST].publish(event::new(event::RESUME, stack.innermost(), since));
    }

    #[inline(always)]
    fn lead(&self) -> u64 {
        self.written.saturating_sub(self.slot[slot::CONSUMED].get())
    }

    #[cold]
    fn resume(&mut self, stack: &Stack, log: &mut Log) {
        if std::mem::take(&mut self.in_gap) {
            let latest = self.slot[slot::LATEST].get();
            self.slot[slot::LATEST].set(0);
            while self.told < stack.open.len() {
                self.tell_next(stack, log);
            }
            self.push(latest, log);
        }
        self.too_far_ahead = false;
    }

    #[inline(always)]
    fn tell_next(&mut self, stack: &Stack, log: &mut Log) {
        let (open, subject) = (stack.open[self.told], stack.subject(self.told));
        if !subject.is_empty() {
            self.tell_subject(subject, log);
        }
        self.told += 1;
        self.push(event::new(event::ENTER, open.pass, open.start), log);
    }

    fn tell_subject(&mut self, subject: &[u8], log: &mut Log) {
        subject.chunks(7).for_each(|bytes| self.push(event::subject(bytes), log));
    }

    #[inline(always)]
    fn push(&mut self, event: u64, log: &mut Log) {
        if self.room.is_empty() {
            self.turn(log);
        }
        if let Some((next, rest)) = self.room.split_first() {
            next.set(event);
            self.room = rest;
            self.written += 1;
            self.slot[slot::WRITTEN].publish(self.written);
        }
    }

    /// Moves to another chunk, unless the collector's file cannot grow.
    #[cold]
    fn turn(&mut self, log: &mut Log) -> Option<()> {
        log.slot()?;
        let consumed = self.slot[slot::CONSUMED].acquire();
        let (payload, offset) = match self.chunks.pop_front_if(|oldest| oldest.full_at < consumed) {
            Some(oldest) => (oldest.payload, oldest.offset),
            None => {
                let events =
                    LARGEST_CHUNK_EVENTS.min(FIRST_CHUNK_EVENTS << self.chunks.len().min(8));
                let payload = log.append_padded(record::CHUNK, &[0, events as u64], events);
                (payload, log.offset_of_last(payload)?)
            }
        };
        let link = self.chunks.back().map(|newest| &newest.payload[NEXT]);
        link.unwrap_or(&self.slot[slot::FIRST_CHUNK]).publish(offset);
        self.room = &payload[EVENTS..];
        let full_at = self.written + self.room.len() as u64;
        self.chunks.push_back(Chunk { payload, offset, full_at });
        self.too_far_ahead |= self.lead() > MAX_LEAD;
        Some(())
    }
}
