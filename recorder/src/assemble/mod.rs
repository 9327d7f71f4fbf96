//! The stage that makes the profiles and threads of a run.

mod threads;
mod waits;

use perfolio_bundle::{FrameKind, Profile, ProfileKind, Run, StackId, Unit};

pub(crate) use self::threads::Threads;
use self::waits::{Wait, Waits};
use crate::shared::SharedBuilder;
use crate::source::Losses;
use crate::stream::{Event, Kind, NamedStack, Reach, Sample};

/// Takes events in time order.
pub(crate) struct Assembler<'a> {
    builder: &'a SharedBuilder,
    start_ns: u64,
    profiles: Vec<Profile>,
    /// How many `profiles` holds while it is not lent to a run.
    profile_count: usize,
    threads: Threads,
    waits: Waits,
    completed_stacks: u64,
    /// Whether a stack stayed cut because its process's memory may not be read.
    lacks_permission: bool,
}

impl<'a> Assembler<'a> {
    /// Samples go into `profiles`, with their times counted from `start_ns`.
    pub(crate) fn new(builder: &'a SharedBuilder, profiles: Vec<Profile>, start_ns: u64) -> Self {
        Self {
            builder,
            start_ns,
            profile_count: profiles.len(),
            profiles,
            threads: Threads::default(),
            waits: Waits::default(),
            completed_stacks: 0,
            lacks_permission: false,
        }
    }

    pub(crate) fn add(&mut self, event: &Event<NamedStack>) {
        let time_ns = event.time_ns.map(|time_ns| time_ns.saturating_sub(self.start_ns));
        let task = event.task;
        match &event.kind {
            Kind::Sample(sample) => self.add_sample(event, sample, time_ns),
            Kind::Fork { parent } => self.threads.fork(task, *parent),
            Kind::Name { name, exec } => self.threads.rename(task, name, *exec),
            Kind::Input(input) => self.threads.set_input(task.pid, input),
            Kind::Exit => self.threads.exit(task),
            Kind::SwitchOut { preempted } => {
                if let Some(time_ns) = time_ns.filter(|_| self.keeps_waits_of(event)) {
                    let wait = self.wait(event, *preempted);
                    self.waits.begin(wait, time_ns);
                }
            }
            Kind::SwitchIn => {
                if let Some(time_ns) = time_ns.filter(|_| self.keeps_waits_of(event)) {
                    self.waits.end(self.threads.id(task), time_ns);
                }
            }
            Kind::LostSwitches => self.waits.abandon_open(),
            Kind::PhaseEnd => self.waits.flush(),
            Kind::Unsampled(_) | Kind::Map(_) => {}
        }
    }

    /// In a run without samples, switches are there only to be counted.
    fn keeps_waits_of(&self, event: &Event<NamedStack>) -> bool {
        self.profile_count > 0 && self.threads.can_wait(event.task)
    }

    /// A wait's stack is its passes and then a marker, so that its flamegraph tells passes apart.
    fn wait(&mut self, event: &Event<NamedStack>, preempted: bool) -> Wait {
        let mut builder = self.builder.lock();
        let marker = if preempted { "[preempted]" } else { "[sleeping]" };
        let marker = builder.named_frame(marker, FrameKind::Marker);
        let stack = builder.push(event.pass.unwrap_or(StackId::EMPTY), marker);
        Wait { thread: self.threads.id(event.task), stack, pass: event.pass }
    }

    fn add_sample(
        &mut self,
        event: &Event<NamedStack>,
        sample: &Sample<NamedStack>,
        time_ns: Option<u64>,
    ) {
        let Some(profile) = self.profiles.get_mut(sample.profile) else { return };
        let reach = sample.stack.reach;
        self.completed_stacks += u64::from(reach == Reach::Completed);
        self.lacks_permission |= reach == Reach::CutAndForbidden;
        if reach.is_cut() {
            *profile.quality.cut.get_or_insert(0) += 1;
        }
        profile.samples.push(perfolio_bundle::Sample {
            stack: sample.stack.id,
            weight: sample.weight,
            time_ns,
            thread: Some(self.threads.id(event.task)),
            cpu: event.cpu,
            pass: event.pass,
        });
    }

    /// Moves the profiles into a run, and gives its threads, to which the caller may add.
    pub(crate) fn fill(&mut self, run: &mut Run, losses: &[Losses]) -> Threads {
        self.add_notes(run);
        run.profiles = std::mem::take(&mut self.profiles);
        for (profile, losses) in run.profiles.iter_mut().zip(losses) {
            profile.quality.lost = Some(losses.samples);
            profile.quality.throttled = Some(losses.throttles);
        }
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
        self.profiles.truncate(self.profile_count);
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
    }
}
