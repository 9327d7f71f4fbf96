//! Writing a thread's events: one for each start and each end of a pass. From them the collector
//! learns which passes were open at each sample, and draws the timeline.
//!
//! Events go into a chain of chunks, and a chunk is used again once the collector has read it. The
//! free end of the newest chunk is the *room*. The fast path only asks whether there is room.
//!
//! The program never waits for the collector. When too many events are unread, the room is *parked*:
//! it is hidden from the fast path, so that every event takes the slow one. That path then leaves a
//! *gap*: it holds back the start of each new pass. Once the collector has caught up, it writes the
//! starts of those that are still open. A pass that began and ended within the gap has no events,
//! but its totals are exact, since they are not made from events.

use std::collections::VecDeque;

use perfolio_instrument_layout::v1::{event, record, slot};

use super::log::Log;
use super::pass_node::{Node, position};
use crate::storage::{Word, Words};

/// How many events may be unread before a gap begins: 8 MiB of them.
const MAX_UNREAD: u64 = 1 << 20;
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

pub(super) struct EventWriter {
    /// What is left of the newest chunk, unless that is parked.
    room: Words,
    written: &'static Word,
    /// The room while the thread is too far ahead, where [`EventWriter::try_push`] cannot reach it.
    parked: Option<Words>,
    /// Oldest first.
    chunks: VecDeque<Chunk>,
    in_gap: bool,
    /// How many of the innermost open passes the collector has not been told of.
    held_back: usize,
}

impl EventWriter {
    /// With no collector there is never room, and nothing is written.
    pub(super) fn new(log: &Log) -> Self {
        static UNUSED: Word = Word::zero();
        Self {
            room: &[],
            written: log.slot().map_or(&UNUSED, |slot| &slot[slot::WRITTEN]),
            parked: None,
            chunks: VecDeque::new(),
            in_gap: false,
            held_back: 0,
        }
    }

    /// Whether [`EventWriter::try_push`] would succeed.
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
            self.held_back += 1;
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
        match self.held_back.checked_sub(1) {
            Some(held_back) => self.held_back = held_back,
            None => self.push(event::new(event::LEAVE, 0, now), log),
        }
        if self.in_gap {
            show_innermost(nodes[position(pass)].parent, now, slot);
        }
        self.park_if_ahead(slot);
    }

    fn unread(&self, slot: Words) -> u64 {
        self.written.get().saturating_sub(slot[slot::CONSUMED].get())
    }

    fn park_if_ahead(&mut self, slot: Words) {
        if self.in_gap || self.unread(slot) > MAX_UNREAD {
            self.parked = Some(std::mem::take(&mut self.room));
        }
    }

    /// Takes the room back, and ends a gap if the collector has read enough. Returns whether the
    /// start of a new pass may be written. `innermost` is the innermost pass just before this event.
    fn catch_up(&mut self, innermost: u32, nodes: &[Node], slot: Words, log: &mut Log) -> bool {
        let Some(room) = self.parked.take() else { return true };
        self.room = room;
        if self.unread(slot) >= MAX_UNREAD / 2 {
            return false;
        }
        if std::mem::take(&mut self.in_gap) {
            let resume = slot[slot::LATEST].get();
            slot[slot::LATEST].set(0);
            let outer = |pass: &u32| Some(nodes.get(position(*pass))?.parent);
            let held_back = std::iter::successors(Some(innermost), outer).take(self.held_back);
            for pass in held_back.collect::<Vec<_>>().into_iter().rev() {
                nodes[position(pass)].events(pass, |event| self.push(event, log));
            }
            self.held_back = 0;
            self.push(resume, log);
        }
        true
    }

    fn push(&mut self, event: u64, log: &mut Log) {
        if !self.try_push(event) && self.next_chunk(log).is_some() {
            self.try_push(event);
        }
    }

    /// Moves to another chunk, unless the collector's file cannot grow.
    #[cold]
    fn next_chunk(&mut self, log: &mut Log) -> Option<()> {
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
