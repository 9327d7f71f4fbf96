//! The join: which of the program's own passes were open when an event happened.

use std::sync::MutexGuard;

use perfolio_bundle::Run;
use perfolio_instrument_host::Host;

use super::sandboxes::Sandboxes;
use crate::assemble::Threads;
use crate::shared::{Shared, SharedBuilder};
use crate::stream::{Event, Kind, Memory};
use crate::task::Task;

/// The job's instruments. The first thread follows them, and the last reads their totals.
pub(super) struct Passes<'a> {
    /// `None` where a job cannot have instruments.
    instruments: Shared<Option<Instruments>>,
    builder: &'a SharedBuilder,
    start_ns: u64,
}

struct Instruments {
    host: Host,
    sandboxes: Sandboxes,
}

/// Knows the passes of every moment until it was made.
pub(super) struct Join<'a>(MutexGuard<'a, Option<Instruments>>);

impl<'a> Passes<'a> {
    pub(super) fn new(host: Option<Host>, builder: &'a SharedBuilder, start_ns: u64) -> Self {
        let instruments = host.map(|host| Instruments { sandboxes: Sandboxes::new(&host), host });
        Self { instruments: Shared::new(instruments), builder, start_ns }
    }

    /// Whether the program has used an instrument. It is taken to, while a checkpoint reads them.
    pub(super) fn are_used(&self) -> bool {
        let Some(instruments) = self.instruments.try_lock() else { return true };
        instruments.as_ref().is_some_and(|instruments| instruments.host.has_threads())
    }

    /// Catches up with the program.
    pub(super) fn join(&self) -> Join<'_> {
        self.polled(self.instruments.lock())
    }

    /// The same, unless a checkpoint is busy with the instruments.
    pub(super) fn try_join(&self) -> Option<Join<'_>> {
        Some(self.polled(self.instruments.try_lock()?))
    }

    /// Gives a run all that the instruments have measured.
    pub(super) fn fill(&self, run: &mut Run, threads: &mut Threads) {
        let mut instruments = self.instruments.lock();
        let Some(Instruments { host, sandboxes }) = instruments.as_mut() else { return };
        let end_ns = self.start_ns + run.info.duration_ns.unwrap_or(0);
        host.fill(&mut self.builder.lock(), run, self.start_ns, end_ns, |_, seen| {
            let task = sandboxes.task_of(Task { pid: seen.pid as i32, tid: seen.tid as i32 });
            threads.id_named(task, seen.name, seen.process)
        });
        sandboxes.add_notes(run);
    }

    fn polled<'g>(&self, mut guard: MutexGuard<'g, Option<Instruments>>) -> Join<'g> {
        if let Some(Instruments { host, .. }) = guard.as_mut() {
            host.poll(&mut self.builder.lock());
        }
        Join(guard)
    }
}

impl Join<'_> {
    /// Takes events in time order, and gives a sample, unsampled time, a wait or a `free` its passes.
    pub(super) fn tag<S>(&mut self, event: &mut Event<S>) {
        let Some(Instruments { host, sandboxes }) = self.0.as_mut() else { return };
        sandboxes.observe(event);
        let is_free = matches!(event.kind, Kind::Memory(Memory::Freed { .. }));
        if !is_free
            && !matches!(
                event.kind,
                Kind::Sample(_) | Kind::Unsampled(_) | Kind::SwitchOut { .. } | Kind::Waited(_)
            )
        {
            return;
        }
        // Until some program has used an instrument, a thread's own ids are of no interest.
        let ids = if host.has_threads() { sandboxes.own_ids(event.task) } else { Some(event.task) };
        if let Some(Task { pid, tid }) = ids {
            event.pass = host.pass_at(pid as u32, tid as u32, event.time_ns.unwrap_or(0));
        }
    }

    /// No event before this time is left to tag.
    pub(super) fn forget_before(mut self, time_ns: u64) {
        if let Some(Instruments { host, .. }) = self.0.as_mut() {
            host.forget_before(time_ns);
        }
    }
}
