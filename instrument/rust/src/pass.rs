//! Passes and phases.

use std::fmt::Display;
use std::marker::PhantomData;

use perfolio_instrument_layout::v1::{self, instrument};

use crate::recording::CALIBRATION_PASSES;
use crate::{storage, switch, thread};

/// Past this many, snapshots show the rest of the run as one phase.
const MAX_MARKS: usize = 100_000;

/// An open pass, which ends when this is dropped.
///
/// If passes inside it are still open then, they end with it and the profile gets a warning. A pass
/// that never ends is counted to the end of its thread and marked as unfinished.
#[derive(Debug)]
#[must_use = "the pass ends when this is dropped: bind it, as in `let _pass = ...`"]
pub struct Pass {
    /// 0 when nothing is being timed.
    token: u64,
    stays_on_its_thread: PhantomData<*const ()>,
}

/// Begins a pass, inside the innermost one that is open on this thread.
///
/// ```
/// let _pass = perfolio_instrument::pass("parse"); // Not `let _`, which would end it at once.
/// ```
///
/// Cost, with the drop: two reads of the clock, a comparison of the name and some twenty stores. A
/// pass that is not the one that came at this point last time adds a hash lookup.
#[inline]
pub fn pass(name: &str) -> Pass {
    Pass::from_raw(if switch::may_be_on(instrument::PASSES) { enter(name) } else { 0 })
}

/// Begins a pass that works on a subject, such as the function being compiled.
///
/// `perfolio record` adds up the pass's calls by subject. The subject is also shown with the slowest
/// calls and in the timeline. It is cut at 1,024 bytes.
/// There may be any number of distinct subjects.
///
/// ```
/// # let (module, number) = ("std", 7);
/// let _pass = perfolio_instrument::pass_on("compile", format_args!("{module}::f{number}"));
/// ```
///
/// Cost: that of [`pass`], and formatting and copying the subject. While off, nothing is formatted.
#[inline]
pub fn pass_on(name: &str, subject: impl Display) -> Pass {
    let on = switch::may_be_on(instrument::PASSES);
    Pass::from_raw(if on { enter_in_full(name, Some(&subject)) } else { 0 })
}

fn enter(name: &str) -> u64 {
    thread::quickly(|thread| thread.passes.try_enter(name, &thread.log.clock))
        .unwrap_or_else(|| enter_in_full(name, None))
}

#[inline(never)]
fn enter_in_full(name: &str, subject: Option<&dyn Display>) -> u64 {
    let mut needs_calibration = false;
    let token = thread::with(instrument::PASSES, |thread| {
        needs_calibration = thread.passes.needs_calibration();
        if needs_calibration { None } else { thread.passes.enter(name, subject, &mut thread.log) }
    });
    if needs_calibration { calibrate_and_enter(name, subject) } else { token.unwrap_or(0) }
}

/// Runs the empty passes from which the counters learn what an edge of a pass costs.
#[cold]
fn calibrate_and_enter(name: &str, subject: Option<&dyn Display>) -> u64 {
    thread::with(instrument::PASSES, |thread| thread.passes.begin_calibration());
    for _ in 0..CALIBRATION_PASSES {
        drop(pass(std::hint::black_box("")));
    }
    enter_in_full(name, subject)
}

fn leave(token: u64) {
    let mut time = None;
    let left = thread::quickly(|thread| {
        time = thread.log.clock.by_counter();
        thread.passes.try_leave(token, time?)
    });
    if left.is_none() {
        leave_in_full(token, time);
    }
}

#[inline(never)]
fn leave_in_full(token: u64, time: Option<u64>) {
    thread::with(instrument::PASSES, |thread| {
        let time = time.unwrap_or_else(|| thread.log.clock.now());
        thread.passes.leave(token, time, &mut thread.log);
    });
}

/// For Perfolio's C library, which is built from the same sources. These are not promised.
#[doc(hidden)]
impl Pass {
    /// Keeps the pass open as a plain number.
    #[inline]
    pub fn into_raw(self) -> u64 {
        std::mem::ManuallyDrop::new(self).token
    }

    /// Undoes [`Pass::into_raw`]. Any number but that of a pass open on this thread ends nothing.
    #[inline]
    pub fn from_raw(raw: u64) -> Self {
        Self { token: raw, stays_on_its_thread: PhantomData }
    }
}

impl Drop for Pass {
    #[inline]
    fn drop(&mut self) {
        if !cfg!(feature = "off") && self.token != 0 {
            leave(self.token);
        }
    }
}

/// Ends one phase of the whole run and begins the next. Phases are named `previous -> name`.
///
/// Cost: under a collector, this thread waits until every counter has been read on every CPU, which
/// takes some tens of microseconds or more. Mark phases, not iterations.
#[inline]
pub fn phase(name: &str) {
    if switch::may_be_on(instrument::PHASES) {
        mark(storage::cut(name, v1::MAX_NAME_BYTES));
    }
}

fn mark(name: &str) {
    if !thread::is_on(instrument::PHASES) {
        return;
    }
    let link = thread::lock_process(|process| {
        if process.marks.len() < MAX_MARKS {
            process.marks.push((name.to_owned(), process.clock.now()));
        }
        process.link
    });
    if let Some(link) = link {
        link.mark(name);
    }
}
