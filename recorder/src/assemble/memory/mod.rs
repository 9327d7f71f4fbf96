//! The memory of a run's processes: their resident size, and the profiles of their heaps.

mod curve;
mod heap;
mod notes;
mod process;

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::{MemoryProfile, ProcessMemory, Profile, Run, Sample, ThreadId};

use self::heap::Block;
use self::process::Process;
use super::dice::Dice;
use super::threads::Threads;
use crate::clock::MS;
use crate::stream::{Allocation, Event, Kind, Memory};
use crate::task::Task;

/// The profiles that allocations go to, in the order that they have in a run.
const PROFILES: [MemoryProfile; 6] = [
    MemoryProfile::Allocated,
    MemoryProfile::Allocations,
    MemoryProfile::HeapPeak,
    MemoryProfile::HeapEnd,
    MemoryProfile::ShortLived,
    MemoryProfile::Freed,
];
/// An allocation that is freed within this time is short-lived.
const SHORT_NS: u64 = MS;
/// The curves of all processes share about this many levels: later ones get fewer.
const LEVELS: usize = 1_000_000;
/// Past this many processes, only one that is larger than all before it is listed.
const MOST_PROCESSES: usize = 200_000;

pub(crate) fn heap_profiles() -> impl Iterator<Item = Profile> {
    PROFILES.into_iter().map(|profile| {
        let mut empty = profile.empty();
        empty.quality.cut = (profile == MemoryProfile::Allocated).then_some(0);
        empty
    })
}

/// Takes events in time order. The samples that they give are collected in `made`.
pub(super) struct MemoryUse {
    /// The position of the first of [`PROFILES`]; `None` if the heap is not sampled.
    first_profile: Option<usize>,
    running: HashMap<i32, Process>,
    ended: Vec<ProcessMemory>,
    kept_levels: usize,
    largest_bytes: Option<u64>,
    processes_seen: u64,
    tally: notes::Tally,
    dice: Dice,
    /// Each with the position of its profile.
    pub(super) made: Vec<(usize, Sample)>,
}

impl MemoryUse {
    pub(super) fn new(profiles: &[Profile]) -> Self {
        let first_profile = profiles.iter().position(|profile| PROFILES[0].is(profile));
        let (running, ended, tally, dice, made) = Default::default();
        let (kept_levels, largest_bytes, processes_seen) = Default::default();
        Self {
            first_profile,
            running,
            ended,
            kept_levels,
            largest_bytes,
            processes_seen,
            tally,
            dice,
            made,
        }
    }

    /// Takes a sampled allocation. The sample's weight is the bytes that it stands for.
    pub(super) fn allocate(&mut self, pid: i32, allocation: &Allocation, sample: Sample) {
        // An empty block is sampled as if it had one byte.
        let (size, weight) = (allocation.size.max(1), sample.weight);
        let block = Block {
            sample: Sample { weight: if allocation.size == 0 { 0 } else { weight }, ..sample },
            // Rounding by chance keeps the count unbiased.
            count: (weight + self.dice.below(size)) / size,
            variance: u128::from(weight) * u128::from(weight.saturating_sub(size)),
        };
        self.tally.add(&block);
        self.make(MemoryProfile::Allocated, block.sample);
        self.make(MemoryProfile::Allocations, Sample { weight: block.count, ..sample });
        let process = self.running.entry(pid).or_default();
        let heap = process.heap.get_or_insert_default();
        heap.add(allocation.id, block);
        process.heap_curve.set(sample.time_ns.unwrap_or(0), heap.live_bytes);
    }

    pub(super) fn observe<S>(&mut self, event: &Event<S>, time_ns: u64, threads: &mut Threads) {
        let pid = event.task.pid;
        match &event.kind {
            Kind::Fork { .. } if event.task.is_leader() => {
                self.processes_seen += 1;
                self.running.entry(pid).or_insert_with(Process::forked);
            }
            Kind::Name { exec: true, .. } => self.running.entry(pid).or_default().start_program(),
            Kind::Memory(Memory::Resident(resident)) => {
                // What a process says as it ends may come after its end has been seen.
                if let Some(process) = self.running.get_mut(&pid) {
                    process.set_resident(time_ns, **resident);
                }
            }
            Kind::Memory(Memory::NewHeap { is_forked }) => {
                if *is_forked && self.running.get(&pid).is_some_and(|old| old.heap.is_some()) {
                    // Its id has been used again.
                    self.end(pid, time_ns, threads);
                }
                self.free_all(pid, time_ns);
                let process = self.running.entry(pid).or_default();
                process.heap.get_or_insert_default();
                process.has_forked_heap = *is_forked;
            }
            Kind::Memory(Memory::HeapGone) => self.free_all(pid, time_ns),
            Kind::Memory(Memory::Freed { id }) => self.free(event, *id, time_ns, threads),
            Kind::Memory(Memory::Ended) => self.end(pid, time_ns, threads),
            _ => {}
        }
    }

    /// Says that a process is gone.
    pub(super) fn end(&mut self, pid: i32, time_ns: u64, threads: &mut Threads) {
        let Some(process) = self.running.get(&pid) else { return };
        self.made.extend(self.held_samples(process));
        if self.is_listed(process) {
            let levels = (LEVELS.saturating_sub(self.kept_levels) / 1000).max(4);
            let described = process.describe(threads.id(Task::leader(pid)), Some(time_ns), levels);
            self.kept_levels += described.heap.len() + described.resident.len();
            self.largest_bytes = self.largest_bytes.max(described.max_resident_bytes);
            self.ended.push(described);
        }
        self.free_all(pid, time_ns);
        self.running.remove(&pid);
    }

    /// Adds the processes to a run that has its profiles, and the blocks of those that still run.
    pub(super) fn fill(&self, run: &mut Run, threads: &mut Threads) {
        run.memory.clone_from(&self.ended);
        let mut running: Vec<_> = self.running.iter().collect();
        running.sort_unstable_by_key(|(pid, _)| **pid);
        for (pid, process) in running {
            for (profile, sample) in self.held_samples(process) {
                run.profiles[profile].samples.push(sample);
            }
            if self.is_listed(process) {
                let thread = threads.id(Task::leader(*pid));
                run.memory.push(process.describe(thread, None, LEVELS / 1000));
            }
        }
        self.credit_charged_peak(run);
        match self.first_profile {
            Some(_) => {
                give_peaks_their_passes(run, &threads.listed);
                notes::add(run, &self.tally, &threads.listed);
            }
            None => keep_largest(&mut run.memory),
        }
    }

    /// Without `--heap`, only the largest process is of interest.
    fn is_listed(&self, process: &Process) -> bool {
        let has_room = self.first_profile.is_some() && self.ended.len() < MOST_PROCESSES;
        let is_measured = process.max_resident_bytes().is_some() || process.heap.is_some();
        has_room && is_measured || process.max_resident_bytes() > self.largest_bytes
    }

    /// The kernel knows the largest resident size exactly, but not whose it was. A process may grow
    /// after it was last read, so that is taken to be the largest one, if no other can have had it.
    fn credit_charged_peak(&self, run: &mut Run) {
        let Some(charged) = run.info.usage.map(|usage| usage.max_rss_bytes) else { return };
        let sizes = run.memory.iter_mut().filter_map(|it| it.max_resident_bytes.as_mut());
        let mut sizes: Vec<&mut u64> = sizes.collect();
        // What `/proc` tells is a little off. A process that nobody waited for is not charged.
        sizes.retain(|bytes| **bytes <= charged + charged / 8 + (1 << 20));
        sizes.sort_by_key(|bytes| Reverse(**bytes));
        let [largest, others @ ..] = &mut sizes[..] else { return };
        if self.processes_seen == 0 || **largest >= charged / 2 {
            **largest = charged;
            others.iter_mut().for_each(|bytes| **bytes = charged.saturating_sub(1).min(**bytes));
        }
    }

    fn held_samples(&self, process: &Process) -> Vec<(usize, Sample)> {
        let Some(heap) = &process.heap else { return Vec::new() };
        let lists =
            [(MemoryProfile::HeapPeak, heap.at_peak()), (MemoryProfile::HeapEnd, heap.live())];
        let mut samples = Vec::new();
        for (profile, blocks) in lists {
            samples.extend(blocks.iter().map(|block| (self.position(profile), block.sample)));
        }
        samples
    }

    /// A sample of `freed` has the stack that allocated, but the time, thread and pass that freed.
    fn free<S>(&mut self, event: &Event<S>, id: u64, time_ns: u64, threads: &mut Threads) {
        let Some(Process { heap: Some(heap), heap_curve, .. }) =
            self.running.get_mut(&event.task.pid)
        else {
            return;
        };
        let Some(Block { sample, count, .. }) = heap.remove(id) else { return };
        heap_curve.set(time_ns, heap.live_bytes);
        if sample.time_ns.is_some_and(|born_ns| time_ns < born_ns + SHORT_NS) {
            self.make(MemoryProfile::ShortLived, Sample { weight: count, ..sample });
        }
        let (time_ns, thread) = (Some(time_ns), Some(threads.id(event.task)));
        self.make(MemoryProfile::Freed, Sample { time_ns, thread, pass: event.pass, ..sample });
    }

    /// An exec or an exit frees every block, in no pass.
    fn free_all(&mut self, pid: i32, time_ns: u64) {
        let Some(Process { heap: Some(heap), heap_curve, .. }) = self.running.get_mut(&pid) else {
            return;
        };
        let blocks = heap.remove_all();
        if !blocks.is_empty() {
            heap_curve.set(time_ns, 0);
        }
        for Block { sample, .. } in blocks {
            self.make(
                MemoryProfile::Freed,
                Sample { time_ns: Some(time_ns), pass: None, ..sample },
            );
        }
    }

    fn make(&mut self, profile: MemoryProfile, sample: Sample) {
        self.made.push((self.position(profile), sample));
    }

    fn position(&self, profile: MemoryProfile) -> usize {
        let offset = PROFILES.iter().position(|known| *known == profile);
        self.first_profile.unwrap_or(0) + offset.unwrap_or(0)
    }
}

/// A stock compiler's samples get their passes only when it has ended.
fn give_peaks_their_passes(run: &mut Run, threads: &[perfolio_bundle::Thread]) {
    let pid = |thread: ThreadId| threads[thread.index()].pid;
    let mut peaks: HashMap<_, _> = (run.memory.iter_mut())
        .filter_map(|process| Some((pid(process.thread), process.peak.as_mut()?)))
        .map(|(pid, peak)| ((pid, Some(peak.time_ns)), peak))
        .collect();
    let held = run.profiles.iter().filter(|profile| MemoryProfile::HeapPeak.is(profile));
    for sample in held.flat_map(|profile| profile.samples.iter()) {
        if let Some(peak) = peaks.get_mut(&(sample.thread.and_then(pid), sample.time_ns)) {
            peak.pass = sample.pass.or(peak.pass);
        }
    }
}

fn keep_largest(processes: &mut Vec<ProcessMemory>) {
    let largest = processes.drain(..).rev().max_by_key(|process| process.max_resident_bytes);
    processes.extend(largest.map(|process| ProcessMemory { resident: Vec::new(), ..process }));
}
