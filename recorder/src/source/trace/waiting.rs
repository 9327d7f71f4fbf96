//! A thread's waits, worked out from its clocks.
//!
//! The tracer gets no switch records. But the kernel tells how long a thread has run, and how long it
//! has been ready to. For the rest of its life it has slept. Both clocks are exact while the thread
//! sleeps, and lag a little while it runs, so sleep is mostly settled when it begins or ends.

use crate::accounting::Runtime;
use crate::clock::MS;
use crate::stream::{PastWait, Was};

/// Less than this is left to be settled later.
const LEAST_NS: u64 = MS;
/// A running thread may seem to have slept this long by the lag of its clocks.
const LAG_NS: u64 = 100 * MS;

#[derive(Default)]
pub(super) struct Waiting {
    /// The thread has slept for the time less its two clocks and less this. `None` before the first look.
    settled_ns: Option<u64>,
    settled_delay_ns: u64,
    last_look_ns: u64,
    /// Whether it was asleep at the last look, and its stack was caught.
    is_caught: bool,
}

/// One look at a thread.
pub(super) struct Look {
    pub(super) time_ns: u64,
    pub(super) runtime: Runtime,
    /// How long our own samples have stopped it, in all.
    pub(super) stopped_ns: u64,
    pub(super) is_asleep: bool,
}

impl Waiting {
    /// Settles the waits since the last look. `catch` tries to catch the thread's stack.
    pub(super) fn look(
        &mut self,
        look: &Look,
        emit: &dyn Fn(PastWait),
        catch: impl FnOnce() -> bool,
    ) {
        let Look { time_ns, runtime, stopped_ns, is_asleep } = *look;
        let asleep_ns = time_ns.saturating_sub(runtime.cpu_ns + runtime.delay_ns + stopped_ns);
        if self.settled_ns.is_none() {
            (self.settled_delay_ns, self.last_look_ns) = (runtime.delay_ns, time_ns);
        }
        let settled_ns = self.settled_ns.get_or_insert(asleep_ns);
        let mut open_ns = asleep_ns.saturating_sub(*settled_ns);
        let mut settle = |start_ns, duration_ns, was| {
            if duration_ns > 0 {
                *settled_ns += duration_ns;
                emit(PastWait { start_ns, duration_ns, was });
            }
            duration_ns
        };
        let since_ns = time_ns.saturating_sub(self.last_look_ns);
        let was_caught = std::mem::take(&mut self.is_caught);
        if was_caught {
            open_ns -= settle(self.last_look_ns, open_ns.min(since_ns), Was::Caught);
        }
        self.is_caught = is_asleep && catch();
        if self.is_caught && !was_caught {
            let duration_ns = open_ns.min(since_ns);
            open_ns -= settle(time_ns - duration_ns, duration_ns, Was::Caught);
        }
        if open_ns >= if is_asleep { LEAST_NS } else { LAG_NS } {
            settle(time_ns.saturating_sub(open_ns), open_ns, Was::Missed);
        }
        let duration_ns = runtime.delay_ns.saturating_sub(self.settled_delay_ns);
        if duration_ns >= LEAST_NS {
            self.settled_delay_ns = runtime.delay_ns;
            emit(PastWait {
                start_ns: time_ns.saturating_sub(duration_ns),
                duration_ns,
                was: Was::Preempted,
            });
        }
        self.last_look_ns = time_ns;
    }

    /// The wait that a thread was in when it was last seen, which lasted until about `time_ns`.
    pub(super) fn last_wait(&self, time_ns: u64) -> Option<PastWait> {
        let duration_ns = time_ns.saturating_sub(self.last_look_ns);
        self.is_caught.then_some(PastWait {
            start_ns: self.last_look_ns,
            duration_ns,
            was: Was::Caught,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn sleep_is_the_time_that_neither_clock_explains() {
        let (mut waiting, found) = (Waiting::default(), RefCell::new([0; 3]));
        let emit = |wait: PastWait| found.borrow_mut()[wait.was as usize] += wait.duration_ns / MS;
        // The time, its CPU time and its delay in milliseconds, and whether it sleeps.
        let looks = [
            (1000, 5, 0, false),
            (1008, 8, 0, true),
            (1500, 10, 3, false),
            (1600, 80, 3, false),
            (1608, 84, 3, true),
        ];
        for (time, cpu, delay, is_asleep) in looks {
            let runtime = Runtime { cpu_ns: cpu * MS, delay_ns: delay * MS, turns: 0 };
            waiting.look(
                &Look { time_ns: time * MS, runtime, stopped_ns: 0, is_asleep },
                &emit,
                || true,
            );
        }
        emit(waiting.last_wait(1700 * MS).unwrap());
        assert_eq!(*found.borrow(), [5 + 487 + 8 + 92, 26, 3]);
    }
}
