//! The call stack of the program that a virtual machine runs.
//!
//! Each thread has one guest stack. An [`Op`](crate::Op) is charged to that stack, which gives a
//! profile with the op as leaf, and to its innermost procedure, which gives the op histograms. Inside
//! a [`guest_scope!`](crate::guest_scope), CPU samples are charged to both as well.
//!
//! ```
//! use perfolio_instrument::{Op, guest};
//!
//! static STORE: Op = Op::new("sstore");
//!
//! guest::set_unit("gas");
//! guest::push_at("transfer", "token.sol", 40);
//! guest::set_line(42);
//! STORE.add(20_000);
//! guest::pop();
//! ```

mod procedure;
mod scope;

use perfolio_instrument_layout::v1::instrument::GUEST;

pub use self::procedure::Procedure;
#[doc(hidden)]
pub use self::scope::Scope;
use crate::recording::Suspended;
use crate::{switch, thread};

/// Enters a procedure by its name. A [`Procedure`] does the same faster.
///
/// Cost: that of [`Procedure::enter`], and two hash lookups.
#[inline]
pub fn push(procedure: &str) {
    thread::with(GUEST, |thread| thread.guest.push(procedure, None, 0, &mut thread.log));
}

/// Enters a procedure at a line of a source file. Lines count from 1; 0 is "not known".
///
/// Cost: that of [`push`], and a hash lookup of the file.
#[inline]
pub fn push_at(procedure: &str, file: &str, line: u32) {
    thread::with(GUEST, |thread| thread.guest.push(procedure, Some(file), line, &mut thread.log));
}

/// Moves the innermost frame to another line of its file.
///
/// Cost: one comparison. Another line adds a few loads and stores, and a hash lookup if it is not the
/// line that came at this point last time.
#[inline]
pub fn set_line(line: u32) {
    if switch::may_be_on(GUEST) && thread::quickly(|thread| thread.guest.line()) != Some(line) {
        change_line(line);
    }
}

#[inline(never)]
fn change_line(line: u32) {
    thread::with(GUEST, |thread| thread.guest.set_line(line, &mut thread.log));
}

/// Leaves the innermost procedure. With none, the profile gets a warning.
///
/// Cost: a few loads and stores.
#[inline]
pub fn pop() {
    thread::with(GUEST, |thread| thread.guest.pop(&thread.log));
}

/// How many procedures have been entered and not left. It is 0 while off.
///
/// Cost: a few loads.
#[inline]
pub fn depth() -> usize {
    thread::with(GUEST, |thread| thread.guest.depth())
}

/// Leaves procedures until at most `depth` remain. Call it where an exception is caught, with the
/// [`depth`] that the stack had when the handler was set.
///
/// Cost: that of one [`pop`].
#[inline]
pub fn unwind_to(depth: usize) {
    thread::with(GUEST, |thread| thread.guest.unwind_to(depth));
}

/// A guest stack that is not running, such as that of a suspended coroutine. It starts empty.
///
/// ```
/// use perfolio_instrument::guest;
///
/// let mut coroutine = guest::Stack::default();
/// coroutine.swap(); // Resume: `coroutine` now keeps the stack of the resumer.
/// guest::push("generator");
/// coroutine.swap(); // Yield: `generator` is still open, and waits in `coroutine`.
/// ```
#[derive(Debug, Default)]
pub struct Stack(Suspended);

impl Stack {
    /// Exchanges it with this thread's guest stack.
    ///
    /// Cost: a few loads and stores. If it last ran on another thread, each procedure is entered again.
    #[inline]
    pub fn swap(&mut self) {
        thread::with(GUEST, |thread| thread.guest.swap(&mut self.0, &mut thread.log));
    }
}

/// Names what the weights of ops count, such as `cycles`, `gas` or `gates`, for the whole process.
/// Call it before counting. The default is `ops`.
///
/// Cost: a lock and an allocation, even while off.
pub fn set_unit(unit: &str) {
    if !cfg!(feature = "off") {
        thread::start_process();
        thread::lock_process(|process| process.unit = Some(unit.to_owned()));
        thread::with(GUEST, |thread| thread.guest.record_unit(&mut thread.log));
    }
}

/// Keeps the text of a file named in [`push_at`] or [`Procedure::at`], so that the viewer can show each line with its
/// cost. A text over 16 MiB is left out.
///
/// Cost: a copy of the text, unless this thread has added the file before.
#[inline]
pub fn add_source(file: &str, text: &str) {
    thread::with(GUEST, |thread| thread.guest.add_source(file, text, &mut thread.log));
}
