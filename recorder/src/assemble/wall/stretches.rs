//! Cutting a run into stretches in which it wanted about as many CPUs, and one process had most of it.

use hashbrown::HashMap;
use perfolio_analysis::function_behind;
use perfolio_bundle::{Demand, Samples, StackId, Stretch, Tables};

use super::processes::Owners;
use super::share::{Bins, Usage};
use crate::assemble::wait_stacks::{self, Reason};

/// A stretch lasts at least this part of the run, and two steps.
const PARTS_OF_RUN: u64 = 50;

pub(super) struct Load<'a> {
    pub(super) bins: Bins,
    pub(super) usage: &'a [Usage],
    pub(super) cpus: u32,
    /// How many of those it ever ran on. A job may keep itself off the others.
    pub(super) used_cpus: u32,
}

/// One way in which one process slept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Sleep {
    process: Option<u32>,
    /// `None` for all its waits that were not caught.
    stack: Option<StackId>,
}

/// A stretch, with what is needed to join it to the next.
#[derive(Default)]
struct Part {
    sums: Stretch,
    by_process: HashMap<u32, u64>,
    by_wait: HashMap<Sleep, u64>,
}

/// Gives the busy thousandths of a CPU in each step, and the stretches.
pub(super) fn find(
    load: &Load,
    shares: &Samples,
    owners: &Owners,
    tables: &Tables,
) -> (Vec<u32>, Vec<Stretch>) {
    let Load { bins, usage, cpus, .. } = *load;
    let bins_per_step = bins.per_step();
    let step_ns = bins_per_step as u64 * bins.bin_ns;
    let (mut busy, mut steps) = (Vec::new(), Vec::new());
    for (step, usage) in usage.chunks(bins_per_step).enumerate() {
        let (cpu_ns, sums) = add_up(usage, step as u64 * step_ns, step_ns, load);
        busy.push(
            (cpu_ns.saturating_mul(1000) / sums.duration_ns).min(1000 * u64::from(cpus)) as u32
        );
        steps.push(Part { sums, ..Part::default() });
    }
    let mut known: HashMap<StackId, Option<Reason>> = HashMap::new();
    for sample in shares.iter() {
        let last = steps.len() - 1;
        let step = &mut steps[((sample.time_ns.unwrap_or(0) / step_ns) as usize).min(last)];
        let process = owners.of(&sample);
        if let Some(process) = process {
            *step.by_process.entry(process).or_default() += sample.weight;
        }
        let find = || wait_stacks::reason_of_sleep(sample.stack, tables);
        if let Some(reason) = *known.entry(sample.stack).or_insert_with(find) {
            let stack = matches!(reason, Reason::Caught(_)).then_some(sample.stack);
            *step.by_wait.entry(Sleep { process, stack }).or_default() += sample.weight;
        }
    }

    let shortest_ns = (bins.duration_ns / PARTS_OF_RUN).max(2 * step_ns);
    let is_short = |part: &Part| part.sums.duration_ns < shortest_ns;
    let are_alike = |one: &Part, other: &Part| one.character(cpus) == other.character(cpus);
    let parts = join(steps, are_alike);
    // Short ones first join each other, since many short steps in a row are a stretch of their own.
    let parts = join(parts, |one, other| is_short(one) && is_short(other));
    let parts = join(parts, |one, other| is_short(one) || is_short(other));
    let parts = join(parts, are_alike);
    (busy, parts.into_iter().map(|part| part.finish(tables)).collect())
}

/// The CPU time and the sums of one step.
fn add_up(usage: &[Usage], start_ns: u64, step_ns: u64, load: &Load) -> (u64, Stretch) {
    let duration_ns = step_ns.min(load.bins.duration_ns - start_ns);
    let sum = |figure: fn(&Usage) -> u64| usage.iter().map(figure).sum::<u64>();
    let (cpu_ns, slept_ns) = (sum(|bin| bin.cpu_ns), sum(|bin| bin.slept_ns));
    // Threads that wait for a CPU while the job has them all wait for each other.
    let taken_ns = sum(|bin| bin.ready_ns)
        .min((u64::from(load.used_cpus) * duration_ns).saturating_sub(cpu_ns));
    let wanted_ns = cpu_ns + taken_ns;
    let lost_ns =
        ((duration_ns - slept_ns) as f64 * taken_ns as f64 / wanted_ns.max(1) as f64) as u64;
    (cpu_ns, Stretch { start_ns, duration_ns, wanted_ns, slept_ns, lost_ns, ..Stretch::default() })
}

fn join(parts: Vec<Part>, belong_together: impl Fn(&Part, &Part) -> bool) -> Vec<Part> {
    let mut joined: Vec<Part> = Vec::new();
    for part in parts {
        match joined.last_mut() {
            Some(last) if belong_together(last, &part) => last.add(part),
            _ => joined.push(part),
        }
    }
    joined
}

fn heaviest<K: Copy + Ord>(weights: &HashMap<K, u64>) -> Option<(K, u64)> {
    weights.iter().map(|(key, weight)| (*key, *weight)).max_by_key(|(key, weight)| (*weight, *key))
}

impl Part {
    /// Equal for parts that are one stretch.
    fn character(&self, cpus: u32) -> (Demand, Option<u32>, Option<StackId>) {
        let demand = self.sums.demand(cpus);
        let is_serial = matches!(demand, Demand::Nothing | Demand::OneCpu);
        let process = heaviest(&self.by_process)
            .filter(|(_, ns)| is_serial && 2 * ns > self.sums.duration_ns);
        let wait = heaviest(&self.by_wait).filter(|_| demand == Demand::Nothing);
        (demand, process.map(|(process, _)| process), wait.and_then(|(sleep, _)| sleep.stack))
    }

    fn add(&mut self, other: Self) {
        self.sums.duration_ns += other.sums.duration_ns;
        self.sums.wanted_ns += other.sums.wanted_ns;
        self.sums.slept_ns += other.sums.slept_ns;
        self.sums.lost_ns += other.sums.lost_ns;
        for (process, weight) in other.by_process {
            *self.by_process.entry(process).or_default() += weight;
        }
        for (sleep, weight) in other.by_wait {
            *self.by_wait.entry(sleep).or_default() += weight;
        }
    }

    /// The wait that it names is always one of the process that it names.
    fn finish(mut self, tables: &Tables) -> Stretch {
        let longest = heaviest(&self.by_wait).filter(|_| self.sums.mostly_sleeps());
        let sleeper = longest.and_then(|(sleep, _)| sleep.process);
        let process = sleeper.or(heaviest(&self.by_process).map(|(process, _)| process));
        let process_ns = process.map_or(0, |process| self.by_process[&process]);
        self.by_wait.retain(|sleep, _| sleep.process == process);
        let wait = heaviest(&self.by_wait).map(|(sleep, _)| in_words(sleep.stack, tables));
        Stretch { process, process_ns, wait, ..self.sums }
    }
}

/// What was waited for, and in which function.
fn in_words(stack: Option<StackId>, tables: &Tables) -> String {
    match stack.map(|stack| (stack, wait_stacks::reason(stack, tables))) {
        Some((stack, Reason::Caught(cause))) => {
            let place = function_behind(stack, tables).map(|name| format!(" in {name}"));
            format!("{}{}", cause.in_words(), place.unwrap_or_default())
        }
        _ => "something that was not caught".into(),
    }
}
