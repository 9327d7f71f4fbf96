//! The time that threads spend off the CPU.

use hashbrown::HashMap;
use perfolio_bundle::{Sample, Samples, StackId, ThreadId};

/// Waits are kept one by one until there are this many, and each further batch doubles the grain.
const BATCH: usize = 1 << 15;
const FIRST_GRAIN_NS: u64 = 100_000;
/// A wait of this length was not too short to catch.
const LONG_NS: u64 = 50_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Wait {
    pub(super) thread: ThreadId,
    pub(super) stack: StackId,
    pub(super) pass: Option<StackId>,
}

impl Wait {
    pub(super) fn sample(self, start_ns: u64, duration_ns: u64) -> Sample {
        Sample {
            time_ns: Some(start_ns),
            thread: Some(self.thread),
            pass: self.pass,
            ..Sample::new(self.stack, duration_ns)
        }
    }
}

/// Totals stay exact while memory grows with the logarithm of the run's length: like waits
/// shorter than the grain are added up until together they reach it.
#[derive(Clone, Default)]
pub(super) struct Waits {
    /// Each waiting thread's wait, the stack that it gets if it lasts long, and its start. They are by
    /// the kernel's id of the thread.
    open: HashMap<i32, (Wait, StackId, u64)>,
    /// The first start and the sum of short waits.
    gathered: HashMap<Wait, (u64, u64)>,
    samples: Samples,
    phase_start_ns: u64,
    pub(super) grain_ns: u64,
}

impl Waits {
    pub(super) fn begin(&mut self, tid: i32, wait: Wait, if_long: StackId, time_ns: u64) {
        self.open.insert(tid, (wait, if_long, time_ns));
    }

    /// Gives a thread's wait its stack, unless it began after `time_ns`.
    pub(super) fn give_stack(&mut self, tid: i32, stack: StackId, time_ns: u64) {
        if let Some((wait, if_long, _)) = self.open.get_mut(&tid).filter(|open| open.2 <= time_ns) {
            (wait.stack, *if_long) = (stack, stack);
        }
    }

    pub(super) fn end(&mut self, tid: i32, time_ns: u64) {
        if let Some(sample) = self.end_apart(tid, time_ns) {
            self.add(sample);
        }
    }

    /// Ends a thread's wait, and gives it to the caller, who is to [`Waits::add`] it later.
    pub(super) fn end_apart(&mut self, tid: i32, time_ns: u64) -> Option<Sample> {
        let (wait, if_long, start_ns) = self.open.remove(&tid)?;
        let duration_ns = time_ns.saturating_sub(start_ns);
        let stack = if duration_ns < LONG_NS { wait.stack } else { if_long };
        Some(Wait { stack, ..wait }.sample(start_ns, duration_ns))
    }

    pub(super) fn add(&mut self, sample: Sample) {
        let Sample { stack, weight: duration_ns, pass, .. } = sample;
        let (Some(thread), Some(start_ns)) = (sample.thread, sample.time_ns) else { return };
        let wait = Wait { thread, stack, pass };
        if duration_ns >= self.grain_ns || start_ns < self.phase_start_ns {
            return self.keep(wait, start_ns, duration_ns);
        }
        let (first_ns, sum_ns) = self.gathered.entry(wait).or_insert((start_ns, 0));
        *sum_ns += duration_ns;
        if *sum_ns >= self.grain_ns {
            let (first_ns, sum_ns) = (*first_ns, *sum_ns);
            self.gathered.remove(&wait);
            self.keep(wait, first_ns, sum_ns);
        }
    }

    /// Drops the waits in progress, whose ends may be among records that were lost.
    pub(super) fn abandon_open(&mut self) {
        self.open.clear();
    }

    /// Ends the gathering, so that no sum spans two phases.
    pub(super) fn end_phase(&mut self, time_ns: u64) {
        self.phase_start_ns = time_ns;
        let mut gathered: Vec<_> = self.gathered.drain().collect();
        gathered.sort_unstable();
        for (wait, (first_ns, sum_ns)) in gathered {
            self.keep(wait, first_ns, sum_ns);
        }
    }

    pub(super) fn finish(mut self, end_ns: u64) -> Samples {
        let mut waiting: Vec<_> = self.open.keys().copied().collect();
        waiting.sort_unstable();
        waiting.into_iter().for_each(|tid| self.end(tid, end_ns));
        self.end_phase(end_ns);
        self.samples
    }

    fn keep(&mut self, wait: Wait, start_ns: u64, duration_ns: u64) {
        if duration_ns == 0 {
            return;
        }
        self.samples.push(wait.sample(start_ns, duration_ns));
        if self.samples.len().is_multiple_of(BATCH) {
            self.grain_ns = self.grain_ns.saturating_mul(2).max(FIRST_GRAIN_NS);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_short_waits_keep_their_exact_sum_in_few_samples() {
        let mut waits = Waits::default();
        let wait = Wait { thread: ThreadId(0), stack: StackId(1), pass: None };
        for turn in 0..500_000 {
            waits.begin(1, wait, wait.stack, turn * 10_000);
            waits.end(1, turn * 10_000 + 3_000);
        }
        waits.begin(1, wait, wait.stack, 5_000_000_000);
        let samples = waits.finish(5_000_000_007);
        assert_eq!(samples.iter().map(|sample| sample.weight).sum::<u64>(), 1_500_000_007);
        assert!(samples.len() < 2 * BATCH, "{}", samples.len());
    }
}
