//! What all threads share, behind the library's one lock.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use perfolio_instrument_layout::v1::block;
use perfolio_instrument_layout::{Clock, Totals};

use crate::keys::Ids;
use crate::storage::{Link, Region, Word};
use crate::switch;

pub(crate) struct Process {
    started: bool,
    pub(crate) link: Option<&'static Link>,
    pub(crate) clock: Clock,
    /// Its serial number at the collector, once a thread has needed one.
    pub(crate) serial: Option<u64>,
    pub(crate) logs_started: u64,
    pub(crate) logs: BTreeMap<u64, ThreadLog>,
    pub(crate) ids: Ids,
    pub(crate) unit: Option<String>,
    /// When counting began or was last reset.
    pub(crate) since: u64,
    /// The phase marks since then.
    pub(crate) marks: Vec<(String, u64)>,
}

/// One thread's log, as snapshots see it.
#[derive(Default)]
pub(crate) struct ThreadLog {
    pub(crate) blocks: Vec<Region>,
    /// Its last totals, which replace the blocks when the thread ends.
    last: Option<Totals>,
    /// What it had counted at the last reset.
    pub(crate) taken: Option<Totals>,
}

impl ThreadLog {
    /// The thread's totals, with its open passes counted up to `now`.
    pub(crate) fn totals(&self, now: u64) -> Totals {
        self.last.clone().unwrap_or_else(|| read(&self.blocks, now))
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.last.is_some()
    }

    /// Keeps the totals of a thread that has ended, and frees its blocks.
    pub(crate) fn end(&mut self, now: u64) {
        self.last = Some(read(&std::mem::take(&mut self.blocks), now));
    }
}

fn read(blocks: &[Region], now: u64) -> Totals {
    let mut totals = Totals::default();
    let used = |region: &Region| region.words()[block::USED].acquire() as usize;
    for region in blocks {
        let records = &region.words()[block::WORDS..];
        let words: Vec<u64> = records.iter().take(used(region)).map(Word::get).collect();
        if totals.decode(&words).is_err() {
            break;
        }
    }
    totals.close(now);
    totals
}

static PROCESS: Mutex<Process> = Mutex::new(Process {
    started: false,
    link: None,
    clock: Clock { base_ticks: 0, base_ns: 0, scale: 0 },
    serial: None,
    logs_started: 0,
    logs: BTreeMap::new(),
    ids: Ids::new(),
    unit: None,
    since: 0,
    marks: Vec::new(),
});

fn guard() -> MutexGuard<'static, Process> {
    PROCESS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `act` under the lock. The calling thread's instruments must be silent: `act` may allocate,
/// and an instrument in the allocator would wait for this same lock. They are silent inside
/// `thread::with`; anywhere else, call `thread::lock_process`.
pub(crate) fn lock<R>(act: impl FnOnce(&mut Process) -> R) -> R {
    act(&mut guard())
}

impl Process {
    /// The first time, looks for a collector and switches on the instruments that it asks for.
    /// A forked child calls `abandon_log`, which must keep it out of its parent's log.
    #[cfg_attr(not(unix), allow(unused_variables, reason = "only Unix forks"))]
    pub(crate) fn start(&mut self, abandon_log: extern "C" fn()) {
        if std::mem::replace(&mut self.started, true) {
            return;
        }
        #[cfg(unix)]
        fork::prepare(abandon_log);
        self.link = Link::find();
        self.clock = self.link.map(Link::clock).unwrap_or_default();
        self.since = self.clock.now();
        switch::decide(self.link.map_or(0, Link::instruments));
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod fork {
    //! Holds the lock across `fork`, and keeps the child out of its parent's logs.

    use std::cell::Cell;
    use std::mem::{self, ManuallyDrop};
    use std::sync::MutexGuard;

    use super::Process;

    type Guard = MutexGuard<'static, Process>;

    thread_local! {
        static HELD: Cell<Option<ManuallyDrop<Guard>>> = const { Cell::new(None) };
    }

    pub(super) fn prepare(abandon_log: extern "C" fn()) {
        // SAFETY: the handlers are plain functions that do not unwind.
        unsafe {
            libc::pthread_atfork(None, None, Some(abandon_log));
            libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child));
        }
    }

    fn held() -> Option<Guard> {
        HELD.take().map(ManuallyDrop::into_inner)
    }

    extern "C" fn before() {
        HELD.set(Some(ManuallyDrop::new(super::guard())));
    }

    extern "C" fn in_parent() {
        drop(held());
    }

    extern "C" fn in_child() {
        if let Some(mut process) = held() {
            // Nothing is freed: the allocator may not be ready for it yet.
            mem::forget((mem::take(&mut process.logs), mem::take(&mut process.marks)));
            process.serial = None;
            process.since = process.clock.now();
        }
    }
}
