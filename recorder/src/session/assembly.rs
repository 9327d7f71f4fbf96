//! The last thread of a recording: it builds the run, and saves checkpoints on the way.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::Receiver;

use perfolio_bundle::{Bundle, Invalid, Profile, Run};
use perfolio_instrument_host::Host;

use super::pipeline::{Draft, Message};
use super::{Observer, quality};
use crate::assemble::Assembler;
use crate::kernel::now_ns;
use crate::shared::{Shared, SharedBuilder};
use crate::stream::Task;
use crate::symbols::Symbols;

/// From one checkpoint to the next, this many times its cost passes at least.
const CHECKPOINT_REST: u64 = 10;

pub(super) struct Assembly<'a> {
    pub(super) builder: &'a SharedBuilder,
    pub(super) host: &'a Shared<Option<Host>>,
    pub(super) observer: &'a dyn Observer,
    /// The earlier runs, to which this one is added.
    pub(super) runs: &'a mut Vec<Run>,
    pub(super) profile: Option<Profile>,
    pub(super) start_ns: u64,
}

impl Assembly<'_> {
    /// Adds no run if the messages stop before the last.
    pub(super) fn assemble(
        mut self,
        symbols: &mut Symbols,
        messages: Receiver<Message>,
        rests_until_ns: &AtomicU64,
    ) -> Result<(), Invalid> {
        let profiles: Vec<_> = self.profile.take().into_iter().collect();
        let is_sampled = !profiles.is_empty();
        let mut assembler = Assembler::new(self.builder, symbols, profiles, self.start_ns);
        for message in messages {
            match message {
                Message::Events(events) => {
                    // Without samples, switches are there only to be counted.
                    let wanted = events.iter().filter(|event| is_sampled || !event.is_switch());
                    wanted.for_each(|event| assembler.handle(event));
                }
                Message::Checkpoint(draft) => {
                    let began_ns = now_ns();
                    self.checkpoint(*draft, &mut assembler)?;
                    let rest_ns = (now_ns() - began_ns) * CHECKPOINT_REST;
                    rests_until_ns.store(began_ns + rest_ns, Ordering::Relaxed);
                }
                Message::End(draft) => {
                    let run = self.complete(*draft, &mut assembler);
                    self.runs.push(run);
                }
            }
        }
        Ok(())
    }

    /// The samples are lent to the bundle and taken back, since a copy would double their memory.
    fn checkpoint(&mut self, draft: Draft, assembler: &mut Assembler) -> Result<(), Invalid> {
        let mut run = self.complete(draft, assembler);
        run.warn("The recording was cut short: this is what it had saved on the way.");
        self.runs.push(run);
        let tables = self.builder.lock().tables().clone();
        let bundle = Bundle::new(tables, std::mem::take(self.runs), Vec::new())?;
        self.observer.checkpoint(&bundle);
        (_, *self.runs, _) = bundle.into_parts();
        self.runs.pop().into_iter().for_each(|run| assembler.take_back(run));
        Ok(())
    }

    fn complete(&self, draft: Draft, assembler: &mut Assembler) -> Run {
        let Draft { mut run, losses, misses_kernel } = draft;
        let mut threads = assembler.fill(&mut run);
        quality::assess(&mut run, losses, misses_kernel);
        if let Some(host) = self.host.lock().as_mut() {
            let end_ns = self.start_ns + run.info.duration_ns.unwrap_or(0);
            host.fill(&mut self.builder.lock(), &mut run, self.start_ns, end_ns, |_, seen| {
                let task = Task { pid: seen.pid as i32, tid: seen.tid as i32 };
                threads.id_named(task, seen.name, seen.process)
            });
        }
        run.threads = threads.into_list();
        run
    }
}
