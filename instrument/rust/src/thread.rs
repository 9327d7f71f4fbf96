//! Each thread's instruments.
//!
//! An instrument first tries its usual case with [`quickly`], in code that calls nothing and so saves
//! few registers. Otherwise it does the whole job with [`with`], in a function of its own.
//!
//! The instruments lie in the thread-local itself, behind one byte of state. A `RefCell` of an
//! `Option` would do the same, but its count and its second test are a good part of a cheap
//! instrument's cost.
#![allow(unsafe_code)]

use std::cell::{Cell, UnsafeCell};
use std::mem::MaybeUninit;

use perfolio_instrument_layout::v1::scope;

use crate::process::{self, Process};
use crate::recording::{Calls, Guest, Log, Metrics, Passes, cursor, scopes};
use crate::switch;

/// One thread's instruments. The parts point into the log's memory, so they end together.
pub(crate) struct Thread {
    pub(crate) log: Log,
    pub(crate) passes: Passes,
    pub(crate) guest: Guest,
    pub(crate) calls: Calls,
    pub(crate) metrics: Metrics,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// The thread has used no instrument yet, or has ended.
    Absent,
    /// The thread is initialized, and nothing refers to it.
    Ready,
    /// This library is at work on the thread. The instruments are silent meanwhile: one that is
    /// reached from inside it, such as a global allocator's, does nothing.
    Leased,
}

struct Local {
    state: Cell<State>,
    thread: UnsafeCell<MaybeUninit<Thread>>,
}

thread_local! {
    /// Has no destructor, which makes it as cheap as a static.
    static LOCAL: Local = const {
        Local { state: Cell::new(State::Absent), thread: UnsafeCell::new(MaybeUninit::uninit()) }
    };
    static END_ON_EXIT: EndOnExit = const { EndOnExit };
}

#[inline(always)]
fn local<R>(act: impl FnOnce(&Local) -> Option<R>) -> Option<R> {
    LOCAL.try_with(act).ok()?
}

/// The sole access to a [`Local`].
struct Lease<'a> {
    local: &'a Local,
    initialized: bool,
}

impl<'a> Lease<'a> {
    #[inline(always)]
    fn take(local: &'a Local) -> Option<Self> {
        let state = local.state.replace(State::Leased);
        (state != State::Leased).then(|| Self { local, initialized: state == State::Ready })
    }

    #[inline(always)]
    fn place(&mut self) -> &mut MaybeUninit<Thread> {
        // SAFETY: the state says `Leased` until this lease is dropped, which keeps all others away.
        unsafe { &mut *self.local.thread.get() }
    }

    #[inline(always)]
    fn thread(&mut self) -> Option<&mut Thread> {
        // SAFETY: it is initialized.
        self.initialized.then(|| unsafe { self.place().assume_init_mut() })
    }

    #[cold]
    fn start(&mut self, instrument: u8) {
        if is_on(instrument) {
            // This fails after the thread's destructors have run. The log then ends with the process.
            let _ = END_ON_EXIT.try_with(|_| {});
            crate::heap::offer_guest_stacks(guest_stack);
            let log = Log::start();
            scopes::attach(&log);
            let passes = Passes::new(&log);
            let (guest, calls, metrics) = Default::default();
            self.place().write(Thread { log, passes, guest, calls, metrics });
            self.initialized = true;
        }
    }

    fn end(&mut self) {
        if std::mem::take(&mut self.initialized) {
            scopes::end();
            // SAFETY: it was initialized, and is no longer taken to be.
            unsafe { self.place().assume_init_read() }.log.end();
        }
    }
}

impl Drop for Lease<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.local.state.set(if self.initialized { State::Ready } else { State::Absent });
    }
}

/// Ends the thread's log when the thread's destructors run.
struct EndOnExit;

impl Drop for EndOnExit {
    fn drop(&mut self) {
        local(|local| Lease::take(local).map(|mut lease| lease.end()));
    }
}

/// Runs `act` if this thread has used an instrument.
#[inline(always)]
pub(crate) fn quickly<R>(act: impl FnOnce(&mut Thread) -> Option<R>) -> Option<R> {
    local(|local| {
        (local.state.get() == State::Ready).then_some(())?;
        act(Lease::take(local)?.thread()?)
    })
}

/// Runs `act` if the instrument is on.
#[inline(always)]
pub(crate) fn with<R: Default>(instrument: u8, act: impl FnOnce(&mut Thread) -> R) -> R {
    let result = local(|local| {
        let mut lease = switch::may_be_on(instrument).then(|| Lease::take(local))??;
        if !lease.initialized {
            lease.start(instrument);
        }
        lease.thread().map(act)
    });
    result.unwrap_or_default()
}

/// Runs `act` under the process's lock, with this thread's instruments silent.
pub(crate) fn lock_process<R>(act: impl FnOnce(&mut Process) -> R) -> R {
    LOCAL.with(|local| {
        let _lease = Lease::take(local);
        process::lock(act)
    })
}

/// Whether one of these instruments is on. The first call looks for a collector.
#[inline]
pub(crate) fn is_on(instruments: u8) -> bool {
    switch::decided(instruments).unwrap_or_else(|| {
        start_process();
        switch::may_be_on(instruments)
    })
}

/// Looks for a collector, unless that is done.
#[cold]
pub(crate) fn start_process() {
    thread_local! {
        static CALLED: Cell<bool> = const { Cell::new(false) };
    }
    // Looking allocates, and an allocator may call this again by asking whether instruments are on.
    if !CALLED.replace(true) {
        lock_process(|process| process.start(abandon_log));
    }
}

/// Makes a forked child forget the thread's log, which stays its parent's.
extern "C" fn abandon_log() {
    // Nothing is freed: the allocator may not be ready for it yet.
    scopes::detach();
    local(|local| Lease::take(local).map(|mut lease| lease.initialized = false));
}

/// For `--heap`: the words `TAG` and `OWNER` of a scope that would be opened now, without an op.
extern "C" fn guest_stack(words: &mut [u64; 2]) {
    *words = [scope::tag(cursor::with(|at| at.frame()), 0), scope::owner(scopes::owner(), 0)];
}
