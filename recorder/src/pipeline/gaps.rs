//! Finding the CPU time that a thread's samples do not cover.
//!
//! The kernel takes no sample in the kernel for a plain user, none for the last part of a period
//! when a thread ends, and none that a full ring has no room for. But its switch records tell when
//! each thread was on a CPU. So each thread has a *balance*: its time on a CPU, less the weight of
//! its samples. When a sample is overdue, a [`Kind::Unsampled`] of one period takes its place.
//!
//! ```text
//!   on a CPU    ━━━━━━━━━━━━━━━━━━━━━━━━━━      ━━━━━━━━━━┫ exit
//!   samples         s    s                s        s    s
//!   unsampled                   u    u                    u (the rest of the balance)
//! ```
//!
//! These events are made here, in the first thread, so that they are joined to passes as samples
//! are. Their sum can be too high: a hypervisor may take the CPU away unseen, and a sample can
//! stand for the time of several threads. [`Gaps::uncovered_ns`] corrects for both.

use hashbrown::HashMap;

use super::steal::StealMeter;
use crate::stream::{Event, Kind};
use crate::task::Task;

/// Takes events in time order.
pub(super) struct Gaps {
    /// The position of the profile of CPU time.
    profile: usize,
    period_ns: u64,
    /// Whether the source tells of switches. Without them, nothing is found.
    has_switches: bool,
    /// By the CPU's number.
    running: Vec<Option<Running>>,
    /// The balances of the threads that are off the CPUs.
    balances: HashMap<Task, i64>,
    /// No sample is overdue before this time.
    next_due_ns: u64,
    /// The time up to which events have been taken.
    now_ns: u64,
    /// Both are summed over the threads that were seen to run.
    on_cpu_ns: u64,
    sampled_ns: u64,
    steal: StealMeter,
}

struct Running {
    task: Task,
    since_ns: u64,
    /// The time at which its balance is zero, if it runs on without a sample.
    covered_until_ns: u64,
}

impl Gaps {
    pub(super) fn new(profile: usize, frequency_hz: u32) -> Self {
        Self {
            profile,
            period_ns: 1_000_000_000 / u64::from(frequency_hz.clamp(1, 1_000_000)),
            has_switches: false,
            running: Vec::new(),
            balances: HashMap::new(),
            next_due_ns: u64::MAX,
            now_ns: 0,
            on_cpu_ns: 0,
            sampled_ns: 0,
            steal: StealMeter::start(),
        }
    }

    /// Takes an event, and gives `emit` the unsampled time that comes before it.
    pub(super) fn observe<S>(&mut self, event: &Event<S>, emit: &mut impl FnMut(Event<S>)) {
        let (Some(time_ns), Some(cpu)) = (event.time_ns, event.cpu) else { return };
        self.advance(time_ns, emit);
        let (task, cpu) = (event.task, cpu as usize);
        match &event.kind {
            // The kernel begins to watch a command at its exec, when it is on a CPU already.
            Kind::SwitchIn | Kind::Name { exec: true, .. } => {
                self.has_switches = true;
                self.start(task, cpu);
            }
            Kind::Sample(sample) if self.has_switches && sample.profile == self.profile => {
                self.start(task, cpu);
                if let Some(Some(running)) = self.running.get_mut(cpu) {
                    running.covered_until_ns += sample.weight;
                    self.sampled_ns += sample.weight;
                }
            }
            Kind::SwitchOut { .. } | Kind::LostSwitches => self.stop(cpu),
            Kind::Fork { .. } => _ = self.balances.remove(&task),
            Kind::Exit => {
                self.stop(cpu);
                if let Some(balance_ns @ 1..) = self.balances.remove(&task) {
                    emit(unsampled(self.now_ns, task, event.cpu, balance_ns as u64));
                }
            }
            _ => {}
        }
    }

    /// Says that every event before this time has been taken.
    pub(super) fn advance<S>(&mut self, until_ns: u64, emit: &mut impl FnMut(Event<S>)) {
        while self.next_due_ns < until_ns {
            let patience_ns = self.patience_ns();
            let cpus = self.running.iter_mut().zip(0..);
            let running = cpus.filter_map(|(running, cpu)| Some((running.as_mut()?, cpu)));
            let Some((first, cpu)) = running.min_by_key(|(running, _)| running.covered_until_ns)
            else {
                self.next_due_ns = u64::MAX;
                break;
            };
            self.next_due_ns = first.covered_until_ns + patience_ns;
            if self.next_due_ns < until_ns {
                first.covered_until_ns += self.period_ns;
                emit(unsampled(self.next_due_ns, first.task, Some(cpu), self.period_ns));
            }
        }
        self.now_ns = self.now_ns.max(until_ns);
    }

    /// Gives the balances of the threads that outlive the run.
    pub(super) fn finish<S>(&mut self, emit: &mut impl FnMut(Event<S>)) {
        for cpu in 0..self.running.len() {
            self.stop(cpu);
        }
        let mut balances: Vec<_> = self.balances.drain().collect();
        balances.sort_unstable_by_key(|(task, _)| task.tid);
        for (task, balance_ns) in balances {
            if balance_ns > 0 {
                emit(unsampled(self.now_ns, task, None, balance_ns as u64));
            }
        }
    }

    /// The time that all threads together have really run beyond their samples.
    pub(super) fn uncovered_ns(&self) -> Option<u64> {
        let running = self.running.iter().flatten();
        let open_ns: u64 = running.map(|running| self.now_ns - running.since_ns).sum();
        let real_ns = (self.on_cpu_ns + open_ns) as f64 * (1.0 - self.steal.share());
        self.has_switches.then(|| (real_ns as u64).saturating_sub(self.sampled_ns))
    }

    /// A sample is overdue at this balance. Timers are a little late, so it is more than a period.
    fn patience_ns(&self) -> u64 {
        self.period_ns * 3 / 2
    }

    fn start(&mut self, task: Task, cpu: usize) {
        if self.running.len() <= cpu {
            self.running.resize_with(cpu + 1, || None);
        }
        if self.running[cpu].as_ref().is_some_and(|running| running.task == task) {
            return;
        }
        self.stop(cpu);
        // The idle task has the id 0, and a thread that has been reaped has -1.
        if task.tid > 0 {
            let balance_ns = self.balances.remove(&task).unwrap_or(0);
            let covered_until_ns = self.now_ns.saturating_add_signed(-balance_ns);
            self.running[cpu] = Some(Running { task, since_ns: self.now_ns, covered_until_ns });
            self.next_due_ns = self.next_due_ns.min(covered_until_ns + self.patience_ns());
        }
    }

    fn stop(&mut self, cpu: usize) {
        if let Some(running) = self.running.get_mut(cpu).and_then(Option::take) {
            self.on_cpu_ns += self.now_ns - running.since_ns;
            let balance_ns = self.now_ns as i64 - running.covered_until_ns as i64;
            self.balances.insert(running.task, balance_ns);
        }
    }
}

fn unsampled<S>(time_ns: u64, task: Task, cpu: Option<u32>, cpu_ns: u64) -> Event<S> {
    Event { cpu, ..Event::new(time_ns, task, Kind::Unsampled(cpu_ns)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stream::Sample;

    /// Takes the time in microseconds, the thread and the kind of each event on one CPU. Gives the
    /// time, thread and weight of what is unsampled at 1000 Hz.
    fn found(events: Vec<(u64, i32, Kind<()>)>) -> Vec<(u64, i32, u64)> {
        let (mut gaps, mut found) = (Gaps::new(0, 1000), Vec::new());
        let mut emit = |event: Event<()>| {
            let Kind::Unsampled(cpu_ns) = event.kind else { panic!("another kind of event") };
            found.push((event.time_ns.unwrap() / 1000, event.task.tid, cpu_ns / 1000));
        };
        for (time_us, tid, kind) in events {
            let event = Event::new(time_us * 1000, Task::leader(tid), kind);
            gaps.observe(&Event { cpu: Some(3), ..event }, &mut emit);
        }
        gaps.finish(&mut emit);
        found
    }

    fn sample() -> Kind<()> {
        Kind::Sample(Box::new(Sample::new(0, 1_000_000, ())))
    }

    #[test]
    fn missing_samples_and_the_last_part_of_a_period_are_found_but_no_wait() {
        let events = vec![
            (0, 7, Kind::SwitchIn),
            (1_100, 7, sample()),
            (4_000, 7, sample()),
            (4_200, 7, Kind::SwitchOut { preempted: false }),
            (90_000, 7, Kind::SwitchIn),
            (90_800, 7, sample()),
            (91_100, 7, Kind::Exit),
        ];
        assert_eq!(found(events), [(2_500, 7, 1_000), (3_500, 7, 1_000), (91_100, 7, 300)]);
    }

    #[test]
    fn nothing_is_found_in_the_idle_task_or_without_switches() {
        let idle = vec![(0, 0, Kind::SwitchIn), (50_000, 0, Kind::SwitchOut { preempted: true })];
        assert_eq!(found(idle), []);
        assert_eq!(found(vec![(0, 7, sample()), (50_000, 7, sample())]), []);
    }
}
