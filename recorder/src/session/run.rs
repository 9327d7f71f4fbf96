//! Setting one run up: the job, what watches it, and the pipeline behind them.

use std::os::fd::BorrowedFd;

use perfolio_bundle::{Bundle, Run, RunInfo};
use perfolio_instrument_host::{Host, Marks};
use regex_lite::Regex;

use super::command::Outcome;
use super::job::{Job, Plan};
use super::passes::Passes;
use super::quality;
use super::runtimes::{Leftovers, Switch};
use super::turns::{Turns, Watched};
use super::watchers::Watchers;
use crate::assemble::Threads;
use crate::binary::Origin;
use crate::catalog::{Catalog, EventChoice};
use crate::clock::await_whole_millisecond;
use crate::compilers::{self, Folder};
use crate::counting::PhaseCounts;
use crate::kernel::{RaisedLimits, Signals};
use crate::pipeline::{Hooks, Pipeline};
use crate::preload::{self, Hook};
use crate::shared::{Shared, SharedBuilder};
use crate::source::Flow;
use crate::source::heap::{self, HeapSampler};
use crate::stream::{Capture, Event};
use crate::sysfs::Sysfs;
use crate::{Download, Error, Observer, Options, Progress, Target};

/// What the runs of one recording share.
pub(super) struct Setup<'a> {
    pub(super) options: &'a Options,
    pub(super) observer: &'a dyn Observer,
    builder: &'a SharedBuilder,
    plan: Plan,
    switch: Option<Switch>,
    /// With `--compiler-passes`: what asks the compilers, or why they cannot be asked.
    compilers: Option<std::io::Result<compilers::Switch>>,
    /// The same with `--heap`.
    heap: Option<std::io::Result<Hook>>,
    events: EventChoice,
    cpus: Vec<u32>,
    tokens: Option<Regex>,
}

/// What differs between the runs of one recording.
pub(super) struct Occasion<'a> {
    /// The run's number, from 0.
    pub(super) number: u32,
    pub(super) signals: &'a Signals,
    /// Is given the job's process once all is set up, just before the clock starts.
    pub(super) when_ready: &'a mut dyn FnMut(i32) -> Result<(), Error>,
}

impl<'a> Setup<'a> {
    /// Call it before catching signals. A command's output goes to `output`, if there is one.
    pub(super) fn new(
        options: &'a Options,
        observer: &'a dyn Observer,
        builder: &'a SharedBuilder,
        output: Option<BorrowedFd>,
    ) -> Result<Self, Error> {
        let switch = match &options.target {
            Target::Command(words) if options.jit => Some(Switch::new(words)),
            _ => None,
        };
        let is_command = matches!(options.target, Target::Command(_));
        let compilers = (is_command && options.compiler_passes).then(compilers::Switch::new);
        let mut variables = switch.as_ref().map(|it| it.variables.clone()).unwrap_or_default();
        if let Some(Ok(compilers)) = &compilers {
            variables.extend_from_slice(&compilers.variables);
        }
        let heap = options.heap.filter(|_| is_command).map(|_| heap::install());
        let heap_hook = heap.iter().flatten().next();
        variables.extend(heap_hook.map(heap::variable));
        // The heap's hook comes first, so that it also sees an allocator that the user preloads.
        let compilers_hook = compilers.iter().flatten().next().map(|switch| &switch.hook);
        variables.extend(preload::variables(heap_hook, compilers_hook));
        let plan = Plan::new(&options.target, &variables, output)?;
        let catalog = Catalog::new(&Sysfs::real());
        let tokens = options.phase_tokens.as_deref().map(Regex::new).transpose();
        Ok(Self {
            options,
            observer,
            builder,
            plan,
            switch,
            compilers,
            heap,
            events: EventChoice::new(&catalog, &options.events)?,
            cpus: catalog.online,
            tokens: tokens.map_err(|error| Error::BadPattern(error.to_string()))?,
        })
    }

    pub(super) fn pipeline(&self) -> Pipeline<'a> {
        let mut pipeline = Pipeline::new(Origin::Live, self.builder);
        if self.options.assembly {
            pipeline.keep_code();
        }
        pipeline
    }

    /// Adds one run to the pipeline's.
    pub(super) fn record_run(
        &self,
        Occasion { number, signals, when_ready }: Occasion,
        pipeline: &mut Pipeline,
    ) -> Result<Outcome, Error> {
        let (options, mut base) = (self.options, Run::default());
        let (host, marks) = offer_instruments(options, &mut base).unzip();
        let mut job = Job::prepare(&self.plan, host.as_ref(), self.tokens.as_ref())?;
        let _limits = RaisedLimits::new();
        let Watchers { mut sampler, mut counters, is_traced } =
            Watchers::open(options, &self.events, &self.cpus, &job, &mut base)?;
        for warning in self.switch.iter().flat_map(|switch| &switch.warnings) {
            base.warn(warning);
        }
        if let Some(Err(error)) = &self.compilers {
            base.warn(format!("The compilers could not be asked for their passes: {error}."));
        }
        match &self.heap {
            Some(Ok(hook)) => {
                let opened = HeapSampler::open(hook, options, sampler);
                sampler = Box::new(opened.map_err(Error::during("prepare to sample the heap"))?);
            }
            Some(Err(error)) => base.warn(format!("The heap could not be sampled: {error}.")),
            None => {}
        }
        base.info = describe(options, &job, number);
        base.wall.cpus = job.allowed_cpus(&self.cpus);

        job.root().map_or(Ok(()), when_ready)?;
        let (start_ns, started_unix_ms) = await_whole_millisecond();
        base.info.started_unix_ms = Some(started_unix_ms);
        sampler.start()?;
        let ledger = counters.start().map_err(Error::during("start the counters"))?;
        let passes = Passes::new(host, self.builder, start_ns);
        let misses_kernel = sampler.misses_kernel();
        let leftovers = self.switch.as_ref().map(|switch| Shared::new(Leftovers::new(switch)));
        let timings = self.compilers.iter().flatten().next().map(|switch| &switch.folder);
        let hooks = LiveHooks {
            passes: &passes,
            observer: self.observer,
            misses_kernel,
            leftovers,
            timings,
            follows_family: job.root().is_some(),
            wants_pass_counters: options.pass_counters,
        };
        let mut outcome = Outcome::default();
        pipeline.run(sampler.profiles(), start_ns, &hooks, |intake| {
            let mut running = job.running_processes(start_ns, options.sample);
            // A large system takes longer to read than the sampler's buffers take to fill.
            while !is_traced && intake.pull(&mut running)? == Flow::Continues {
                intake.pull(sampler.as_mut())?;
            }
            job.release()?;
            let counts = PhaseCounts::new(ledger, start_ns);
            let watched = Watched { job, sampler, counters, counts, marks, passes: &passes };
            let turns = Turns::new(watched, intake, base, start_ns);
            let draft;
            (draft, outcome) = turns.run(signals, self.observer, options.duration)?;
            Ok(draft)
        })?;
        Ok(outcome)
    }
}

struct LiveHooks<'a> {
    passes: &'a Passes<'a>,
    observer: &'a dyn Observer,
    misses_kernel: bool,
    leftovers: Option<Shared<Leftovers<'a>>>,
    timings: Option<&'a Folder>,
    follows_family: bool,
    wants_pass_counters: bool,
}

impl Hooks for LiveHooks<'_> {
    fn compilers_folder(&self) -> Option<&Folder> {
        self.timings
    }

    fn follows_family(&self) -> bool {
        self.follows_family
    }

    fn notice(&self, event: &Event<Capture>) {
        if let Some(leftovers) = &self.leftovers {
            leftovers.lock().notice(event);
        }
    }

    fn complete(&self, run: &mut Run, threads: &mut Threads) {
        quality::assess(run, self.misses_kernel);
        self.passes.fill(run, threads);
        if self.wants_pass_counters {
            quality::assess_pass_counters(run);
        }
    }

    fn checkpoint(&self, bundle: &Bundle) {
        self.observer.checkpoint(bundle);
    }

    fn wants_updates(&self) -> bool {
        self.observer.wants_updates()
    }

    fn update(&self, bundle: Bundle) {
        self.observer.update(bundle);
    }

    fn still_finishing(&self, download: Option<Download>) {
        match download {
            Some(download) => self.observer.download(&download),
            None => self.observer.progress(Progress::Finishing),
        }
    }
}

/// Only a command that we start can be told where to put its instruments' data.
fn offer_instruments(options: &Options, run: &mut Run) -> Option<(Host, Marks)> {
    let Target::Command(_) = options.target else { return None };
    let created = Host::create(&options.instruments).and_then(|host| {
        if options.pass_counters {
            host.count_passes()?;
        }
        let marks = host.marks()?;
        Ok((host, marks))
    });
    created
        .inspect_err(|error| run.warn(format!("Instruments and phase marks are off: {error}.")))
        .ok()
}

fn describe(options: &Options, job: &Job, number: u32) -> RunInfo {
    let (label, command) = job.label_and_command();
    let mut info = RunInfo {
        label,
        command,
        origin: RunInfo::RECORDED.into(),
        host: Sysfs::real().host(),
        repeat: options.repeat.map(|_| number),
        ..RunInfo::default()
    };
    options.labels.iter().for_each(|label| info.set_label(label.clone()));
    info
}
