//! The two threads behind the collector: one unwinds, and one names addresses and builds the run.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use perfolio_bundle::Run;

use super::Progress;
use super::assembly::Assembly;
use crate::Error;
use crate::binary::Origin;
use crate::kernel::{Losses, now_ns};
use crate::stream::Event;
use crate::symbols::Symbols;
use crate::unwind::Unwinder;

/// Batches hold stack copies until they are unwound, and little afterwards. When a queue is full
/// the collector waits, and the kernel counts what it has to drop.
const COPIED_BATCHES: usize = 128;
const UNWOUND_BATCHES: usize = 8192;
/// A run that takes longer than this to finish says so.
const QUIET_FINISH: Duration = Duration::from_millis(300);

/// A run without what the assembler adds.
pub(super) struct Draft {
    pub(super) run: Run,
    pub(super) losses: Losses,
    pub(super) misses_kernel: bool,
}

pub(super) enum Message {
    Events(Vec<Event>),
    Checkpoint(Box<Draft>),
    End(Box<Draft>),
}

/// What the later threads ask of the collector.
#[derive(Default)]
struct Pace {
    /// The earliest time for another checkpoint.
    rests_until_ns: AtomicU64,
    has_deep_stacks: AtomicBool,
}

pub(super) struct Pipeline<'a> {
    sender: SyncSender<Message>,
    pace: &'a Pace,
}

impl Pipeline<'_> {
    /// Each batch wakes two threads, so they are rare unless live stacks are being read: that
    /// happens once a batch, and should be soon after the samples.
    pub(super) fn batch_interval_ns(&self) -> u64 {
        if self.pace.has_deep_stacks.load(Ordering::Relaxed) { 6_000_000 } else { 20_000_000 }
    }

    pub(super) fn send(&self, events: &mut Vec<Event>) {
        if !events.is_empty() {
            self.post(Message::Events(std::mem::take(events)));
        }
    }

    pub(super) fn wants_checkpoint(&self) -> bool {
        now_ns() >= self.pace.rests_until_ns.load(Ordering::Relaxed)
    }

    pub(super) fn checkpoint(&self, draft: Draft) {
        self.pace.rests_until_ns.store(u64::MAX, Ordering::Relaxed);
        self.post(Message::Checkpoint(Box::new(draft)));
    }

    fn post(&self, message: Message) {
        // It fails only after a thread has panicked, which joining that thread reports.
        let _ = self.sender.send(message);
    }
}

/// Runs `collect` on this thread with the other two behind it, and completes its draft.
pub(super) fn run<T>(
    assembly: Assembly,
    symbols: &mut Symbols,
    collect: impl FnOnce(&Pipeline) -> Result<(Draft, T), Error>,
) -> Result<T, Error> {
    let (pace, observer) = (&Pace::default(), assembly.observer);
    thread::scope(|scope| {
        let (sender, copied) = sync_channel(COPIED_BATCHES);
        let (forward, unwound) = sync_channel(UNWOUND_BATCHES);
        let (deliver, finished) = sync_channel(1);
        let named = |name: &str| thread::Builder::new().name(name.into());
        let failed = Error::during("start a thread");
        named("unwinder")
            .spawn_scoped(scope, move || unwind(&copied, &forward, pace))
            .map_err(&failed)?;
        let assemble =
            move || deliver.send(assembly.assemble(symbols, unwound, &pace.rests_until_ns));
        named("assembler").spawn_scoped(scope, assemble).map_err(&failed)?;

        let pipeline = Pipeline { sender, pace };
        let (draft, outcome) = collect(&pipeline)?;
        pipeline.post(Message::End(Box::new(draft)));
        drop(pipeline);
        loop {
            match finished.recv_timeout(QUIET_FINISH) {
                Ok(assembled) => return Ok(assembled.map(|()| outcome)?),
                Err(RecvTimeoutError::Timeout) => observer.progress(Progress::Finishing),
                Err(error) => {
                    return Err(Error::during("finish the run")(std::io::Error::other(error)));
                }
            }
        }
    })
}

/// A batch with a stack to complete waits for later readings, and holds up those behind it.
fn unwind(messages: &Receiver<Message>, forward: &SyncSender<Message>, pace: &Pace) {
    let (mut unwinder, mut held) = (Unwinder::new(Origin::Live), VecDeque::new());
    loop {
        let mut received = if held.is_empty() {
            let Ok(message) = messages.recv() else { return };
            Some(message)
        } else {
            messages.recv_timeout(Duration::from_nanos(Unwinder::PATIENCE_NS)).ok()
        };
        // On the events' clock: how far they have been handled, and when this message may go on.
        let (handled_ns, due_ns) = match &mut received {
            Some(Message::Events(events)) => {
                events.iter_mut().for_each(|event| unwinder.handle(event));
                unwinder.look();
                let last_ns = events.last().and_then(|last| last.time_ns).unwrap_or(0);
                let waits = events.iter().any(Event::has_loose_end);
                (last_ns, if waits { last_ns + Unwinder::PATIENCE_NS } else { 0 })
            }
            Some(Message::Checkpoint(_)) => (0, 0),
            Some(Message::End(_)) | None => (u64::MAX, 0),
        };
        held.extend(received.map(|message| (due_ns, message)));
        while let Some((_, mut message)) = held.pop_front_if(|(due_ns, _)| *due_ns <= handled_ns) {
            if let Message::Events(events) = &mut message {
                unwinder.complete(events);
            }
            if forward.send(message).is_err() {
                return;
            }
        }
        pace.has_deep_stacks.store(!held.is_empty(), Ordering::Relaxed);
    }
}
