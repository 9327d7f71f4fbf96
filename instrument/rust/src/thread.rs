//! Each thread's instruments.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use crate::recording::{Calls, Guest, Metrics, Passes};
use crate::storage::Log;
use crate::switch;

/// The parts point into the log's memory, so they end together.
pub(crate) struct Thread {
    pub(crate) log: Log,
    pub(crate) passes: Passes,
    pub(crate) guest: Guest,
    pub(crate) calls: Calls,
    pub(crate) metrics: Metrics,
}

type Current = Option<ManuallyDrop<Box<Thread>>>;

thread_local! {
    /// Has no destructor, which makes it as cheap as a static. While it is borrowed, instruments that
    /// are reached from inside this library, such as those of a global allocator, do nothing.
    static CURRENT: RefCell<Current> = const { RefCell::new(None) };
    static ENDER: Ender = const { Ender };
}

struct Ender;

impl Drop for Ender {
    fn drop(&mut self) {
        borrow(|current| {
            if let Some(thread) = current.take() {
                ManuallyDrop::into_inner(thread).log.end();
            }
        });
    }
}

#[inline(always)]
fn borrow<R: Default>(act: impl FnOnce(&mut Current) -> R) -> R {
    let result =
        CURRENT.try_with(|cell| cell.try_borrow_mut().map(|mut current| act(&mut current)));
    result.ok().and_then(Result::ok).unwrap_or_default()
}

/// Runs `act` if the instrument is on.
#[inline(always)]
pub(crate) fn with<R: Default>(instrument: u8, act: impl FnOnce(&mut Thread) -> R) -> R {
    if !switch::may_be_on(instrument) {
        return R::default();
    }
    borrow(|current| {
        if current.is_none() {
            start(instrument, current);
        }
        current.as_mut().map(|thread| act(thread)).unwrap_or_default()
    })
}

/// Looks something up. With nothing written in between, the compiler drops the borrow's own stores.
#[inline(always)]
pub(crate) fn peek<R>(look: impl FnOnce(&Thread) -> Option<R>) -> Option<R> {
    CURRENT.try_with(|cell| look(cell.try_borrow().ok()?.as_ref()?)).ok()?
}

/// Runs `act` if this thread has used an instrument.
#[inline(always)]
pub(crate) fn if_started(act: impl FnOnce(&mut Thread)) {
    borrow(|current| current.as_mut().map(|thread| act(thread)));
}

/// Runs `act` with this thread's instruments silent.
pub(crate) fn silently<R>(act: impl FnOnce() -> R) -> R {
    CURRENT.with(|cell| {
        let _borrowed = cell.try_borrow_mut();
        act()
    })
}

/// Leaves the log to the parent of a forked child.
#[cfg(unix)]
pub(crate) fn abandon() {
    borrow(|current| *current = None);
}

#[cold]
fn start(instrument: u8, current: &mut Current) {
    if switch::is_on(instrument) {
        // This fails after the thread's destructors have run. The log then ends with the process.
        let _ = ENDER.try_with(|_| {});
        let log = Log::start();
        let passes = Passes::new(&log);
        let (guest, calls, metrics) = Default::default();
        *current = Some(ManuallyDrop::new(Box::new(Thread { log, passes, guest, calls, metrics })));
    }
}
