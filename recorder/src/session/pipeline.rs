//! The two threads behind the collector: one unwinds, and one names addresses and builds the run.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::Duration;

use perfolio_bundle::{Bundle, Profile, Run};
use perfolio_instrument_host::Host;

use super::{Observer, Progress};
use crate::Error;
use crate::assemble::Assembler;
use crate::binary::Origin;
use crate::kernel::{Losses, now_ns};
use crate::shared::{Shared, SharedBuilder};
use crate::stream::{Event, Task};
use crate::symbols::Symbols;
use crate::unwind::Unwinder;

/// Batches hold stack copies until they are unwound, and little afterwards. When a queue is full
/// the collector waits, and the kernel counts what it has to drop.
const COPIED_BATCHES: usize = 64;
const UNWOUND_BATCHES: usize = 4096;
/// After a checkpoint, this many times its cost passes before the next.
const CHECKPOINT_REST: u64 = 10;
const PATIENCE: Duration = Duration::from_millis(300);

/// A run without what the assembler adds.
pub(super) struct Draft {
    pub(super) run: Run,
    pub(super) losses: Losses,
    pub(super) misses_kernel: bool,
}

enum Message {
    Events(Vec<Event>),
    Checkpoint(Box<Draft>),
    End(Box<Draft>),
}

pub(super) struct Pipeline<'a> {
    sender: SyncSender<Message>,
    /// The earliest time for another checkpoint.
    rests_until_ns: &'a AtomicU64,
}

impl Pipeline<'_> {
    pub(super) fn send(&self, events: &mut Vec<Event>) {
        if !events.is_empty() {
            self.post(Message::Events(std::mem::take(events)));
        }
    }

    pub(super) fn wants_checkpoint(&self) -> bool {
        now_ns() >= self.rests_until_ns.load(Ordering::Relaxed)
    }

    pub(super) fn checkpoint(&self, draft: Draft) {
        self.rests_until_ns.store(u64::MAX, Ordering::Relaxed);
        self.post(Message::Checkpoint(Box::new(draft)));
    }

    fn post(&self, message: Message) {
        // It fails only after a thread has panicked, which joining that thread reports.
        let _ = self.sender.send(message);
    }
}

/// What the assembling thread works with.
pub(super) struct Assembly<'a> {
    pub(super) builder: &'a SharedBuilder,
    pub(super) host: &'a Shared<Option<Host>>,
    pub(super) symbols: &'a mut Symbols,
    pub(super) profile: Option<Profile>,
    pub(super) earlier_runs: &'a [Run],
    pub(super) observer: &'a dyn Observer,
    pub(super) start_ns: u64,
}

/// Runs `collect` on this thread with the other two behind it, and completes its draft.
pub(super) fn run<T>(
    assembly: Assembly,
    collect: impl FnOnce(&Pipeline) -> Result<(Draft, T), Error>,
) -> Result<(Run, T), Error> {
    let (rests_until_ns, observer) = (&AtomicU64::new(0), assembly.observer);
    thread::scope(|scope| {
        let (sender, copied) = sync_channel(COPIED_BATCHES);
        let (forward, unwound) = sync_channel(UNWOUND_BATCHES);
        let (deliver, finished) = sync_channel(1);
        let named = |name: &str| thread::Builder::new().name(name.into());
        let failed = Error::during("start a thread");
        named("unwinder").spawn_scoped(scope, move || unwind(copied, &forward)).map_err(&failed)?;
        let assemble =
            move || assembly.assemble(unwound, rests_until_ns).map(|run| deliver.send(run).is_ok());
        named("assembler").spawn_scoped(scope, assemble).map_err(&failed)?;

        let pipeline = Pipeline { sender, rests_until_ns };
        let (draft, outcome) = collect(&pipeline)?;
        pipeline.post(Message::End(Box::new(draft)));
        drop(pipeline);
        loop {
            match finished.recv_timeout(PATIENCE) {
                Ok(run) => return Ok((run, outcome)),
                Err(RecvTimeoutError::Timeout) => observer.progress(Progress::Finishing),
                Err(error) => {
                    return Err(Error::during("finish the run")(std::io::Error::other(error)));
                }
            }
        }
    })
}

fn unwind(messages: Receiver<Message>, forward: &SyncSender<Message>) {
    let mut unwinder = Unwinder::new(Origin::Live);
    for mut message in messages {
        if let Message::Events(events) = &mut message {
            events.iter_mut().for_each(|event| unwinder.handle(event));
        }
        if forward.send(message).is_err() {
            return;
        }
    }
}

impl Assembly<'_> {
    fn assemble(self, messages: Receiver<Message>, rests_until_ns: &AtomicU64) -> Option<Run> {
        let Self { builder, host, symbols, profile, earlier_runs, observer, start_ns } = self;
        let is_sampled = profile.is_some();
        let mut assembler =
            Assembler::new(builder, symbols, profile.into_iter().collect(), start_ns);
        let complete =
            |assembler: &Assembler, draft| complete(draft, assembler, host, builder, start_ns);
        for message in messages {
            match message {
                Message::Events(events) => {
                    // Without samples, switches are there only to be counted.
                    let wanted = events.iter().filter(|event| is_sampled || !event.is_switch());
                    wanted.for_each(|event| assembler.handle(event));
                }
                Message::Checkpoint(draft) => {
                    let began_ns = now_ns();
                    let mut run = complete(&assembler, *draft);
                    run.warn("The recording was cut short: this is what it had saved on the way.");
                    let (tables, runs) = (
                        builder.lock().tables().clone(),
                        earlier_runs.iter().cloned().chain([run]),
                    );
                    // Data past a limit is reported once, at the end.
                    if let Ok(bundle) = Bundle::new(tables, runs.collect(), Vec::new()) {
                        observer.checkpoint(&bundle);
                    }
                    rests_until_ns.store(
                        began_ns + (now_ns() - began_ns) * CHECKPOINT_REST,
                        Ordering::Relaxed,
                    );
                }
                Message::End(draft) => return Some(complete(&assembler, *draft)),
            }
        }
        None
    }
}

fn complete(
    Draft { mut run, losses, misses_kernel }: Draft,
    assembler: &Assembler,
    host: &Shared<Option<Host>>,
    builder: &SharedBuilder,
    start_ns: u64,
) -> Run {
    let mut threads = assembler.fill(&mut run);
    super::quality::assess(&mut run, losses, misses_kernel);
    if let Some(host) = host.lock().as_mut() {
        let end_ns = start_ns + run.info.duration_ns.unwrap_or(0);
        host.fill(&mut builder.lock(), &mut run, start_ns, end_ns, |_, seen| {
            threads.id_named(
                Task { pid: seen.pid as i32, tid: seen.tid as i32 },
                seen.name,
                seen.process,
            )
        });
    }
    run.threads = threads.into_list();
    run
}
