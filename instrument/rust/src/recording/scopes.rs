//! The scopes that are open on a thread. [`scope`] says what a scope is.
//!
//! The library writes each new guest stack into the innermost scope, through a pointer. In C a `longjmp`
//! can leave a scope without closing it, and other variables then take its place. Such a scope is
//! *dead*, and a write to it would change the program. So every call from C first drops the scopes that
//! lie below the stack pointer, or whose two signatures are no longer there.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::ptr;

use perfolio_instrument_layout::v1::{scope, slot};

use super::cursor::{self, Cursor};
use super::log::Log;
use crate::storage::{Word, own_stack};

#[derive(Default)]
struct Open {
    /// Outermost first. Each is alive, or lies in the thread's own native stack, which stays mapped.
    scopes: Vec<*mut u64>,
    /// The thread's optional slot.
    owner: u32,
    /// Where the collector is told of the outermost scope.
    outermost: Option<&'static Word>,
    /// The addresses of the thread's own native stack, once they were needed.
    native_stack: Option<Range<usize>>,
}

thread_local! {
    /// It outlasts the log across `fork`: the child goes on inside its parent's scopes.
    static OPEN: RefCell<ManuallyDrop<Open>> = const {
        let open = Open { scopes: Vec::new(), owner: 0, outermost: None, native_stack: None };
        RefCell::new(ManuallyDrop::new(open))
    };
}

fn with<R: Default>(act: impl FnOnce(&mut Open) -> R) -> R {
    let result = OPEN.try_with(|open| open.try_borrow_mut().ok().map(|mut open| act(&mut open)));
    result.ok().flatten().unwrap_or_default()
}

/// Makes the open scopes, and later ones, refer to a log that has just started.
pub(crate) fn attach(log: &Log) {
    with(|open| {
        open.owner = log.slot_index().map_or(0, |index| index as u32 + 1);
        open.outermost = log.slot().map(|words| &words[slot::OUTERMOST_SCOPE]);
        // SAFETY: listed scopes can be read, and one with both signatures can be written.
        unsafe {
            open.scopes.retain(|words| is_signed(*words));
            for (depth, words) in open.scopes.iter().enumerate() {
                words.add(scope::TAG).write_volatile(0);
                words.add(scope::OWNER).write_volatile(scope::owner(open.owner, depth as u32));
            }
        }
        open.announce();
    });
}

/// In a forked child: the log is the parent's, and must not be written any more.
pub(crate) fn detach() {
    with(|open| (open.owner, open.outermost) = (0, None));
    cursor::with(Cursor::clear);
}

/// The thread's log is about to end.
pub(crate) fn end() {
    with(|open| {
        open.scopes.clear();
        open.announce();
        *open = Open::default();
    });
    cursor::with(Cursor::clear);
}

/// The thread's optional slot.
pub(crate) fn owner() -> u32 {
    with(|open| open.owner)
}

/// Whether the library may keep a pointer to a scope of C at this address. The stack of a coroutine
/// can be freed at any time, with its scopes open.
pub(crate) fn is_in_own_stack(address: usize) -> bool {
    with(|open| open.native_stack.get_or_insert_with(own_stack).contains(&address))
}

/// Fills in a scope. Unless it `is_followed`, only the ops that C counts in its own function update it.
///
/// # Safety
///
/// `words` must have room for a scope. If it is followed, it must stay until [`close`], or lie in the
/// thread's own stack with [`drop_dead`] called before each use of the cursor.
pub(crate) unsafe fn open(words: *mut u64, site: usize, is_followed: bool) {
    with(|open| {
        // A dead scope may have had the same place.
        open.scopes.retain(|listed| *listed != words);
        let tag = cursor::with(|cursor| scope::tag(cursor.frame(), cursor.op()));
        let signature = scope::signature(words.addr() as u64);
        // SAFETY: the caller promises the room. A sample can come between any two of these stores,
        // so the signatures are last.
        unsafe {
            let owner = scope::owner(open.owner, open.scopes.len() as u32);
            words.add(scope::TAG).write_volatile(tag);
            words.add(scope::OWNER).write_volatile(owner);
            words.add(scope::SITE).write_volatile(site as u64);
            words.add(scope::COUNTERSIGNATURE).write_volatile(!signature);
            words.add(scope::SIGNATURE).write_volatile(signature);
        }
        if is_followed {
            open.scopes.push(words);
            open.announce();
        }
    });
}

/// Ends a scope.
///
/// # Safety
///
/// `words` must be a live scope.
pub(crate) unsafe fn close(words: *mut u64) {
    // SAFETY: this is the caller's promise.
    unsafe { words.add(scope::SIGNATURE).write_volatile(0) };
    with(|open| {
        if let Some(position) = open.scopes.iter().rposition(|listed| *listed == words) {
            open.scopes.remove(position);
            open.drop_innermost_below(stack_pointer());
        }
    });
}

/// Drops the scopes that a `longjmp` has left.
#[inline(always)]
pub(crate) fn drop_dead() {
    let (words, floor) = (cursor::with(Cursor::scope), stack_pointer());
    // SAFETY: the cursor's scope is listed, and so can be read.
    if !words.is_null() && (words.addr() < floor || unsafe { !is_signed(words) }) {
        drop_dead_below(floor);
    }
}

#[cold]
#[inline(never)]
fn drop_dead_below(floor: usize) {
    with(|open| open.drop_innermost_below(floor));
}

impl Open {
    /// Drops innermost scopes until one is alive. `floor` is the stack pointer.
    fn drop_innermost_below(&mut self, floor: usize) {
        // On a coroutine's stack, the pointer says nothing about the thread's own.
        let is_comparable = self.native_stack.as_ref().is_some_and(|stack| stack.contains(&floor));
        while let Some(&words) = self.scopes.last() {
            // SAFETY: listed scopes can be read, and no variable has taken the place of a signature.
            unsafe {
                if is_signed(words) {
                    if words.addr() >= floor || !is_comparable {
                        break;
                    }
                    words.add(scope::SIGNATURE).write_volatile(0);
                }
            }
            self.scopes.pop();
        }
        self.announce();
    }

    /// Tells the cursor of the innermost scope, and the collector of the outermost.
    fn announce(&self) {
        let innermost = self.scopes.last().copied().unwrap_or(ptr::null_mut());
        // SAFETY: every change of the list comes here, and the innermost has just been seen alive.
        cursor::with(|cursor| unsafe { cursor.set_scope(innermost) });
        if let Some(word) = self.outermost {
            word.set(self.scopes.first().map_or(0, |words| words.addr() as u64));
        }
    }
}

/// # Safety
///
/// The words must be mapped.
#[inline(always)]
unsafe fn is_signed(words: *mut u64) -> bool {
    let signature = scope::signature(words.addr() as u64);
    // SAFETY: this is the caller's promise.
    unsafe {
        words.add(scope::SIGNATURE).read_volatile() == signature
            && words.add(scope::COUNTERSIGNATURE).read_volatile() == !signature
    }
}

/// An address in the frame of the calling function, and so below all variables of its callers.
#[inline(always)]
fn stack_pointer() -> usize {
    let local = std::mem::MaybeUninit::<u8>::uninit();
    local.as_ptr().addr()
}
