//! Samples by tracing, for the hosts that refuse `perf_event`.
//!
//! # The problem
//!
//! A plain user may still trace their own children, as a debugger does. But a process that stays
//! traced is not quite itself: signals that it ignores interrupt its waits, a set-user-ID program
//! that it starts gets no privilege, and neither a debugger nor a leak checker can attach to it.
//!
//! # The approach
//!
//! So nothing stays traced. One thread watches the job through `/proc`. When it sees a thread
//! running, a worker attaches to that thread for a fraction of a millisecond:
//!
//! ```text
//!   watcher   look .. sleep .......... look .. sleep .......... look
//!                \                        \
//!   worker        stop, copy, release      stop, copy, release
//!   the job   ━━━━━━┅┅┅━━━━━━━━━━━━━━━━━━━━━━━┅┅┅━━━━━ asleep, and left alone ....
//! ```
//!
//! | file | job |
//! | --- | --- |
//! | `watcher`, `process`, `thread` | follow the processes and their threads |
//! | `waiting` | works out how long a thread has slept or been preempted |
//! | `caution` | knows the programs that even a short stop could disturb |
//! | `workers`, `request`, `sample` | stop a thread and copy its stack |
//! | `bias` | drops the samples that show where a thread waited, and not where it ran |
//! | `repair`, `transfer` | undo what a stop did to a system call |
//!
//! A sample weighs the CPU time that its thread has used since the sample before.

mod bias;
mod caution;
mod outbox;
mod process;
mod repair;
mod request;
mod sample;
mod thread;
mod transfer;
mod waiting;
mod watcher;
mod workers;

use std::os::fd::{AsFd, BorrowedFd};
use std::sync::Arc;
use std::thread::JoinHandle;

use perfolio_bundle::{MemoryProfile, Profile, ProfileKind, Run, Unit};

use self::outbox::Outbox;
use self::thread::Settings;
use self::watcher::Watcher;
use super::contract::{Flow, Losses, Receiver, Sampler, Source, Urgency};
use crate::accounting::Runtime;
use crate::clock::now_ns;
use crate::counting::Stops;
use crate::kernel::ptrace;
use crate::task::Task;
use crate::{Error, Options};

pub(crate) struct Tracer {
    root: i32,
    frequency_hz: u32,
    settings: Settings,
    outbox: Arc<Outbox>,
    watching: Option<JoinHandle<Watcher>>,
    last_drain_ns: u64,
}

/// Tells, without disturbing a process, whether it can be sampled by tracing.
pub(crate) fn check_allowed(pid: i32) -> Result<(), &'static str> {
    ptrace::check_allowed(pid)?;
    match Runtime::read(Task::leader(pid)) {
        Some(_) => Ok(()),
        None => Err("this kernel does not tell how long a thread has run"),
    }
}

impl Tracer {
    /// For a process and its descendants, or the reason why this user may not trace it.
    pub(crate) fn open(root: i32, options: &Options, stops: Stops) -> Result<Self, String> {
        check_allowed(root)?;
        let frequency_hz = options.trace_frequency_hz;
        let settings = Settings {
            period_ns: 1_000_000_000 / u64::from(frequency_hz),
            stack_bytes: options.copied_stack_bytes(),
            weighs_faults: options.heap.is_some(),
        };
        let outbox = Arc::new(Outbox::new(stops).map_err(|error| error.to_string())?);
        Ok(Self { root, frequency_hz, settings, outbox, watching: None, last_drain_ns: 0 })
    }
}

impl Source for Tracer {
    fn profiles(&self) -> Vec<Profile> {
        let mut profile = Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled);
        profile.quality.frequency_hz = Some(self.frequency_hz);
        profile.quality.cut = Some(0);
        let touches = self.settings.weighs_faults.then(|| MemoryProfile::FirstTouch.empty());
        [profile].into_iter().chain(touches).collect()
    }

    fn drain(&mut self, receive: Receiver) -> Result<Flow, Error> {
        self.last_drain_ns = now_ns();
        self.outbox.take().into_iter().for_each(receive);
        Ok(Flow::Continues)
    }

    /// It drops no sample. The time that it could not sample is in the profile, marked as that.
    fn losses(&mut self, run: &mut Run) -> Vec<Losses> {
        self.outbox.add_notes(run);
        if self.settings.weighs_faults {
            run.inform("By tracing, first-touch is a rough estimate: each sample of CPU time gets the pages that its thread has touched since the one before.");
        }
        vec![Losses::default()]
    }
}

impl Sampler for Tracer {
    fn start(&mut self) -> Result<(), Error> {
        self.last_drain_ns = now_ns();
        let watcher = Watcher::new(self.root, self.settings, Arc::clone(&self.outbox));
        let thread = std::thread::Builder::new().name("watcher".into());
        self.watching =
            Some(thread.spawn(|| watcher.run()).map_err(Error::during("start a thread"))?);
        Ok(())
    }

    fn stop(&mut self) {
        let Some(watching) = self.watching.take() else { return };
        self.outbox.close();
        watching.thread().unpark();
        if let Ok(watcher) = watching.join() {
            // The run has ended already, and an event after its end would be left out.
            self.outbox.backdate_waits(self.last_drain_ns);
            watcher.finish(self.last_drain_ns);
        }
    }

    fn descriptors(&self) -> Vec<BorrowedFd<'_>> {
        vec![self.outbox.bell.as_fd()]
    }

    /// A thread that is in the kernel stops when it leaves, so that time goes to its caller.
    fn misses_kernel(&self) -> bool {
        false
    }

    fn urgency(&self) -> Urgency {
        Urgency::Sparse
    }
}

impl Drop for Tracer {
    fn drop(&mut self) {
        self.stop();
    }
}
