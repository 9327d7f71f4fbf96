//! What the recordings say about the machine: whether it changed between two sides, and whether the
//! commands suited running together.

use perfolio_bundle::{KindMeaning, PREEMPTED, Run, Tables};

use super::behaviour::Clock;
use super::stats;
use crate::units;

const MILLION: f64 = 1e6;
/// Other programs must have changed a run's wall time by this much for the machine to count as changed.
const NOTICEABLE: f64 = 0.02;
/// The wall time that a run lost is an estimate, so this many times as much is allowed for.
const SAFETY_FACTOR: f64 = 2.0;
/// Busy neighbours share the caches, and so cost CPU time too: up to this part of what they cost
/// in wall time, and at most this part of the whole.
const CPU_SENSITIVITY: f64 = 0.25;

/// How much of their wall time the runs of two sides lost to other programs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MachineChange {
    /// Before and after, from 0 to 1.
    lost: [f64; 2],
}

impl MachineChange {
    /// `None` if both sides lost about as much, or if the runs do not tell.
    pub(super) fn between(sides: [&[Run]; 2]) -> Option<Self> {
        Self::of_losses(sides.map(|runs| runs.iter().filter_map(lost_millionths).collect()))
    }

    /// The same from the [`lost_millionths`] of each side's runs.
    pub(crate) fn of_losses(sides: [Vec<u64>; 2]) -> Option<Self> {
        let of_side = |side: usize| Some(stats::centre(&sides[side])? / MILLION);
        let change = Self { lost: [of_side(0)?, of_side(1)?] };
        (change.slowdown().abs() > NOTICEABLE).then_some(change)
    }

    /// The relative change in wall time that follows from it.
    fn slowdown(self) -> f64 {
        (1.0 - self.lost[0]) / (1.0 - self.lost[1]).max(0.001) - 1.0
    }

    /// The largest relative change that it may explain in a value, with its sign.
    pub(crate) fn explains(self, clock: Clock) -> f64 {
        match clock {
            Clock::Wall | Clock::Scheduler => SAFETY_FACTOR * self.slowdown(),
            Clock::Cpu => CPU_SENSITIVITY * self.slowdown().min(1.0),
            Clock::None => 0.0,
        }
    }

    pub(super) fn warning(self) -> String {
        let [before, after] = self.lost.map(units::percent);
        format!(
            "The machine changed: other programs took {before} of the wall time before, and {after} \
             after. What that may explain is inconclusive. `perfolio compare` runs both sides under \
             the same conditions."
        )
    }
}

/// The part of its wall time that a run lost to other programs.
pub(crate) fn lost_millionths(run: &Run) -> Option<u64> {
    let duration_ns = run.info.duration_ns?;
    let lost_ns = if run.wall.stretches.is_empty() {
        // Without samples there are only the kernel's totals. They tell of a program that hardly sleeps.
        let usage = run.info.usage?;
        let off_cpu_ns = duration_ns.saturating_sub(usage.cpu_ns());
        if usage.involuntary_switches > usage.voluntary_switches { off_cpu_ns } else { 0 }
    } else {
        run.wall.stretches.iter().map(|stretch| stretch.lost_ns).fold(0, u64::saturating_add)
    };
    Some((units::share(lost_ns, duration_ns).min(1.0) * MILLION) as u64)
}

/// Why running these sides together on one CPU may mislead.
pub(super) fn doubts_of_running_together(tables: &Tables, sides: [&[Run]; 2]) -> Vec<String> {
    /// A run of less than a few of the scheduler's time slices does not take turns with the other.
    const SHORT_NS: u64 = 20_000_000;
    let (mut runs, mut wall_ns, mut slept_ns, mut ready_ns, mut cpu_ns) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for run in sides.into_iter().flatten() {
        let (Some(usage), false) = (run.info.usage, run.info.abridged) else { return Vec::new() };
        runs += 1.0;
        wall_ns += run.info.duration_ns.unwrap_or(0) as f64;
        slept_ns += run.wall.stretches.iter().map(|stretch| stretch.slept_ns as f64).sum::<f64>();
        ready_ns += preempted_ns(tables, run) as f64;
        cpu_ns += usage.cpu_ns() as f64;
    }
    let mut doubts = Vec::new();
    if slept_ns > wall_ns / 4.0 {
        let part = units::percent(slept_ns / wall_ns);
        doubts.push(format!("they sleep for {part} of their time, which CPU time leaves out"));
    } else if cpu_ns < runs * SHORT_NS as f64 {
        doubts.push("they are too short to take turns on the CPU".into());
    }
    if cpu_ns + ready_ns > 1.5 * wall_ns {
        doubts.push("they would use several CPUs, and had one".into());
    }
    let [before, after] = sides.map(|runs| runs.first().map(outputs).unwrap_or_default());
    if let Some(file) = before.iter().find(|file| after.contains(file)) {
        doubts.push(format!("both seem to write {file}, at the same time"));
    }
    let sentence = |doubt: &String| format!("--together does not suit these commands: {doubt}.");
    doubts.iter().map(sentence).collect()
}

/// The time in which a run's threads were ready, and had no CPU.
fn preempted_ns(tables: &Tables, run: &Run) -> u64 {
    let waits = run.profiles.iter().filter(|it| KindMeaning::of(it.kind).samples_are_waits);
    let samples = waits.flat_map(|profile| profile.samples.iter());
    let is_preempted =
        |stack| tables.split(stack).is_some_and(|(_, frame)| tables.frame_name(frame) == PREEMPTED);
    samples.filter(|sample| is_preempted(sample.stack)).map(|sample| sample.weight).sum()
}

/// The files that a command line names after `-o` or `>`.
fn outputs(run: &Run) -> Vec<&str> {
    let words: Vec<&str> = run.info.command.iter().flat_map(|word| word.split(' ')).collect();
    let named = words.windows(2).filter(|pair| ["-o", ">", "--output"].contains(&pair[0]));
    named.map(|pair| pair[1]).filter(|file| !file.starts_with("/dev/") && *file != "-").collect()
}
