//! What all threads share, behind the library's one lock.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use perfolio_instrument_layout::{Clock, Totals};

use crate::id::Ids;
use crate::storage::{self, Link, Region};
use crate::{switch, thread};

pub(crate) struct Process {
    started: bool,
    pub(crate) link: Option<&'static Link>,
    pub(crate) clock: Clock,
    /// Its serial number at the collector, once a thread has needed one.
    pub(crate) serial: Option<u64>,
    pub(crate) logs_started: u64,
    pub(crate) logs: BTreeMap<u64, Entry>,
    pub(crate) ids: Ids,
    pub(crate) unit: Option<String>,
    /// When counting began or was last reset.
    pub(crate) since: u64,
    /// The phase marks since then.
    pub(crate) marks: Vec<(String, u64)>,
}

/// One thread's log, as snapshots see it.
#[derive(Default)]
pub(crate) struct Entry {
    pub(crate) blocks: Vec<Region>,
    /// Takes the blocks' place when the thread ends.
    pub(crate) last: Option<Totals>,
    /// What it had counted at the last reset.
    pub(crate) taken: Option<Totals>,
}

impl Entry {
    pub(crate) fn totals(&self, now: u64) -> Totals {
        self.last.clone().unwrap_or_else(|| storage::read(&self.blocks, now))
    }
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

pub(crate) fn lock<R>(act: impl FnOnce(&mut Process) -> R) -> R {
    thread::silently(|| act(&mut guard()))
}

/// Looks for a collector, the first time.
#[cold]
pub(crate) fn start() {
    thread_local! {
        static CALLED: Cell<bool> = const { Cell::new(false) };
    }
    // Looking allocates, and an allocator may ask whether instruments are on.
    if CALLED.replace(true) {
        return;
    }
    lock(|process| {
        if !std::mem::replace(&mut process.started, true) {
            #[cfg(unix)]
            fork::prepare();
            process.link = Link::find();
            process.clock = process.link.map(Link::clock).unwrap_or_default();
            process.since = process.clock.now();
            switch::decide(process.link.map_or(0, Link::instruments));
        }
    });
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

    pub(super) fn prepare() {
        // SAFETY: the handlers are plain functions that do not unwind.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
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
        crate::thread::abandon();
        if let Some(mut process) = held() {
            // Nothing is freed: the allocator may not be ready for it yet.
            mem::forget((mem::take(&mut process.logs), mem::take(&mut process.marks)));
            process.serial = None;
            process.since = process.clock.now();
        }
    }
}
