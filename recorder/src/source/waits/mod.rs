//! The stacks of sleeping threads, read from `/proc` without waking them and without privilege.
//!
//! The kernel shows a blocked thread's system call, stack pointer and program counter. With a copy of
//! its stack, that is a sample like any other. The tracer asks for one when it finds a thread asleep.
//! Under `perf_event`, [`WaitCatcher`] does so when the switch records say that one is.

mod calls;
mod catch;

use std::os::fd::BorrowedFd;

use hashbrown::HashMap;
use perfolio_bundle::{Profile, Run};

pub(super) use self::catch::catch;
use super::contract::{Flow, Losses, Receiver, Sampler, Source, Urgency};
use crate::Error;
use crate::clock::{MS, now_ns};
use crate::stream::Kind;
use crate::task::Task;

/// Most waits that are younger than this are about to end.
const YOUNGEST_NS: u64 = MS;
/// A thread that has just napped will probably nap again, so turns stay short for this long.
const WATCHFUL_NS: u64 = 25 * MS;
/// On average one wait is caught in this time at most. The oldest come first.
const CATCH_NS: u64 = 2_500_000;
/// A thousand threads may fall asleep at once, so the time for that many can be saved up.
const SAVED_NS: u64 = 2000 * CATCH_NS;
/// The sampler's buffers must not wait for longer than this many take.
const CATCHES_PER_TURN: usize = 64;

/// Adds the stacks of waits to what a sampler with switch records tells.
pub(crate) struct WaitCatcher {
    other: Box<dyn Sampler>,
    stack_bytes: usize,
    /// The last switch of each thread that has had one in this turn, or whose wait is not caught yet.
    switches: HashMap<Task, Switch>,
    /// The time up to which catches have been paid for.
    paid_until_ns: u64,
    watchful_until_ns: u64,
}

#[derive(Clone, Copy, Default)]
struct Switch {
    time_ns: u64,
    fell_asleep: bool,
}

impl WaitCatcher {
    /// `asleep` are the threads that may be so already.
    pub(crate) fn new(other: Box<dyn Sampler>, stack_bytes: usize, asleep: Vec<Task>) -> Self {
        let switch = Switch { time_ns: now_ns(), fell_asleep: true };
        let switches = asleep.into_iter().map(|task| (task, switch)).collect();
        Self { other, stack_bytes, switches, paid_until_ns: 0, watchful_until_ns: 0 }
    }
}

impl Source for WaitCatcher {
    fn profiles(&self) -> Vec<Profile> {
        self.other.profiles()
    }

    fn drain(&mut self, receive: Receiver) -> Result<Flow, Error> {
        let flow = self.other.drain(&mut |event| {
            // Each CPU has its own records, so they come in no order.
            if let (true, Some(time_ns)) = (event.is_switch(), event.time_ns) {
                let last = self.switches.entry(event.task).or_default();
                if time_ns > last.time_ns {
                    let fell_asleep = matches!(event.kind, Kind::SwitchOut { preempted: false });
                    *last = Switch { time_ns, fell_asleep };
                }
            }
            receive(event);
        })?;
        self.switches.retain(|_, switch| switch.fell_asleep);
        let time_ns = now_ns();
        let asleep = self.switches.iter().map(|(task, switch)| (switch.time_ns, *task));
        let mut due: Vec<_> =
            asleep.filter(|(since_ns, _)| since_ns + YOUNGEST_NS <= time_ns).collect();
        due.sort_unstable_by_key(|(since_ns, _)| *since_ns);
        self.paid_until_ns = self.paid_until_ns.max(time_ns.saturating_sub(SAVED_NS));
        let affordable = (time_ns.saturating_sub(self.paid_until_ns) / CATCH_NS) as usize;
        for (_, task) in due.into_iter().take(affordable.min(CATCHES_PER_TURN)) {
            self.switches.remove(&task);
            self.paid_until_ns += CATCH_NS;
            if let Some(event) = catch(task, self.stack_bytes) {
                self.watchful_until_ns = time_ns + WATCHFUL_NS;
                receive(event);
            }
        }
        Ok(flow)
    }

    fn losses(&mut self, run: &mut Run) -> Vec<Losses> {
        self.other.losses(run)
    }
}

impl Sampler for WaitCatcher {
    fn start(&mut self) -> Result<(), Error> {
        self.other.start()
    }

    fn stop(&mut self) {
        self.other.stop();
    }

    fn descriptors(&self) -> Vec<BorrowedFd<'_>> {
        self.other.descriptors()
    }

    fn misses_kernel(&self) -> bool {
        self.other.misses_kernel()
    }

    fn tells_every_mapping(&self) -> bool {
        self.other.tells_every_mapping()
    }

    fn urgency(&self) -> Urgency {
        let is_watchful = !self.switches.is_empty() || now_ns() < self.watchful_until_ns;
        if is_watchful { Urgency::Naps } else { self.other.urgency() }
    }
}
