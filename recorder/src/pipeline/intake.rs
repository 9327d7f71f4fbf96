//! The pipeline's first thread: from sources to batches in time order.

use std::sync::atomic::Ordering;

use perfolio_bundle::Run;

use super::assembly::Hooks;
use super::gaps::Gaps;
use super::message::{Closing, Draft, Message, Pace, event_bytes};
use super::queue::Sender;
use crate::Error;
use crate::binary::Binaries;
use crate::clock::{MS, now_ns};
use crate::jit::DumpOpener;
use crate::order::Orderer;
use crate::source::{Flow, Source};
use crate::stream::{Capture, Event, Kind};

/// After a pause, the rings of many CPUs can hold more than the collector may. Samples beyond this
/// are dropped, and counted as lost.
const UNSENT_BYTES: usize = 192 << 20;
/// A batch of this size is sent before it is due.
const BATCH_BYTES: usize = 16 << 20;

/// Events are pulled in, released into a batch once their order is certain, and sent on.
pub(crate) struct Intake<'a> {
    binaries: &'a mut Binaries,
    pub(crate) dumps: DumpOpener,
    orderer: Orderer<Capture>,
    /// `None` unless running programs are sampled by CPU time.
    gaps: Option<Gaps>,
    batch: Vec<Event<Capture>>,
    /// The size of the samples in the orderer, and of those in the batch.
    held_bytes: usize,
    batch_bytes: usize,
    /// The samples that were dropped, by profile.
    dropped: Vec<u64>,
    sender: Sender<Message<Capture>>,
    pace: &'a Pace,
    hooks: &'a dyn Hooks,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        binaries: &'a mut Binaries,
        dumps: DumpOpener,
        gaps: Option<Gaps>,
        sender: Sender<Message<Capture>>,
        pace: &'a Pace,
        hooks: &'a dyn Hooks,
    ) -> Self {
        Self {
            binaries,
            dumps,
            orderer: Orderer::new(),
            gaps,
            batch: Vec::new(),
            held_bytes: 0,
            batch_bytes: 0,
            dropped: Vec::new(),
            sender,
            pace,
            hooks,
        }
    }

    /// Takes in the events that a source has now.
    pub(crate) fn pull(&mut self, source: &mut dyn Source) -> Result<Flow, Error> {
        source.drain(&mut |event| self.push(event))
    }

    /// Takes in one event. A mapped file is opened at once, before anyone deletes it.
    pub(crate) fn push(&mut self, mut event: Event<Capture>) {
        if let Kind::Map(mapped) = &mut event.kind {
            match self.dumps.open(event.task.pid, &mapped.mapping) {
                Some(dump) => event.kind = Kind::JitDump(Box::new(dump)),
                None => mapped.binary = self.binaries.open(event.task.pid, &mapped.mapping),
            }
        }
        if let Kind::Sample(sample) = &event.kind {
            if self.held_bytes + self.batch_bytes > UNSENT_BYTES {
                self.dropped.resize(self.dropped.len().max(sample.profile + 1), 0);
                self.dropped[sample.profile] += 1;
                return;
            }
            self.held_bytes += event_bytes(&event);
        }
        self.hooks.notice(&event);
        self.orderer.push(event);
    }

    /// Gives each event up to a time to `add`, in order, which puts it into the batch.
    pub(crate) fn release(
        &mut self,
        until_ns: u64,
        mut add: impl FnMut(Event<Capture>, &mut Vec<Event<Capture>>),
    ) {
        let mut emit = |event| add(event, &mut self.batch);
        for event in self.orderer.take_until(until_ns) {
            if let Some(gaps) = &mut self.gaps {
                gaps.observe(&event, &mut emit);
            }
            if let Kind::Sample(_) = event.kind {
                let bytes = event_bytes(&event);
                self.held_bytes -= bytes;
                self.batch_bytes += bytes;
            }
            emit(event);
        }
        if let Some(gaps) = &mut self.gaps {
            gaps.advance(until_ns, &mut emit);
        }
    }

    /// How often to send. Each batch wakes two threads, so they are rare unless deep stacks are
    /// being completed: that reads the program once a batch, and should be soon after the samples.
    pub(crate) fn batch_interval_ns(&self) -> u64 {
        if self.batch_bytes >= BATCH_BYTES {
            0
        } else if self.has_deep_stacks() {
            6 * MS
        } else {
            20 * MS
        }
    }

    /// Whether stacks are being completed from the running program, which cannot wait.
    pub(crate) fn has_deep_stacks(&self) -> bool {
        self.pace.has_deep_stacks.load(Ordering::Relaxed)
    }

    /// Sends the batch to the unwinder.
    pub(crate) fn send(&mut self) {
        if !self.batch.is_empty() {
            let batch = std::mem::take(&mut self.batch);
            self.batch_bytes = 0;
            self.post(Message::Events(batch));
        }
    }

    /// Whether the last checkpoint is done, and was long enough ago for what it cost.
    pub(crate) fn allows_checkpoint(&self) -> bool {
        now_ns() >= self.pace.next_checkpoint_ns.load(Ordering::Relaxed)
    }

    /// Asks for a bundle of all the events that have been released.
    pub(crate) fn checkpoint(&mut self, draft: Draft) {
        self.send();
        self.pace.next_checkpoint_ns.store(u64::MAX, Ordering::Relaxed);
        self.post(Message::Checkpoint(self.closing(draft)));
    }

    /// Asks for an update of the live view, with all the events that have been released.
    pub(crate) fn update(&mut self, run: Run) {
        self.send();
        self.post(Message::Update(Box::new(run)));
    }

    pub(super) fn end(mut self, draft: Draft) {
        if let Some(gaps) = &mut self.gaps {
            gaps.finish(&mut |event| self.batch.push(event));
        }
        self.send();
        self.post(Message::End(self.closing(draft)));
    }

    fn closing(&self, mut draft: Draft) -> Box<Closing> {
        for (losses, dropped) in draft.losses.iter_mut().zip(&self.dropped) {
            losses.samples += dropped;
        }
        Box::new(Closing { draft, uncovered_ns: self.gaps.as_ref().and_then(Gaps::uncovered_ns) })
    }

    fn post(&self, message: Message<Capture>) {
        // It fails only after a thread has stopped, which joining that thread reports.
        let bytes = message.bytes();
        self.sender.send(message, bytes);
    }
}
