//! One watched thread, and how much of its CPU time the profile holds.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::outbox::Outbox;
use super::waiting::Waiting;
use crate::accounting::Runtime;
use crate::stream::{Event, Kind};
use crate::task::Task;

/// One sample stands for at most this many periods. A thread that has run for longer without one
/// may have been anywhere.
const MAX_PERIODS: u64 = 10;

#[derive(Clone, Copy)]
pub(super) struct Settings {
    /// The mean time from one look at the job to the next.
    pub(super) period_ns: u64,
    pub(super) stack_bytes: usize,
    /// Whether each sample also stands for the page faults since the one before.
    pub(super) weighs_faults: bool,
}

pub(super) struct Thread {
    pub(super) task: Task,
    pub(super) name: String,
    /// As it was last seen.
    pub(super) runtime: Runtime,
    /// Whether it has lately run. Only such threads are read at every look.
    pub(super) is_active: bool,
    pub(super) account: Arc<Account>,
    pub(super) waiting: Waiting,
}

/// What the watcher and the workers both know of a thread.
#[derive(Default)]
pub(super) struct Account {
    /// The thread's CPU time up to here is in the profile, sampled or marked as unsampled.
    claimed_ns: AtomicU64,
    /// How many turns on a CPU it had had when it was last stopped.
    pub(super) turns_at_stop: AtomicU64,
    /// Whether a worker is dealing with it.
    pub(super) is_busy: AtomicBool,
    /// The weight of its samples that are in system calls.
    pub(super) in_calls_ns: AtomicU64,
    /// How long our samples have stopped it.
    pub(super) stopped_ns: AtomicU64,
    /// How many page faults it had had at its last sample.
    pub(super) faults: AtomicU64,
}

impl Account {
    /// Takes the CPU time up to `cpu_ns` that nobody has taken yet, and gives its length.
    pub(super) fn claim(&self, cpu_ns: u64) -> u64 {
        cpu_ns.saturating_sub(self.claimed_ns.fetch_max(cpu_ns, Ordering::Relaxed))
    }

    pub(super) fn unclaimed_ns(&self, cpu_ns: u64) -> u64 {
        cpu_ns.saturating_sub(self.claimed_ns.load(Ordering::Relaxed))
    }
}

impl Thread {
    /// What it has run up to `runtime` is not part of the recording.
    pub(super) fn new(task: Task, runtime: Runtime) -> Self {
        let account = Account { claimed_ns: runtime.cpu_ns.into(), ..Account::default() };
        Self {
            task,
            name: String::new(),
            runtime,
            is_active: true,
            account: Arc::new(account),
            waiting: Waiting::default(),
        }
    }

    /// On a crowded machine, a thread that was stopped again and again before it got a CPU would
    /// never get on.
    pub(super) fn has_run_since_stop(&self) -> bool {
        self.runtime.turns > self.account.turns_at_stop.load(Ordering::Relaxed)
    }

    /// Marks as unsampled the time that its next sample must not stand for.
    pub(super) fn write_off_excess(&self, period_ns: u64, time_ns: u64, outbox: &Outbox) {
        if self.account.unclaimed_ns(self.runtime.cpu_ns) > MAX_PERIODS * period_ns {
            self.write_off(self.runtime.cpu_ns - period_ns, time_ns, outbox);
        }
    }

    /// Marks as unsampled all that it has run since its last sample, and ends the wait that it is in.
    pub(super) fn write_off_rest(&self, time_ns: u64, outbox: &Outbox) {
        if let Some(wait) = self.waiting.last_wait(time_ns) {
            outbox.push(Event::new(time_ns, self.task, Kind::Waited(Box::new(wait))));
        }
        self.write_off(self.runtime.cpu_ns, time_ns, outbox);
    }

    fn write_off(&self, until_cpu_ns: u64, time_ns: u64, outbox: &Outbox) {
        let cpu_ns = self.account.claim(until_cpu_ns);
        if cpu_ns > 0 {
            outbox.push(Event::new(time_ns, self.task, Kind::Unsampled(cpu_ns)));
        }
    }
}
