//! The stage that makes the profiles and threads of a run.

mod budget;
mod coarsen;
mod compilers;
mod dice;
mod guest_time;
mod interleave;
mod joining;
mod live;
mod memory;
mod runs;
#[cfg(test)]
mod tests;
mod threads;
mod unsampled;
mod untimed;
mod wait_stacks;
mod waiting;
mod waits;
mod wall;

use hashbrown::HashMap;
use perfolio_analysis::units::percent;
use perfolio_bundle::{OFF_CPU, Profile, ProfileKind, Run, Unit, WALL_SHARE};

pub(crate) use self::budget::Budget;
pub(crate) use self::coarsen::Coarseness;
use self::coarsen::Setting;
use self::compilers::Compilers;
pub(crate) use self::dice::Dice;
use self::live::LiveSamples;
use self::memory::MemoryUse;
pub(crate) use self::memory::heap_profiles;
pub(crate) use self::runs::Runs;
pub(crate) use self::threads::{Threads, shorten_inputs};
use self::unsampled::Unsampled;
pub(crate) use self::unsampled::cpu_profile;
use self::wait_stacks::WaitStacks;
use self::waiting::LastSeen;
use self::waits::Waits;
use self::wall::Processes;
use crate::shared::SharedBuilder;
use crate::source::Losses;
use crate::stream::{Detail, Event, Kind, NamedStack, Reach, Sample};

/// Takes events in time order.
pub(crate) struct Assembler<'a> {
    builder: &'a SharedBuilder,
    start_ns: u64,
    profiles: Vec<Profile>,
    /// The position of the profile that gets the CPU time without samples.
    cpu_profile: Option<usize>,
    /// The position of `guest-time`, which is there whenever that profile is.
    guest_profile: usize,
    unsampled: Unsampled,
    threads: Threads,
    waits: Waits,
    wait_stacks: WaitStacks,
    /// By the kernel's id of the thread.
    last_seen: HashMap<i32, LastSeen>,
    /// `None` unless the job is one process with its descendants.
    processes: Option<Processes>,
    memory: MemoryUse,
    /// With `--compiler-passes`, it holds each compiler's samples until their passes are known.
    compilers: Option<Compilers<'a>>,
    /// `None` unless a live view is shown.
    live: Option<LiveSamples>,
    /// The times at which phases have ended.
    marks_ns: Vec<u64>,
    budget: Budget,
    coarseness: Coarseness,
    /// How many more events may come before the samples could pass the budget.
    room: usize,
    taken_stacks: u64,
    completed_stacks: u64,
    /// Whether a stack stayed cut because its process's memory may not be read.
    lacks_permission: bool,
}

impl<'a> Assembler<'a> {
    /// Samples go into `profiles`, with their times counted from `start_ns`.
    pub(crate) fn new(
        builder: &'a SharedBuilder,
        mut profiles: Vec<Profile>,
        cpu_profile: Option<usize>,
        start_ns: u64,
        budget: Budget,
    ) -> Self {
        let guest_profile = profiles.len();
        profiles.extend(cpu_profile.map(|_| guest_time::empty_profile()));
        Self {
            builder,
            start_ns,
            cpu_profile,
            guest_profile,
            unsampled: Unsampled::new(),
            memory: MemoryUse::new(&profiles),
            profiles,
            threads: Threads::new(budget.threads),
            waits: Waits::default(),
            wait_stacks: WaitStacks::default(),
            last_seen: HashMap::new(),
            processes: None,
            compilers: None,
            live: None,
            marks_ns: Vec::new(),
            budget,
            coarseness: Coarseness::default(),
            room: budget.samples,
            taken_stacks: 0,
            completed_stacks: 0,
            lacks_permission: false,
        }
    }

    /// From here on, lists the processes, and expects the source to catch the stacks of waits.
    pub(crate) fn follow_family(&mut self) {
        self.processes = Some(Processes::default());
        self.wait_stacks.are_caught = true;
    }

    /// From here on, keeps the samples that [`Assembler::fill_live`] gives.
    pub(crate) fn expect_updates(&mut self) {
        self.live = Some(LiveSamples::new(self.profiles.len()));
    }

    /// Gives a run the profiles and threads of a live view.
    pub(crate) fn fill_live(&mut self, run: &mut Run) {
        if let Some(live) = &mut self.live {
            live.fill(run, &self.profiles, &self.threads.listed);
        }
    }

    pub(crate) fn add(&mut self, event: &Event<NamedStack>) {
        let time_ns = event.time_ns.map(|time_ns| time_ns.saturating_sub(self.start_ns));
        let task = event.task;
        self.memory.observe(event, time_ns.unwrap_or(0), &mut self.threads);
        let is_compiler =
            self.compilers.as_mut().is_some_and(|all| all.running(task.pid).is_some());
        if is_compiler && matches!(event.kind, Kind::Exit) && task.is_leader() {
            // Its peak must be among the samples that are about to get their passes.
            self.memory.end(task.pid, time_ns.unwrap_or(0), &mut self.threads);
        }
        self.keep_memory_samples(task.pid);
        if let Some(compilers) = &mut self.compilers {
            compilers.observe(event, &mut self.threads);
        }
        match &event.kind {
            Kind::Sample(sample) => self.add_sample(event, sample, time_ns),
            Kind::Fork { parent } => {
                self.threads.fork(task, *parent);
                // A new thread is ready to run. Only a source with switch records gives it a CPU.
                if let (Some(_), Some(_), Some(time_ns)) = (&self.processes, event.cpu, time_ns) {
                    self.begin_wait(event, true, time_ns);
                }
            }
            Kind::Name { name, exec } => self.threads.rename(task, name, *exec),
            Kind::Input(input) => self.threads.set_input(task.pid, input),
            Kind::Unsampled(cpu_ns) => {
                if let Some(sample) = self.unsampled_sample(event, *cpu_ns, time_ns) {
                    self.keep(task.pid, self.profiles.len(), sample);
                }
            }
            Kind::Exit => {
                if task.is_leader()
                    && let Some(end) = self.unsampled_sample(event, 1, time_ns)
                {
                    self.unsampled.ends.samples.push(end);
                }
                self.threads.exit(task);
                self.last_seen.remove(&task.tid);
            }
            Kind::SwitchOut { preempted } => {
                time_ns.into_iter().for_each(|time_ns| self.begin_wait(event, *preempted, time_ns));
            }
            Kind::SwitchIn => time_ns.into_iter().for_each(|time_ns| self.end_wait(event, time_ns)),
            Kind::Waited(past) => self.add_past_wait(event, past),
            Kind::LostSwitches => self.waits.abandon_open(),
            Kind::PhaseEnd => {
                self.marks_ns.extend(time_ns);
                self.waits.end_phase(time_ns.unwrap_or(0));
            }
            Kind::Map(_) | Kind::JitDump(_) | Kind::Memory(_) => {}
        }
        if let Some(processes) = &mut self.processes {
            processes.observe(event, time_ns.unwrap_or(0), &self.threads);
        }
        self.room = self.room.saturating_sub(1);
        if self.room == 0 {
            self.make_room();
        }
    }

    /// Halves the samples if they are near the budget.
    fn make_room(&mut self) {
        let Unsampled { placed, ends } = &mut self.unsampled;
        let mut profiles: Vec<_> = self.profiles.iter_mut().chain([placed, ends]).collect();
        let count = |profiles: &[&mut Profile]| -> usize {
            profiles.iter().map(|profile| profile.samples.len()).sum()
        };
        let (before, budget) = (count(&profiles), self.budget.samples);
        if before > budget - budget / 16 {
            let mut setting =
                Setting { marks_ns: &self.marks_ns, threads: &mut self.threads.listed };
            for profile in &mut profiles {
                // A small profile is left alone, since its few samples may all differ.
                let target = (profile.samples.len() * (budget / 2) / before).max(budget / 8);
                if profile.samples.len() > target {
                    self.coarseness.coarsen(profile, target, &mut setting);
                }
            }
        }
        // If they cannot be made fewer, they may grow by half before the next try.
        let after = count(&profiles);
        self.room = if after < budget - budget / 16 { budget - after } else { after / 2 };
    }

    fn add_sample(
        &mut self,
        event: &Event<NamedStack>,
        sample: &Sample<NamedStack>,
        time_ns: Option<u64>,
    ) {
        if let Some(Detail::Wait(caught)) = sample.detail.as_deref() {
            return self.catch_wait(event, sample.stack.id, caught);
        }
        if Some(sample.profile) == self.cpu_profile {
            self.last_seen.entry(event.task.tid).or_default().running_in = Some(sample.stack.id);
        }
        let Some(profile) = self.profiles.get_mut(sample.profile) else { return };
        let reach = sample.stack.reach;
        self.taken_stacks += 1;
        self.completed_stacks += u64::from(reach == Reach::Completed);
        self.lacks_permission |= reach == Reach::CutAndForbidden;
        if reach.is_cut() {
            *profile.quality.cut.get_or_insert(0) += 1;
        }
        let kept = perfolio_bundle::Sample {
            stack: sample.stack.id,
            weight: sample.weight,
            time_ns,
            thread: Some(self.threads.id(event.task)),
            cpu: event.cpu,
            pass: event.pass,
            position: sample.stack.position,
        };
        if let Some(stack) = sample.stack.in_guest
            && Some(sample.profile) == self.cpu_profile
        {
            let in_guest = perfolio_bundle::Sample { stack, position: None, ..kept };
            self.keep(event.task.pid, self.guest_profile, in_guest);
            self.room = self.room.saturating_sub(1);
        }
        match sample.detail.as_deref() {
            Some(Detail::Allocation(allocation)) => {
                self.memory.allocate(event.task.pid, allocation, kept);
                self.keep_memory_samples(event.task.pid);
            }
            _ => self.keep(event.task.pid, sample.profile, kept),
        }
    }

    fn keep_memory_samples(&mut self, pid: i32) {
        for (profile, sample) in std::mem::take(&mut self.memory.made) {
            self.keep(pid, profile, sample);
            self.room = self.room.saturating_sub(1);
        }
    }

    /// `list` is the position of a profile. One more than the last stands for the unsampled time.
    fn keep(&mut self, pid: i32, list: usize, sample: perfolio_bundle::Sample) {
        if let Some(live) = &mut self.live {
            live.add(list, sample);
        }
        match self.compilers.as_mut().and_then(|all| all.running(pid)) {
            Some(process) => process.samples[list].push(sample),
            None => self
                .profiles
                .get_mut(list)
                .unwrap_or(&mut self.unsampled.placed)
                .samples
                .push(sample),
        }
    }

    /// `None` if the run has no profile of CPU time.
    fn unsampled_sample(
        &mut self,
        event: &Event<NamedStack>,
        weight: u64,
        time_ns: Option<u64>,
    ) -> Option<perfolio_bundle::Sample> {
        self.cpu_profile?;
        let stack =
            unsampled::stack(&mut self.builder.lock(), self.threads.program(event.task.pid));
        let thread = Some(self.threads.id(event.task));
        Some(perfolio_bundle::Sample {
            stack,
            weight,
            time_ns,
            thread,
            cpu: event.cpu,
            pass: event.pass,
            position: None,
        })
    }

    /// Copies the profiles into a run, and gives its threads, to which the caller may add.
    /// `uncovered_ns` is the CPU time without samples that switch records show.
    pub(crate) fn fill(
        &self,
        run: &mut Run,
        losses: &[Losses],
        uncovered_ns: Option<u64>,
    ) -> (Threads, Coarseness) {
        self.add_notes(run);
        run.profiles = self.profiles.clone();
        if let Some(compilers) = &self.compilers {
            compilers.fill(run, &self.threads.listed);
        }
        if let Some(profile) = self.cpu_profile {
            self.unsampled.add_to(run, profile, uncovered_ns, self.builder);
        }
        for (profile, losses) in run.profiles.iter_mut().zip(losses) {
            profile.quality.lost = Some(losses.samples);
            profile.quality.throttled = Some(losses.throttles);
        }
        let duration_ns = run.info.duration_ns.unwrap_or(0);
        let (mut threads, mut coarseness) = (self.threads.clone(), self.coarseness);
        self.memory.fill(run, &mut threads);
        if let Some(cpu) = self.cpu_profile {
            guest_time::finish(run, cpu, self.builder.lock().tables());
        }
        if let Some(processes) = &self.processes {
            processes.fill(run, &threads.listed);
        }
        if coarseness.is_coarse() {
            // The latest samples must not be the only ones to have their CPU and their own thread.
            let mut setting = Setting { marks_ns: &self.marks_ns, threads: &mut threads.listed };
            for profile in &mut run.profiles {
                coarseness.coarsen(profile, self.budget.samples, &mut setting);
            }
        }
        if let Some(note) = coarseness.note(duration_ns) {
            run.warn(note);
        }
        let samples = self.waits.clone().finish(duration_ns);
        if !samples.is_empty() {
            let empty = Profile::new(OFF_CPU, Unit::nanoseconds(), ProfileKind::Waiting);
            run.profiles.push(Profile { samples, ..empty });
        }
        (threads, coarseness)
    }

    /// Adds `wall-share` to a run that is otherwise whole.
    pub(crate) fn share_wall_clock(&self, run: &mut Run, mut coarseness: Coarseness) {
        let Some(cpu) = self.cpu_profile.filter(|_| self.processes.is_some()) else { return };
        let mut threads = std::mem::take(&mut run.threads);
        wall::share_out(run, cpu, coarseness.slice_ns(), &threads, self.builder);
        let most = self.budget.samples / 4;
        if let Some(profile) = run
            .profiles
            .last_mut()
            .filter(|last| last.name == WALL_SHARE && last.samples.len() > most)
        {
            coarseness.coarsen(
                profile,
                most,
                &mut Setting { marks_ns: &self.marks_ns, threads: &mut threads },
            );
            let note = coarseness.note(run.info.duration_ns.unwrap_or(0)).unwrap_or_default();
            run.inform(format!("In {WALL_SHARE}: {note}"));
        }
        run.threads = threads;
    }

    fn add_notes(&self, run: &mut Run) {
        if self.completed_stacks > 0 {
            run.inform(format!(
                "{} of the stacks were deeper than a sample copies, and were completed from the running program.",
                percent(self.completed_stacks as f64 / self.taken_stacks as f64)
            ));
        }
        if self.lacks_permission {
            run.inform("Deep stacks could not be completed: that needs the permission to attach a debugger. `perfolio doctor` tells what would give it.");
        }
        if self.threads.are_past_limit() {
            run.warn("There were too many threads to list, so the later ones are shown as one for each process name.");
        }
        if self.waits.grain_ns > 0 {
            run.inform(format!(
                "There were many waits, so those under {} µs are merged on the timeline; their totals are exact.",
                self.waits.grain_ns / 1000
            ));
        }
    }
}
