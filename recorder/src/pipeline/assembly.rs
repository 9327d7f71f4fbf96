//! The pipeline's last thread: it names stacks, builds the run, and makes checkpoints on the way.

use std::sync::atomic::Ordering;
use std::thread::{self, Scope};

use perfolio_bundle::{Builder, Bundle, Invalid, Rewriter, Run};

use super::message::{Closing, Draft, Message, Pace};
use super::queue::Receiver;
use super::stack_limit::StackLimit;
use crate::assemble::{Assembler, Budget, Coarseness, Runs, Threads, shorten_inputs};
use crate::clock::{MS, now_ns};
use crate::compilers::Folder;
use crate::kernel::give_back_freed_memory;
use crate::name::Namer;
use crate::observer::Download;
use crate::shared::SharedBuilder;
use crate::stream::{Capture, Event, Stack};

/// From one checkpoint to the next, this many times its cost passes at least.
const CHECKPOINT_REST: u64 = 10;

/// Requests for updates pile up while a large binary is read. Those that come this soon are skipped.
const UPDATE_REST_NS: u64 = 200 * MS;

/// What the pipeline's driver adds to a run, and hears of it.
pub(crate) trait Hooks: Sync {
    /// Where the compilers of the job write their timings, if they are asked to.
    fn compilers_folder(&self) -> Option<&Folder> {
        None
    }
    /// Whether the job is one running process with its descendants. Then the stacks of its waits are
    /// caught, its processes are listed, and its wall clock is shared out.
    fn follows_family(&self) -> bool {
        false
    }
    /// Gets each event as it is taken in, when its process is most likely still there.
    fn notice(&self, _event: &Event<Capture>) {}
    /// Gets a run that has its profiles, for each checkpoint and at the end.
    fn complete(&self, _run: &mut Run, _threads: &mut Threads) {}
    /// Gets all that has been recorded so far.
    fn checkpoint(&self, _bundle: &Bundle) {}
    /// Whether [`Hooks::update`] may be called.
    fn wants_updates(&self) -> bool {
        false
    }
    /// Gets what a live view shows.
    fn update(&self, _bundle: Bundle) {}
    /// Is told again and again while the last samples take long to get their names.
    fn still_finishing(&self, _download: Option<Download>) {}
}

pub(super) struct Assembly<'a, 'b> {
    pub(super) stack_limit: StackLimit,
    pub(super) namer: &'a mut Namer<'b>,
    pub(super) assembler: Assembler<'a>,
    pub(super) builder: &'a SharedBuilder,
    pub(super) start_ns: u64,
    /// The earlier runs, to which this one is added.
    pub(super) runs: &'a mut Runs,
    pub(super) hooks: &'a dyn Hooks,
    pub(super) pace: &'a Pace,
}

impl<'a> Assembly<'a, '_> {
    /// Adds no run if the messages stop before the last.
    pub(super) fn run(mut self, messages: Receiver<Message<Stack>>) -> Result<(), Invalid> {
        thread::scope(|scope| {
            let mut next_update_ns = 0;
            while let Some(message) = messages.receive() {
                match message {
                    Message::Events(events) => {
                        self.stack_limit.adapt(self.builder.lock().tables().stack_count());
                        let mut add = |event| self.assembler.add(&self.namer.name(event));
                        for event in events {
                            self.stack_limit.admit(event, &mut add);
                        }
                        self.assembler.join_ready_timings();
                    }
                    Message::Checkpoint(closing) => self.checkpoint(*closing, scope)?,
                    Message::Update(run) if now_ns() >= next_update_ns => {
                        self.update(*run)?;
                        next_update_ns = now_ns() + UPDATE_REST_NS;
                    }
                    Message::Update(_) => {}
                    Message::End(closing) => {
                        let (run, coarseness) = self.complete(*closing, true);
                        self.runs.push(run, coarseness, Budget::default());
                    }
                }
            }
            Ok(())
        })
    }

    /// A large bundle takes seconds to write, so a copy is written by a thread of its own.
    fn checkpoint<'scope>(
        &mut self,
        closing: Closing,
        scope: &'scope Scope<'scope, '_>,
    ) -> Result<(), Invalid>
    where
        'a: 'scope,
    {
        let began_ns = now_ns();
        let (mut run, _) = self.complete(closing, false);
        run.warn("The recording was cut short: this is what it had saved on the way.");
        let mut runs = self.runs.list.clone();
        runs.push(run);
        self.namer.settle_code(&mut runs);
        let tables = self.builder.lock().tables().clone();
        let bundle = Bundle::new(tables, runs, Vec::new())?;
        let (hooks, pace) = (self.hooks, self.pace);
        let rest = move || {
            let rest_ns = (now_ns() - began_ns) * CHECKPOINT_REST;
            pace.next_checkpoint_ns.store(began_ns + rest_ns, Ordering::Relaxed);
        };
        let write = move || {
            hooks.checkpoint(&bundle);
            rest();
        };
        // Where no thread can be started, this checkpoint is left out and the recording goes on.
        if thread::Builder::new().name("checkpoint".into()).spawn_scoped(scope, write).is_err() {
            rest();
        }
        Ok(())
    }

    fn update(&mut self, mut run: Run) -> Result<(), Invalid> {
        self.assembler.fill_live(&mut run);
        self.namer.name_generated(&mut run, self.start_ns);
        shorten_inputs(&mut run);
        let mut builder = Builder::new();
        let run = Rewriter::new(self.builder.lock().tables(), &mut builder).run(&run);
        self.hooks.update(builder.finish(vec![run])?);
        Ok(())
    }

    fn complete(&mut self, closing: Closing, is_final: bool) -> (Run, Coarseness) {
        self.stack_limit.flush(&mut |event| self.assembler.add(&self.namer.name(event)));
        if is_final {
            self.assembler.join_all_timings();
        }
        // The copy that follows is the collector's peak.
        give_back_freed_memory();
        let Draft { mut run, losses } = closing.draft;
        let (mut threads, coarseness) =
            self.assembler.fill(&mut run, &losses, closing.uncovered_ns);
        self.stack_limit.add_notes(&mut run);
        self.namer.complete(&mut run, self.start_ns, is_final);
        self.hooks.complete(&mut run, &mut threads);
        run.threads = threads.into_list();
        if is_final {
            self.assembler.share_wall_clock(&mut run, coarseness);
        }
        shorten_inputs(&mut run);
        (run, coarseness)
    }
}
