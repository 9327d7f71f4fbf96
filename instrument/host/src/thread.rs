//! Following one instrumented thread.

use perfolio_bundle::{Builder, StackId};
use perfolio_instrument_layout::v1::slot;
use perfolio_instrument_layout::{Choice, Damaged, Totals, add_pass_paths};

use crate::chain::{BlockReader, EventReader};
use crate::events::{PollOutput, Replay};
use crate::guests::GuestNames;
use crate::mapping::Mapping;
use crate::subjects::SubjectTotals;

/// A copy of a thread's place in the shared file.
pub(crate) type Slot = [u64; slot::WORDS];

/// Twice what a thread writes ahead of the collector, so only a damaged slot makes a poll this long.
const MAX_EVENTS_PER_POLL: u64 = 2 << 20;

/// What one thread had counted at some moment.
pub(crate) struct ThreadTotals {
    pub(crate) slot: u64,
    pub(crate) ids: (u32, u32),
    /// With its open passes not closed yet.
    pub(crate) totals: Totals,
    pub(crate) damaged: bool,
    pub(crate) incomplete: bool,
    pub(crate) had_gap: bool,
}

/// A thread that may still write.
pub(crate) struct LiveThread {
    index: u64,
    pub(crate) slot: Slot,
    pub(crate) ids: (u32, u32),
    definitions: BlockReader,
    stream: EventReader,
    replay: Replay,
    pub(crate) guest_names: GuestNames,
    damaged: bool,
}

impl LiveThread {
    pub(crate) fn new(index: u64, slot: Slot) -> Self {
        Self {
            index,
            slot,
            ids: (slot[slot::PID] as u32, slot[slot::TID] as u32),
            definitions: BlockReader::new(index),
            stream: EventReader::default(),
            replay: Replay::default(),
            guest_names: GuestNames::default(),
            damaged: false,
        }
    }

    pub(crate) fn has_news(&self) -> bool {
        let unread = self.slot[slot::WRITTEN] != self.stream.consumed;
        !self.damaged && (unread || self.replay.in_gap || self.slot[slot::INCOMPLETE] != 0)
    }

    /// Replays the events that the slot announces.
    pub(crate) fn drain(
        &mut self,
        mapping: &Mapping,
        builder: &mut Builder,
        mut output: PollOutput<'_>,
    ) {
        self.damaged = self.replay_events(mapping, builder, &mut output).is_err();
        if self.damaged || self.slot[slot::INCOMPLETE] != 0 {
            output.transitions.set(self.replay.last, None);
        }
    }

    fn replay_events(
        &mut self,
        mapping: &Mapping,
        builder: &mut Builder,
        output: &mut PollOutput<'_>,
    ) -> Result<(), Damaged> {
        let unread = self.slot[slot::WRITTEN].checked_sub(self.stream.consumed).ok_or(Damaged)?;
        let until = self.stream.consumed + unread.min(MAX_EVENTS_PER_POLL);
        let mut events = Vec::new();
        while self.stream.consumed < until {
            self.stream.read(mapping, self.slot[slot::FIRST_CHUNK], until, &mut events)?;
            let consumed_at = slot::offset(self.index) + slot::CONSUMED as u64 * 8;
            mapping.write(consumed_at, self.stream.consumed)?;
            for event in &events {
                self.define(*event, mapping, builder)?;
                self.replay.apply(*event, output)?;
            }
        }
        let latest = self.slot[slot::LATEST];
        if self.replay.in_gap && latest != 0 && self.slot[slot::INCOMPLETE] == 0 {
            self.define(latest, mapping, builder)?;
            self.replay.learn_innermost(latest, output)?;
            output.transitions.set(output.now + 1, None);
        }
        Ok(())
    }

    /// Reads the pass nodes that were added, if the event names one of them.
    #[inline]
    fn define(
        &mut self,
        event: u64,
        mapping: &Mapping,
        builder: &mut Builder,
    ) -> Result<(), Damaged> {
        if self.replay.needs_paths(event) {
            self.definitions.advance(mapping, self.slot[slot::FIRST_BLOCK])?;
            let Replay { paths, frames, .. } = &mut self.replay;
            add_pass_paths(&self.definitions.totals, paths, builder);
            for path in paths.iter().skip(frames.len()) {
                frames.push(builder.tables().split(*path).map(|(_, frame)| frame));
            }
        }
        Ok(())
    }

    /// The stack that a tag stands for. The thread defines a name before it puts that into a tag.
    pub(crate) fn guest_stack(
        &mut self,
        tag: u64,
        choice: &Choice,
        mapping: &Mapping,
        builder: &mut Builder,
    ) -> Option<StackId> {
        let known = self.guest_names.stack(tag, choice, builder);
        if known.is_some() || self.damaged {
            return known;
        }
        self.damaged = self.definitions.advance(mapping, self.slot[slot::FIRST_BLOCK]).is_err();
        self.guest_names.catch_up(&self.definitions.totals, builder);
        self.guest_names.stack(tag, choice, builder)
    }

    /// Adds its open calls to the totals by subject, unless its events no longer tell which they are.
    pub(crate) fn add_open_subjects(&self, end: u64, totals: &mut SubjectTotals) {
        if !self.damaged && self.slot[slot::INCOMPLETE] == 0 {
            self.replay.add_open_subjects(self.index, end, totals);
        }
    }

    /// Reads the totals. Those of a thread that has `ended` are then taken out of the file.
    pub(crate) fn read(&self, mapping: &Mapping, ended: bool) -> ThreadTotals {
        let mut chain = BlockReader::new(self.index);
        let damaged = chain.advance(mapping, self.slot[slot::FIRST_BLOCK]).is_err();
        if ended && !damaged {
            chain.extents.into_iter().for_each(|extent| mapping.release(extent));
        }
        let mut totals = chain.totals;
        for (node, pass) in totals.passes.iter_mut().enumerate() {
            if let Some(open) = &mut pass.open {
                let subject = self.replay.subject_of(node, open.start).unwrap_or_default();
                open.subject = String::from_utf8_lossy(subject).into_owned();
            }
        }
        ThreadTotals {
            slot: self.index,
            ids: self.ids,
            totals,
            damaged: damaged || self.damaged,
            incomplete: self.slot[slot::INCOMPLETE] != 0,
            had_gap: self.replay.had_gap,
        }
    }
}
