//! The small numbers by which a thread finds its counts of an op, a metric or a callsite.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::keys::Key;
use crate::process;

/// An id that is given at first use.
#[derive(Debug)]
pub(crate) struct Id(AtomicU32);

impl Id {
    pub(crate) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// The id, or 0 before there is one. No table has anything at 0.
    #[inline(always)]
    pub(crate) fn get(&self) -> usize {
        self.0.load(Relaxed) as usize
    }

    /// The id, which equal keys share. Call it inside `thread::with`, since it takes the lock.
    pub(crate) fn assign(&self, key: impl FnOnce() -> Key) -> usize {
        if self.get() == 0 {
            self.0.store(process::lock(|process| process.ids.of(key())), Relaxed);
        }
        self.get()
    }
}
