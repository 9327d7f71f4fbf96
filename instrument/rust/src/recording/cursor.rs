//! Where a thread is in its guest, and the usual case of each move from there.
//!
//! It is a thread-local of its own, because those cases need nothing else of the thread. `perfolio.h`
//! repeats counting, entering and leaving inline, for a function that has a scope.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr;

use perfolio_instrument_layout::v1::scope;

use super::guest_node::{NOWHERE, NodeRef, Place};

/// The first field is frozen, since `perfolio.h` uses it.
#[repr(C)]
pub struct Cursor {
    /// The current guest stack.
    node: Cell<NodeRef>,
    /// The words of the innermost scope, or null.
    scope: Cell<*mut u64>,
}

thread_local! {
    static CURSOR: Cursor =
        const { Cursor { node: Cell::new(&NOWHERE), scope: Cell::new(ptr::null_mut()) } };
}

/// Gives the calling thread's cursor to `act`.
#[inline(always)]
pub(crate) fn with<R: Default>(act: impl FnOnce(&Cursor) -> R) -> R {
    CURSOR.try_with(act).unwrap_or_default()
}

impl Cursor {
    /// Counts an op and makes it the current one. Fails if it has no counter in this stack yet.
    #[inline(always)]
    pub(crate) fn try_count(&self, op: usize, weight: u64) -> Option<()> {
        let [count, tag] = self.node.get().counter(op)?;
        count.add(weight);
        self.set_tag(tag.get());
        Some(())
    }

    /// Fails unless this stack called the same place last time.
    #[inline(always)]
    pub(crate) fn try_enter(&self, place: Place) -> Option<()> {
        let caller = self.node.get();
        self.call(caller, caller.last_call.get().to(place)?);
        Some(())
    }

    /// The op stays, since a builtin procedure does its work under the op that called it.
    #[inline(always)]
    pub(super) fn call(&self, caller: NodeRef, callee: NodeRef) {
        let op = self.op();
        caller.tag_at_call.set(caller.tag | u64::from(op));
        self.move_to(callee, op);
    }

    /// Fails unless the same place replaced this stack's innermost last time.
    #[inline(always)]
    pub(crate) fn try_replace(&self, place: Place) -> Option<()> {
        self.move_to(self.node.get().last_replacement.get().to(place)?, self.op());
        Some(())
    }

    #[inline(always)]
    pub(crate) fn try_set_line(&self, line: u32) -> Option<()> {
        let node = self.node.get();
        if node.place.line() == line {
            return Some(());
        }
        self.try_replace(Place::new(node.place.procedure(), line))
    }

    /// Fails for an empty stack and for a cut frame.
    #[inline(always)]
    pub(crate) fn try_pop(&self) -> Option<()> {
        self.return_to(self.node.get().caller?);
        Some(())
    }

    #[inline(always)]
    pub(super) fn return_to(&self, caller: NodeRef) {
        self.node.set(caller);
        self.set_tag(caller.tag_at_call.get());
    }

    /// Makes a stack and an op the current ones.
    #[inline(always)]
    pub(super) fn move_to(&self, node: NodeRef, op: u32) {
        self.node.set(node);
        self.set_tag(node.tag | u64::from(op));
    }

    /// The current stack; `None` while it is in no tree.
    pub(super) fn node(&self) -> Option<NodeRef> {
        Some(self.node.get()).filter(|node| !ptr::eq(*node, &NOWHERE))
    }

    /// Leaves the tree, so that every move fails. Its scope stays as it is.
    pub(super) fn lift(&self) {
        self.node.set(&NOWHERE);
    }

    /// Undoes [`Self::lift`].
    pub(super) fn put_down(&self, node: NodeRef) {
        self.node.set(node);
    }

    /// The optional frame of the current stack.
    pub(crate) fn frame(&self) -> u32 {
        self.node.get().frame()
    }

    /// The tag of the current stack and op.
    pub(super) fn tag(&self) -> u64 {
        self.node.get().tag | u64::from(self.op())
    }

    /// The id of the current op. It is 0 outside every scope, where nobody asks for it.
    #[inline(always)]
    pub(super) fn op(&self) -> u32 {
        if self.scope().is_null() {
            return 0;
        }
        // SAFETY: the caller of `set_scope` keeps the words alive.
        scope::op(unsafe { self.scope().add(scope::TAG).read_volatile() })
    }

    #[inline(always)]
    pub(super) fn scope(&self) -> *mut u64 {
        self.scope.get()
    }

    /// Makes a scope the innermost, or none if it is null. It keeps its op, and gets the current stack.
    ///
    /// # Safety
    ///
    /// The cursor must get another scope before it is used after the end of these words.
    pub(super) unsafe fn set_scope(&self, words: *mut u64) {
        self.scope.set(words);
        self.set_tag(self.tag());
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
