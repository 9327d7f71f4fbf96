//! Dividing the wall clock among the threads.
//!
//! Time is cut into short *bins*. A bin with as much CPU time as it is long, or more, is divided among
//! its samples by their weights. In any other, the samples keep their weights, and the rest goes to
//! the waits that held things up. So the shares add up to the wall time exactly.

use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{Sample, Samples, StackId};

use super::ranking::RankedWait;
use crate::assemble::interleave::interleave;

/// The run is also cut into at most this many *steps* of whole bins, each at least this long. A long
/// wait gets a row in each step, so that a part of it can be selected.
const MOST_STEPS: usize = 400;
const SHORTEST_STEP_NS: u64 = 32_000_000;
/// A sample's share is a whole number of *grains*, which compresses well. The rest goes to the next sample.
const GRAINS_PER_BIN: u64 = 256;
const COARSEST_GRAIN_NS: u64 = 10_000;

#[derive(Clone, Copy)]
pub(super) struct Bins {
    pub(super) bin_ns: u64,
    pub(super) duration_ns: u64,
    /// Whether a sample may be the sum of many, and so weigh more than it lasted.
    pub(super) are_merged: bool,
}

/// How one bin was spent.
#[derive(Clone, Copy, Default)]
pub(super) struct Usage {
    pub(super) cpu_ns: u64,
    /// The time that threads were ready to run, and did not.
    pub(super) ready_ns: u64,
    /// The part of the bin that goes to its samples.
    running_ns: u64,
    /// The part that goes to sleeping threads.
    pub(super) slept_ns: u64,
}

pub(super) struct Shares {
    pub(super) samples: Samples,
    pub(super) usage: Vec<Usage>,
}

impl Bins {
    fn count(self) -> usize {
        self.duration_ns.div_ceil(self.bin_ns) as usize
    }

    pub(super) fn per_step(self) -> usize {
        self.count().div_ceil(MOST_STEPS).max(SHORTEST_STEP_NS.div_ceil(self.bin_ns) as usize)
    }

    pub(super) fn range(self, bin: usize) -> Range<u64> {
        let start_ns = bin as u64 * self.bin_ns;
        start_ns..(start_ns + self.bin_ns).min(self.duration_ns)
    }

    /// Gives each bin's part of an amount that is spread evenly over a range. The parts add up exactly.
    fn spread(self, range: Range<u64>, amount: u64, mut add: impl FnMut(usize, u64)) {
        let start_ns = range.start.min(self.duration_ns - 1);
        let end_ns = range.end.clamp(start_ns + 1, self.duration_ns);
        let mut given = 0;
        for bin in (start_ns / self.bin_ns) as usize..=((end_ns - 1) / self.bin_ns) as usize {
            let passed_ns = self.range(bin).end.min(end_ns) - start_ns;
            let due = scale(amount, passed_ns, end_ns - start_ns);
            add(bin, due - given);
            given = due;
        }
    }

    /// A sample stands for the time just before it.
    fn spread_sample(self, sample: &Sample, add: impl FnMut(usize, u64)) {
        let length_ns = if self.are_merged { 1 } else { sample.weight };
        let start_ns = sample.time_ns.unwrap_or(0).min(self.duration_ns).saturating_sub(length_ns);
        self.spread(start_ns..start_ns + length_ns, sample.weight, add);
    }
}

fn scale(amount: u64, part: u64, whole: u64) -> u64 {
    (u128::from(amount) * u128::from(part) / u128::from(whole.max(1))) as u64
}

/// Time of which nothing at all is known gets the stack `unknown`.
pub(super) fn divide(
    bins: Bins,
    running: &Samples,
    waits: &[RankedWait],
    unknown: StackId,
) -> Shares {
    let mut usage = vec![Usage::default(); bins.count()];
    for sample in running.iter() {
        bins.spread_sample(&sample, |bin, part| usage[bin].cpu_ns += part);
    }
    for wait in waits.iter().filter(|wait| wait.is_preempted) {
        bins.spread(wait.start_ns..wait.end_ns, wait.sample.weight, |bin, part| {
            usage[bin].ready_ns += part
        });
    }
    let mut of_waits = give_rest_to_waits(bins, &mut usage, waits, unknown);
    of_waits.sort_by_key(|row| row.time_ns);
    let (mut passed_ns, mut carried_ns) = (vec![0; usage.len()], 0);
    let grain_ns = (bins.bin_ns / GRAINS_PER_BIN).clamp(1, COARSEST_GRAIN_NS);
    // There may be millions of these, which would take six times the memory in a list.
    let of_running = running.iter().enumerate().map(|(position, sample)| {
        let mut weight = carried_ns;
        bins.spread_sample(&sample, |bin, part| {
            let due = |passed_ns| scale(usage[bin].running_ns, passed_ns, usage[bin].cpu_ns);
            weight += due(passed_ns[bin] + part) - due(passed_ns[bin]);
            passed_ns[bin] += part;
        });
        carried_ns = if position + 1 < running.len() { weight % grain_ns } else { 0 };
        Sample { weight: weight - carried_ns, cpu: None, position: None, ..sample }
    });
    let rows = interleave(of_waits.into_iter(), of_running);
    Shares { samples: rows.filter(|row| row.weight > 0).collect(), usage }
}

fn give_rest_to_waits(
    bins: Bins,
    usage: &mut [Usage],
    waits: &[RankedWait],
    unknown: StackId,
) -> Vec<Sample> {
    let mut by_end: Vec<usize> = (0..waits.len()).collect();
    by_end.sort_unstable_by_key(|wait| waits[*wait].end_ns);
    let (mut starting, mut ending) = ((0..waits.len()).peekable(), by_end.into_iter().peekable());
    let key = |wait: usize| (waits[wait].rank, wait);
    let (mut open, mut rows) = (BTreeSet::new(), Vec::<Sample>::new());
    // By wait, the row that it got lately. `None` stands for the unknown.
    let mut recent: HashMap<Option<usize>, usize> = HashMap::new();
    for (bin, usage) in usage.iter_mut().enumerate() {
        let range = bins.range(bin);
        let mut changing = BTreeSet::new();
        while let Some(wait) = starting.next_if(|wait| waits[*wait].start_ns < range.end) {
            open.insert(key(wait));
            changing.insert(key(wait));
        }
        let ended: Vec<_> =
            std::iter::from_fn(|| ending.next_if(|wait| waits[*wait].end_ns <= range.end))
                .collect();
        changing.extend(ended.iter().map(|wait| key(*wait)));
        if bin % bins.per_step() == 0 {
            recent.clear();
        }
        let mut give = |wait: Option<usize>, weight: u64| {
            let row = *recent.entry(wait).or_insert_with(|| {
                let sample = wait.map_or(Sample::new(unknown, 0), |wait| waits[wait].sample);
                rows.push(Sample {
                    time_ns: sample.time_ns.max(Some(range.start)),
                    weight: 0,
                    ..sample
                });
                rows.len() - 1
            });
            rows[row].weight += weight;
        };

        let length_ns = range.end - range.start;
        let mut rest_ns = length_ns.saturating_sub(usage.cpu_ns);
        // What is missing from a mostly busy bin may be only the jitter of its samples. A thread that
        // sleeps right through such a bin has no part in it.
        let candidates = if 2 * usage.cpu_ns >= length_ns { &changing } else { &open };
        let mut taken_ns = 0;
        for &(_, position) in candidates {
            let wait = &waits[position];
            let overlap_ns =
                wait.end_ns.min(range.end).saturating_sub(wait.start_ns.max(range.start));
            let part_ns = overlap_ns.min(rest_ns);
            if rest_ns == 0 {
                break;
            }
            give(Some(position), part_ns);
            (rest_ns, taken_ns) = (rest_ns - part_ns, taken_ns + part_ns);
            usage.slept_ns += if wait.is_preempted { 0 } else { part_ns };
        }
        if usage.cpu_ns == 0 {
            give(None, rest_ns);
        }
        usage.running_ns = length_ns - taken_ns;
        ended.into_iter().for_each(|wait| _ = open.remove(&key(wait)));
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parallel_work_weighs_as_serial_work_and_the_rest_goes_to_the_first_in_rank() {
        let run = |stack, times: Range<u64>| {
            times.map(move |time| Sample {
                time_ns: Some(10 * time + 10),
                ..Sample::new(StackId(stack), 10)
            })
        };
        let running = run(1, 0..50).chain(run(2, 50..100)).chain(run(2, 50..100)).collect();
        let wait = |stack, start_ns, end_ns, rank| {
            let sample = Sample {
                time_ns: Some(start_ns),
                ..Sample::new(StackId(stack), end_ns - start_ns)
            };
            RankedWait { sample, start_ns, end_ns, is_preempted: false, rank }
        };
        let waits = [wait(3, 0, 1400, 2), wait(4, 1000, 1300, 1)];
        let bins = Bins { bin_ns: 20, duration_ns: 1507, are_merged: false };
        let mut totals = [0; 6];
        for sample in divide(bins, &running, &waits, StackId(5)).samples.iter() {
            totals[sample.stack.index()] += sample.weight;
        }
        assert_eq!(totals, [0, 500, 500, 100, 300, 107]);
    }
}
