//! The stages on their threads. Slow work, such as reading a large binary's debug information, must
//! never hold up a source: the kernel drops the samples that are not collected in time.
//!
//! ```text
//! the caller's thread      "unwinder"      "assembler"
//! source -> order      ->    unwind    ->  name -> assemble
//! ```
//!
//! On a machine with many CPUs, the unwinder shares each large batch out among several threads.

mod assembly;
mod gaps;
mod intake;
mod message;
mod queue;
mod stack_limit;
mod steal;
mod unwinding;

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::thread;
use std::time::Duration;

use perfolio_bundle::{Profile, Run};

use self::assembly::Assembly;
pub(crate) use self::assembly::Hooks;
use self::gaps::Gaps;
pub(crate) use self::intake::Intake;
pub(crate) use self::message::Draft;
use self::message::Pace;
use self::queue::queue;
use self::stack_limit::StackLimit;
use crate::Error;
use crate::assemble::{self, Assembler, Budget, Runs};
use crate::binary::{Binaries, Origin};
use crate::debuginfod::Debuginfod;
use crate::jit::DumpOpener;
use crate::name::Namer;
use crate::shared::SharedBuilder;
use crate::unwind::Unwinder;

/// Batches hold stack copies until they are unwound, and little afterwards. When a queue is full
/// the intake waits, and the kernel counts what it has to drop.
const COPIED_BYTES: usize = 96 << 20;
const UNWOUND_BYTES: usize = 160 << 20;
/// One thread unwinds the samples of this many busy CPUs with room to spare.
const CPUS_PER_UNWINDER: usize = 16;
/// Each remembers for itself the unwind rules that it has met.
const MAX_UNWINDERS: usize = 8;
/// A run that takes longer than this to finish says so.
const QUIET_FINISH: Duration = Duration::from_millis(300);

/// Makes runs, one after another. They share their binaries, so that each is read once.
pub(crate) struct Pipeline<'a> {
    origin: Origin,
    builder: &'a SharedBuilder,
    binaries: Binaries,
    namer: Namer<'a>,
    pub(crate) debuginfod: Arc<Debuginfod>,
    runs: Runs,
    /// How many threads may unwind at once.
    pub(crate) unwinders: usize,
}

impl<'a> Pipeline<'a> {
    /// The runs' strings, frames and stacks go into `builder`.
    pub(crate) fn new(origin: Origin, builder: &'a SharedBuilder) -> Self {
        let debuginfod = Arc::new(Debuginfod::from_environment());
        let mut binaries = Binaries::new(origin);
        binaries.debuginfod = Arc::clone(&debuginfod);
        let namer = Namer::new(builder, Arc::clone(&debuginfod));
        let cpus = thread::available_parallelism().map_or(1, usize::from);
        let unwinders = cpus.div_ceil(CPUS_PER_UNWINDER).min(MAX_UNWINDERS);
        Self { origin, builder, binaries, namer, debuginfod, runs: Runs::default(), unwinders }
    }

    /// From here on, keeps the machine code of the hot functions and the instruction of each sample.
    pub(crate) fn keep_code(&mut self) {
        self.binaries.copies_code = true;
        self.namer.keep_code();
    }

    /// The runs that have been made.
    pub(crate) fn runs(&mut self) -> &mut [Run] {
        &mut self.runs.list
    }

    /// Forgets all but the first `count` runs.
    pub(crate) fn truncate(&mut self, count: usize) {
        self.runs.truncate(count);
    }

    pub(crate) fn into_runs(mut self) -> Vec<Run> {
        self.namer.settle_code(&mut self.runs.list);
        self.namer.finish(self.runs.list)
    }

    /// Makes one run of these profiles, with times counted from `start_ns`. `feed` runs on this
    /// thread: it gives the events to the intake, and then returns the rest of the run.
    pub(crate) fn run(
        &mut self,
        profiles: Vec<Profile>,
        start_ns: u64,
        hooks: &dyn Hooks,
        feed: impl FnOnce(&mut Intake) -> Result<Draft, Error>,
    ) -> Result<(), Error> {
        let (origin, pace) = (self.origin, &Pace::default());
        // An imported file keeps the totals that perf would report.
        let cpu_profile = assemble::cpu_profile(&profiles).filter(|_| origin == Origin::Live);
        let gaps =
            cpu_profile.and_then(|at| Some(Gaps::new(at, profiles[at].quality.frequency_hz?)));
        let budget = self.runs.budget_for_next(Budget::default());
        let unwinder = Unwinder::new(origin, self.unwinders);
        let mut assembler = Assembler::new(self.builder, profiles, cpu_profile, start_ns, budget);
        if hooks.follows_family() {
            assembler.follow_family();
        }
        if hooks.wants_updates() {
            assembler.expect_updates();
        }
        if let Some(folder) = hooks.compilers_folder() {
            assembler.expect_compilers(folder).map_err(Error::during("start a thread"))?;
        }
        let assembly = Assembly {
            stack_limit: StackLimit::new(budget.stacks),
            namer: &mut self.namer,
            assembler,
            builder: self.builder,
            start_ns,
            runs: &mut self.runs,
            hooks,
            pace,
        };
        thread::scope(|scope| {
            let (to_unwinder, copied) = queue(COPIED_BYTES);
            let (to_assembler, unwound) = queue(UNWOUND_BYTES);
            let (deliver, finished) = sync_channel(1);
            let named = |name: &str| thread::Builder::new().name(name.into());
            named("unwinder")
                .spawn_scoped(scope, move || unwinding::run(unwinder, &copied, &to_assembler, pace))
                .map_err(Error::during("start a thread"))?;
            named("assembler")
                .spawn_scoped(scope, move || deliver.send(assembly.run(unwound)))
                .map_err(Error::during("start a thread"))?;

            let dumps = DumpOpener::new(origin);
            let mut intake = Intake::new(&mut self.binaries, dumps, gaps, to_unwinder, pace, hooks);
            let draft = feed(&mut intake)?;
            intake.end(draft);
            loop {
                match finished.recv_timeout(QUIET_FINISH) {
                    Ok(assembled) => return Ok(assembled?),
                    Err(RecvTimeoutError::Timeout) => {
                        hooks.still_finishing(self.debuginfod.current())
                    }
                    Err(error) => {
                        return Err(Error::during("finish the run")(std::io::Error::other(error)));
                    }
                }
            }
        })
    }
}
