//! The join: which of the program's own passes were open when an event happened, and what its guest
//! was doing.

use std::sync::MutexGuard;

use perfolio_bundle::Run;
use perfolio_instrument_host::{GuestScope, Host};

use super::sandboxes::Sandboxes;
use crate::assemble::Threads;
use crate::shared::{Shared, SharedBuilder};
use crate::stream::{Capture, Detail, Event, Guest, Kind, Memory, Sample, Scope};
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
pub(super) struct Join<'a> {
    instruments: MutexGuard<'a, Option<Instruments>>,
    builder: &'a SharedBuilder,
}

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

    fn polled<'g>(&'g self, mut guard: MutexGuard<'g, Option<Instruments>>) -> Join<'g> {
        if let Some(Instruments { host, .. }) = guard.as_mut() {
            host.poll(&mut self.builder.lock());
        }
        Join { instruments: guard, builder: self.builder }
    }
}

impl Join<'_> {
    /// Takes events in time order, and gives a sample, unsampled time, a wait or a `free` its passes.
    /// A sample also gets its guest.
    pub(super) fn tag(&mut self, event: &mut Event<Capture>) {
        let Some(Instruments { host, sandboxes }) = self.instruments.as_mut() else { return };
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
        let Some(Task { pid, tid }) = ids else { return };
        let time_ns = event.time_ns.unwrap_or(0);
        event.pass = host.pass_at(pid as u32, tid as u32, time_ns);
        if let (Kind::Sample(sample), true) = (&mut event.kind, host.has_threads()) {
            sample.stack.guest =
                guest_of(sample, (pid as u32, tid as u32), time_ns, host, self.builder);
        }
    }

    /// No event before this time is left to tag.
    pub(super) fn forget_before(mut self, time_ns: u64) {
        if let Some(Instruments { host, .. }) = self.instruments.as_mut() {
            host.forget_before(time_ns);
        }
    }
}

/// `ids` are those by which the sample's thread knows itself.
fn guest_of(
    sample: &Sample<Capture>,
    ids: (u32, u32),
    time_ns: u64,
    host: &mut Host,
    builder: &SharedBuilder,
) -> Option<Guest> {
    match sample.detail.as_deref() {
        Some(Detail::Wait(_)) => None,
        Some(Detail::Allocation(block)) => {
            Some(Guest::Stack(host.guest_stack(ids, block.guest, &mut builder.lock())?, None))
        }
        None => {
            let (start, copy) = (sample.stack.registers?.sp, &sample.stack.memory);
            let Some(GuestScope { address, site, tag }) = GuestScope::find(start, copy) else {
                // The instant's own scope is not known. The thread had one at about that time.
                let last_copied = start.saturating_add(copy.len() as u64);
                let is_beyond =
                    host.outermost_scope(ids, time_ns)?.saturating_add(GuestScope::BYTES)
                        > last_copied;
                return (is_beyond && !copy.is_empty()).then_some(Guest::OutOfReach);
            };
            let stack = host.guest_stack(ids, tag, &mut builder.lock())?;
            Some(Guest::Stack(stack, Some(Scope { address, site })))
        }
    }
}
