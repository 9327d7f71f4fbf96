//! From unwound events to the profiles and threads of a run.

mod threads;
mod waits;

use perfolio_bundle::{FrameId, FrameKind, Profile, ProfileKind, Run, StackId, Unit};

pub(crate) use self::threads::Threads;
use self::waits::{Wait, Waits};
use crate::shared::SharedBuilder;
use crate::stream::{Event, Kind, Reach, Sample};
use crate::symbols::Symbols;

const CUT: &str = "[cut stack]";
/// How many unreadable binaries a warning names.
const NAMED_BINARIES: usize = 5;

/// Takes events in time order.
pub(crate) struct Assembler<'a> {
    builder: &'a SharedBuilder,
    symbols: &'a mut Symbols,
    start_ns: u64,
    profiles: Vec<Profile>,
    lent_profiles: usize,
    threads: Threads,
    waits: Waits,
    frames: Vec<FrameId>,
    completed_stacks: u64,
    /// Whether a stack stayed cut because its process's memory may not be read.
    lacks_permission: bool,
}

impl<'a> Assembler<'a> {
    /// Samples go into `profiles`, with their times counted from `start_ns`.
    pub(crate) fn new(
        builder: &'a SharedBuilder,
        symbols: &'a mut Symbols,
        profiles: Vec<Profile>,
        start_ns: u64,
    ) -> Self {
        let (threads, waits, frames, completed_stacks, lacks_permission) = Default::default();
        Self {
            builder,
            symbols,
            start_ns,
            profiles,
            lent_profiles: 0,
            threads,
            waits,
            frames,
            completed_stacks,
            lacks_permission,
        }
    }

    pub(crate) fn handle(&mut self, event: &Event) {
        let time_ns = event.time_ns.map(|time_ns| time_ns.saturating_sub(self.start_ns));
        let task = event.task;
        match (&event.kind, time_ns) {
            (Kind::Sample(sample), _) => self.sample(event, sample, time_ns),
            (Kind::Map(mapping), _) => {
                mapping.binary.iter().for_each(|binary| self.symbols.add_binary(binary));
            }
            (Kind::Fork { parent }, _) => self.threads.fork(task, *parent),
            (Kind::Name { name, exec }, _) => self.threads.rename(task, name, *exec),
            (Kind::Input(input), _) => self.threads.set_input(task.pid, input),
            (Kind::Exit, _) => {
                self.threads.exit(task);
                self.symbols.forget_process(task.tid);
            }
            (Kind::SwitchOut { preempted }, Some(time_ns)) if self.threads.can_wait(task) => {
                let wait = self.wait(event, if *preempted { "[preempted]" } else { "[sleeping]" });
                self.waits.begin(wait, time_ns);
            }
            (Kind::SwitchIn, Some(time_ns)) if self.threads.can_wait(task) => {
                self.waits.end(self.threads.id(task), time_ns);
            }
            (Kind::Lost(_), _) => self.waits.abandon_open(),
            (Kind::Boundary, _) => self.waits.flush(),
            _ => {}
        }
    }

    /// A wait's stack is its passes and then the marker, so that its flamegraph tells passes apart.
    fn wait(&mut self, event: &Event, marker: &str) -> Wait {
        let mut builder = self.builder.lock();
        let marker = builder.named_frame(marker, FrameKind::Marker);
        let stack = builder.push(event.pass.unwrap_or(StackId::EMPTY), marker);
        Wait { thread: self.threads.id(event.task), stack, pass: event.pass }
    }

    fn sample(&mut self, event: &Event, sample: &Sample, time_ns: Option<u64>) {
        let Some(profile) = self.profiles.get_mut(sample.profile) else { return };
        self.frames.clear();
        let reach = sample.stack.reach;
        self.completed_stacks += u64::from(reach == Reach::Completed);
        self.lacks_permission |= reach == Reach::CutAndForbidden;
        if matches!(reach, Reach::Cut | Reach::CutAndForbidden) {
            self.frames.push(self.builder.lock().named_frame(CUT, FrameKind::Marker));
            *profile.quality.cut.get_or_insert(0) += 1;
        }
        self.symbols.resolve(event.task.pid, &sample.stack, self.builder, &mut self.frames);
        let mut builder = self.builder.lock();
        if self.frames.is_empty() {
            self.frames.push(builder.named_frame("[unknown]", FrameKind::Native));
        }
        profile.samples.push(perfolio_bundle::Sample {
            stack: builder.stack(self.frames.iter().copied()),
            weight: sample.weight,
            time_ns,
            thread: Some(self.threads.id(event.task)),
            cpu: event.cpu,
            pass: event.pass,
        });
    }

    /// Moves the profiles into a run, and gives its threads, to which the caller may add.
    pub(crate) fn fill(&mut self, run: &mut Run) -> Threads {
        self.add_notes(run);
        run.profiles = std::mem::take(&mut self.profiles);
        self.lent_profiles = run.profiles.len();
        let samples = self.waits.clone().finish(run.info.duration_ns.unwrap_or(0));
        if !samples.is_empty() {
            let empty = Profile::new("off-cpu", Unit::nanoseconds(), ProfileKind::Waiting);
            run.profiles.push(Profile { samples, ..empty });
        }
        self.threads.clone()
    }

    /// Goes on after [`Assembler::fill`], with the profiles that it put into `run`.
    pub(crate) fn take_back(&mut self, run: Run) {
        self.profiles = run.profiles;
        self.profiles.truncate(self.lent_profiles);
    }

    fn add_notes(&self, run: &mut Run) {
        if self.completed_stacks > 0 {
            let sampled: usize = self.profiles.iter().map(|profile| profile.samples.len()).sum();
            run.inform(format!(
                "{:.1}% of the stacks were deeper than a sample copies, and were completed from the running program.",
                self.completed_stacks as f64 * 100.0 / sampled as f64
            ));
        }
        if self.lacks_permission {
            run.inform("Deep stacks could not be completed: that needs the permission to attach a debugger. `perfolio doctor` tells what would give it.");
        }
        if self.waits.grain_ns > 0 {
            run.inform(format!(
                "There were many waits, so those under {} µs are merged on the timeline; their totals are exact.",
                self.waits.grain_ns / 1000
            ));
        }
        let unreadable = &self.symbols.unreadable;
        if !unreadable.is_empty() {
            let mut names: Vec<_> = unreadable.iter().take(NAMED_BINARIES).cloned().collect();
            if unreadable.len() > NAMED_BINARIES {
                names.push(format!("and {} more", unreadable.len() - NAMED_BINARIES));
            }
            run.warn(format!("No function names for {}.", names.join(", ")));
        }
    }
}
