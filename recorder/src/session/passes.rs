//! The join: which of the program's own passes were open when an event happened.

use std::sync::MutexGuard;

use perfolio_bundle::Run;
use perfolio_instrument_host::Host;

use crate::assemble::Threads;
use crate::shared::{Shared, SharedBuilder};
use crate::stream::{Event, Kind};
use crate::task::Task;

/// The job's instruments. The first thread follows them, and the last reads their totals.
pub(super) struct Passes<'a> {
    /// `None` where a job cannot have instruments.
    host: Shared<Option<Host>>,
    builder: &'a SharedBuilder,
    start_ns: u64,
}

/// Knows the passes of every moment until it was made.
pub(super) struct Join<'a>(MutexGuard<'a, Option<Host>>);

impl<'a> Passes<'a> {
    pub(super) fn new(host: Option<Host>, builder: &'a SharedBuilder, start_ns: u64) -> Self {
        Self { host: Shared::new(host), builder, start_ns }
    }

    /// Whether the program has entered a pass. This holds only for a run without samples, in which
    /// nothing else makes stacks.
    pub(super) fn are_used(&self) -> bool {
        self.builder.lock().tables().stack_count() > 1
    }

    /// Catches up with the program.
    pub(super) fn join(&self) -> Join<'_> {
        self.polled(self.host.lock())
    }

    /// The same, unless a checkpoint is busy with the instruments.
    pub(super) fn try_join(&self) -> Option<Join<'_>> {
        Some(self.polled(self.host.try_lock()?))
    }

    /// Gives a run all that the instruments have measured.
    pub(super) fn fill(&self, run: &mut Run, threads: &mut Threads) {
        let mut host = self.host.lock();
        let Some(host) = host.as_mut() else { return };
        let end_ns = self.start_ns + run.info.duration_ns.unwrap_or(0);
        host.fill(&mut self.builder.lock(), run, self.start_ns, end_ns, |_, seen| {
            let task = Task { pid: seen.pid as i32, tid: seen.tid as i32 };
            threads.id_named(task, seen.name, seen.process)
        });
    }

    fn polled<'g>(&self, mut guard: MutexGuard<'g, Option<Host>>) -> Join<'g> {
        if let Some(host) = guard.as_mut() {
            host.poll(&mut self.builder.lock());
        }
        Join(guard)
    }
}

impl Join<'_> {
    /// Gives a sample, unsampled time or a wait its passes.
    pub(super) fn tag<S>(&self, event: &mut Event<S>) {
        if let (Kind::Sample(_) | Kind::Unsampled(_) | Kind::SwitchOut { .. }, Some(host)) =
            (&event.kind, &*self.0)
        {
            let Task { pid, tid } = event.task;
            event.pass = host.pass_at(pid as u32, tid as u32, event.time_ns.unwrap_or(0));
        }
    }

    /// No event before this time is left to tag.
    pub(super) fn forget_before(mut self, time_ns: u64) {
        if let Some(host) = self.0.as_mut() {
            host.forget_before(time_ns);
        }
    }
}
