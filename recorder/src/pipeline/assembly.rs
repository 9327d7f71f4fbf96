//! The pipeline's last thread: it names stacks, builds the run, and makes checkpoints on the way.

use std::sync::atomic::Ordering;
use std::sync::mpsc::Receiver;

use perfolio_bundle::{Bundle, Invalid, Run};

use super::message::{Closing, Draft, Message, Pace};
use crate::assemble::{Assembler, Threads};
use crate::clock::now_ns;
use crate::name::Namer;
use crate::shared::SharedBuilder;
use crate::stream::Stack;

/// From one checkpoint to the next, this many times its cost passes at least.
const CHECKPOINT_REST: u64 = 10;

/// What the pipeline's driver adds to a run, and hears of it.
pub(crate) trait Hooks: Sync {
    /// Gets a run that has its profiles, for each checkpoint and at the end.
    fn complete(&self, _run: &mut Run, _threads: &mut Threads) {}
    /// Gets all that has been recorded so far.
    fn checkpoint(&self, _bundle: &Bundle) {}
    /// Is told again and again while the last samples take long to get their names.
    fn still_finishing(&self) {}
}

pub(super) struct Assembly<'a, 'b> {
    pub(super) namer: &'a mut Namer<'b>,
    pub(super) assembler: Assembler<'a>,
    pub(super) builder: &'a SharedBuilder,
    /// The earlier runs, to which this one is added.
    pub(super) runs: &'a mut Vec<Run>,
    pub(super) hooks: &'a dyn Hooks,
    pub(super) pace: &'a Pace,
}

impl Assembly<'_, '_> {
    /// Adds no run if the messages stop before the last.
    pub(super) fn run(mut self, messages: Receiver<Message<Stack>>) -> Result<(), Invalid> {
        for message in messages {
            match message {
                Message::Events(events) => {
                    for event in events {
                        self.assembler.add(&self.namer.name(event));
                    }
                }
                Message::Checkpoint(closing) => {
                    let began_ns = now_ns();
                    self.checkpoint(*closing)?;
                    let rest_ns = (now_ns() - began_ns) * CHECKPOINT_REST;
                    self.pace.next_checkpoint_ns.store(began_ns + rest_ns, Ordering::Relaxed);
                }
                Message::End(closing) => {
                    let run = self.complete(*closing);
                    self.runs.push(run);
                }
            }
        }
        Ok(())
    }

    fn checkpoint(&mut self, closing: Closing) -> Result<(), Invalid> {
        let mut run = self.complete(closing);
        run.warn("The recording was cut short: this is what it had saved on the way.");
        self.runs.push(run);
        let tables = self.builder.lock().tables().clone();
        let bundle = Bundle::new(tables, std::mem::take(self.runs), Vec::new())?;
        self.hooks.checkpoint(&bundle);
        (_, *self.runs, _) = bundle.into_parts();
        self.runs.pop();
        Ok(())
    }

    fn complete(&mut self, closing: Closing) -> Run {
        let Draft { mut run, losses } = closing.draft;
        let mut threads = self.assembler.fill(&mut run, &losses, closing.uncovered_ns);
        self.namer.add_notes(&mut run);
        self.hooks.complete(&mut run, &mut threads);
        run.threads = threads.into_list();
        run
    }
}
