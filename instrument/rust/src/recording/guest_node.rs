//! A node of a thread's tree of guest stacks.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ptr::{self, NonNull};
use std::sync::{Mutex, PoisonError};

use perfolio_instrument_layout::v1::scope;

use crate::storage::Word;

/// The last two words of an `OP` record: its count and its tag.
pub(crate) type OpCounter = &'static [Word; 2];

/// Valid as long as the [`Nodes`] that made it.
pub(crate) type NodeRef = &'static Node;

/// A line of a procedure. It means the same on every thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub(crate) struct Place(pub(crate) u64);

impl Place {
    /// `procedure` is the id that the process has given its name and file.
    #[inline(always)]
    pub(crate) const fn new(procedure: u32, line: u32) -> Self {
        Self((line as u64) << 32 | procedure as u64)
    }

    #[inline(always)]
    pub(super) fn procedure(self) -> u32 {
        self.0 as u32
    }

    #[inline(always)]
    pub(super) fn line(self) -> u32 {
        (self.0 >> 32) as u32
    }
}

/// The node that a place led to last time, which saves most hash lookups.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Shortcut {
    pub(super) place: Place,
    pub(super) node: Option<NodeRef>,
}

impl Shortcut {
    /// No handle has this place.
    const NONE: Self = Self { place: Place(u64::MAX), node: None };

    #[inline(always)]
    pub(super) fn to(self, place: Place) -> Option<NodeRef> {
        self.node.filter(|_| self.place == place)
    }
}

/// One guest stack. The fields up to `last_call` are frozen, since `perfolio.h` uses them.
#[repr(C)]
pub(crate) struct Node {
    /// The counters of its ops, by their ids.
    counters: Cell<*const Option<OpCounter>>,
    length: Cell<usize>,
    /// Its tag without an op.
    pub(super) tag: u64,
    /// The tag that it had when it last called a procedure, and has again when that returns.
    pub(super) tag_at_call: Cell<u64>,
    /// `None` for the empty stack, and for a *cut* frame: one past the limits, which has lost its callers.
    pub(super) caller: Option<NodeRef>,
    /// The frame that it called last. No shortcut leads from or to a cut frame.
    pub(super) last_call: Cell<Shortcut>,
    /// The frame that last took its place, after a tail call or on another line.
    pub(super) last_replacement: Cell<Shortcut>,
    pub(super) place: Place,
    pub(super) depth: u32,
}

// SAFETY: only the thread that made a node touches its cells. Others read `caller` and `place`, which
// never change. Nobody writes to `NOWHERE`, since it has no counter and no shortcut.
unsafe impl Sync for Node {}

/// Where a thread is while it has no tree, or is changing it.
pub(super) static NOWHERE: Node = Node::new(0, None, Place(0), 0);

impl Node {
    pub(super) const fn new(frame: u32, caller: Option<NodeRef>, place: Place, depth: u32) -> Self {
        Self {
            counters: Cell::new(ptr::null()),
            length: Cell::new(0),
            tag: scope::tag(frame, 0),
            tag_at_call: Cell::new(scope::tag(frame, 0)),
            caller,
            last_call: Cell::new(Shortcut::NONE),
            last_replacement: Cell::new(Shortcut::NONE),
            place,
            depth,
        }
    }

    /// Its optional frame in the log.
    pub(super) fn frame(&self) -> u32 {
        scope::frame(self.tag)
    }

    #[inline(always)]
    pub(super) fn counter(&self, op: usize) -> Option<OpCounter> {
        // SAFETY: the index is in bounds, and the caller of `set_counters` keeps the table alive.
        (op < self.length.get()).then(|| unsafe { *self.counters.get().add(op) })?
    }

    /// # Safety
    ///
    /// The table, and the log that it points into, must stay as they are while a cursor is here.
    pub(super) unsafe fn set_counters(&self, counters: &[Option<OpCounter>]) {
        self.counters.set(counters.as_ptr());
        self.length.set(counters.len());
    }
}

/// Owns the nodes of one tree. A suspended stack shares it, and may outlive the tree's thread.
#[derive(Debug, Default)]
pub(super) struct Nodes(Mutex<Vec<NonNull<Node>>>);

// SAFETY: it owns its nodes, and only frees them.
unsafe impl Send for Nodes {}
// SAFETY: the same.
unsafe impl Sync for Nodes {}

impl Nodes {
    /// Whoever keeps the reference must also keep `self`.
    pub(super) fn add(&self, node: Node) -> NodeRef {
        let node = NonNull::from(Box::leak(Box::new(node)));
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(node);
        // SAFETY: it lives until `self` is dropped, which the rule above covers.
        unsafe { node.as_ref() }
    }
}

impl Drop for Nodes {
    fn drop(&mut self) {
        for node in self.0.get_mut().unwrap_or_else(PoisonError::into_inner).drain(..) {
            // SAFETY: `add` leaked this box, and nothing refers to it any more.
            drop(unsafe { Box::from_raw(node.as_ptr()) });
        }
    }
}
