//! The stream of pass transitions, from which the collector joins samples and draws the timeline.
//!
//! The program never waits for the collector. When it is too far ahead it leaves a gap: passes that
//! begin are held back, and told late if they are still open once the collector has caught up.

use std::collections::VecDeque;

use perfolio_instrument_layout::v1::{event, record, slot};

use super::passes::{Node, position};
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
    /// What is left of the newest chunk, unless that is parked.
    room: Words,
    written: &'static Word,
    /// The room while the thread is too far ahead, where [`Timeline::try_push`] cannot reach it.
    parked: Option<Words>,
    /// Oldest first.
    chunks: VecDeque<Chunk>,
    in_gap: bool,
    /// How many of the innermost open passes the collector has not been told of.
    untold: usize,
}

impl Timeline {
    /// With no collector there is never room, and nothing is written.
    pub(super) fn new(log: &Log) -> Self {
        static UNUSED: Word = Word::zero();
        Self {
            room: &[],
            written: log.slot().map_or(&UNUSED, |slot| &slot[slot::WRITTEN]),
            parked: None,
            chunks: VecDeque::new(),
            in_gap: false,
            untold: 0,
        }
    }

    /// Whether [`Timeline::try_push`] would succeed.
    #[inline(always)]
    pub(super) fn has_room(&self) -> bool {
        !self.room.is_empty()
    }

    #[inline(always)]
    pub(super) fn try_push(&mut self, event: u64) -> bool {
        let Some((next, rest)) = self.room.split_first() else { return false };
        self.room = rest;
        next.set(event);
        self.written.publish(self.written.get().wrapping_add(1));
        true
    }

    #[inline(always)]
    pub(super) fn entered(&mut self, pass: u32, nodes: &[Node], log: &mut Log) {
        let node = &nodes[position(pass)];
        // A subject needs fewer events than it has bytes.
        if self.room.len() > node.subject.len() {
            node.events(pass, |event| _ = self.try_push(event));
        } else {
            self.entered_without_room(pass, nodes, log);
        }
    }

    #[inline(always)]
    pub(super) fn left(&mut self, pass: u32, now: u64, nodes: &[Node], log: &mut Log) {
        if !self.try_push(event::new(event::LEAVE, 0, now)) {
            self.left_without_room(pass, now, nodes, log);
        }
    }

    fn entered_without_room(&mut self, pass: u32, nodes: &[Node], log: &mut Log) {
        let Some(slot) = log.slot() else { return };
        let node = &nodes[position(pass)];
        if self.catch_up(node.parent, nodes, slot, log) {
            node.events(pass, |event| self.push(event, log));
        } else {
            self.untold += 1;
            show_innermost(pass, node.start(), slot);
            if !std::mem::replace(&mut self.in_gap, true) {
                self.push(event::new(event::GAP, 0, node.start()), log);
            }
        }
        self.park_if_ahead(slot);
    }

    fn left_without_room(&mut self, pass: u32, now: u64, nodes: &[Node], log: &mut Log) {
        let Some(slot) = log.slot() else { return };
        self.catch_up(pass, nodes, slot, log);
        match self.untold.checked_sub(1) {
            Some(untold) => self.untold = untold,
            None => self.push(event::new(event::LEAVE, 0, now), log),
        }
        if self.in_gap {
            show_innermost(nodes[position(pass)].parent, now, slot);
        }
        self.park_if_ahead(slot);
    }

    fn lead(&self, slot: Words) -> u64 {
        self.written.get().saturating_sub(slot[slot::CONSUMED].get())
    }

    fn park_if_ahead(&mut self, slot: Words) {
        if self.in_gap || self.lead(slot) > MAX_LEAD {
            self.parked = Some(std::mem::take(&mut self.room));
        }
    }

    /// Takes the room back, and ends a gap if the collector has read enough. Returns whether new
    /// passes may be told. `innermost` is that of the moment before the event at hand.
    fn catch_up(&mut self, innermost: u32, nodes: &[Node], slot: Words, log: &mut Log) -> bool {
        let Some(room) = self.parked.take() else { return true };
        self.room = room;
        if self.lead(slot) >= MAX_LEAD / 2 {
            return false;
        }
        if std::mem::take(&mut self.in_gap) {
            let resume = slot[slot::LATEST].get();
            slot[slot::LATEST].set(0);
            let outer = |pass: &u32| Some(nodes.get(position(*pass))?.parent);
            let untold = std::iter::successors(Some(innermost), outer).take(self.untold);
            for pass in untold.collect::<Vec<_>>().into_iter().rev() {
                nodes[position(pass)].events(pass, |event| self.push(event, log));
            }
            self.untold = 0;
            self.push(resume, log);
        }
        true
    }

    fn push(&mut self, event: u64, log: &mut Log) {
        if !self.try_push(event) && self.turn(log).is_some() {
            self.try_push(event);
        }
    }

    /// Moves to another chunk, unless the collector's file cannot grow.
    #[cold]
    fn turn(&mut self, log: &mut Log) -> Option<()> {
        let slot = log.slot()?;
        let consumed = slot[slot::CONSUMED].acquire();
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
        link.unwrap_or(&slot[slot::FIRST_CHUNK]).publish(offset);
        self.room = &payload[EVENTS..];
        let full_at = self.written.get() + self.room.len() as u64;
        self.chunks.push_back(Chunk { payload, offset, full_at });
        Some(())
    }
}

/// Lets the collector place a long pass even if no event follows to end the gap.
fn show_innermost(pass: u32, since: u64, slot: Words) {
    slot[slot::LATEST].publish(event::new(event::RESUME, pass, since));
}
