//! Where a thread is in its guest: the op counters of the current guest stack, and the innermost scope.
//!
//! It is a thread-local of its own, because counting an op needs nothing else of the thread.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr;

use perfolio_instrument_layout::v1::scope;

use crate::storage::Word;

/// The last two words of an `OP` record: its count and its tag.
pub(crate) type OpCounter = &'static [Word; 2];

/// The first two fields are frozen, since `perfolio.h` reads them.
#[repr(C)]
pub struct Cursor {
    /// The counters of the current stack, by the id of the op.
    counters: Cell<*const Option<OpCounter>>,
    length: Cell<usize>,
    /// The optional frame of the current stack.
    frame: Cell<u32>,
    /// The words of the innermost scope, or null.
    scope: Cell<*mut u64>,
}

thread_local! {
    static CURSOR: Cursor = const {
        Cursor {
            counters: Cell::new(ptr::null()),
            length: Cell::new(0),
            frame: Cell::new(0),
            scope: Cell::new(ptr::null_mut()),
        }
    };
}

/// Gives the calling thread's cursor to `act`.
#[inline(always)]
pub(crate) fn with<R: Default>(act: impl FnOnce(&Cursor) -> R) -> R {
    CURSOR.try_with(act).unwrap_or_default()
}

impl Cursor {
    /// Counts an op and makes it the current one. Fails if it has no counter in this stack yet.
    #[inline(always)]
    pub(crate) fn try_count(&self, op: usize, weight: u64) -> bool {
        if op >= self.length.get() {
            return false;
        }
        // SAFETY: the index is in bounds, and the caller of `move_to` keeps the table alive.
        let Some([count, tag]) = (unsafe { *self.counters.get().add(op) }) else { return false };
        count.add(weight);
        self.set_tag(tag.get());
        true
    }

    /// Makes a stack and an op the current ones.
    ///
    /// # Safety
    ///
    /// `counters`, and the log that they point into, must stay until the next call or [`Self::clear`].
    #[inline(always)]
    pub(crate) unsafe fn move_to(&self, frame: u32, counters: &[Option<OpCounter>], op: u32) {
        self.counters.set(counters.as_ptr());
        self.length.set(counters.len());
        self.frame.set(frame);
        self.set_tag(scope::tag(frame, op));
    }

    /// Forgets the stack, and keeps the scope.
    pub(crate) fn clear(&self) {
        self.length.set(0);
        self.frame.set(0);
    }

    pub(crate) fn frame(&self) -> u32 {
        self.frame.get()
    }

    /// The id of the current op. It is 0 outside every scope, where nobody asks for it.
    #[inline(always)]
    pub(crate) fn op(&self) -> u32 {
        if self.scope().is_null() {
            return 0;
        }
        // SAFETY: the caller of `set_scope` keeps the words alive.
        scope::op(unsafe { self.scope().add(scope::TAG).read_volatile() })
    }

    #[inline(always)]
    pub(crate) fn scope(&self) -> *mut u64 {
        self.scope.get()
    }

    /// Makes a scope the innermost, or none if it is null. It keeps its op, and gets the current stack.
    ///
    /// # Safety
    ///
    /// The cursor must get another scope before it is used after the end of these words.
    pub(crate) unsafe fn set_scope(&self, words: *mut u64) {
        self.scope.set(words);
        self.set_tag(scope::tag(self.frame(), self.op()));
    }

    #[inline(always)]
    fn set_tag(&self, tag: u64) {
        if !self.scope().is_null() {
            // SAFETY: the caller of `set_scope` keeps the words alive. Only the sampler reads the tag,
            // so the store must be volatile.
            unsafe { self.scope().add(scope::TAG).write_volatile(tag) };
        }
    }
}
