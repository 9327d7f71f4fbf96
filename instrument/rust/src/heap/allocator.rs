//! A global allocator that reports its blocks.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout};

use super::{allocated, freed, uncounted};

/// Passes every call on to another allocator, and reports it to `perfolio record --heap`.
///
/// A block is counted once, even if that allocator takes it from `malloc`.
#[derive(Debug, Default)]
pub struct Sampled<A>(A);

impl<A> Sampled<A> {
    /// Wraps an allocator.
    ///
    /// Cost: none.
    pub const fn new(allocator: A) -> Self {
        Self(allocator)
    }
}

// SAFETY: each method passes its caller's promises on to the other allocator, and returns its answer.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Sampled<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        let block = uncounted(|| unsafe { self.0.alloc(layout) });
        allocated(block.addr(), layout.size());
        block
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        let block = uncounted(|| unsafe { self.0.alloc_zeroed(layout) });
        allocated(block.addr(), layout.size());
        block
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        freed(block.addr());
        // SAFETY: as above.
        unsafe { self.0.dealloc(block, layout) }
    }

    #[inline]
    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // Another thread may be given the old address at once, so it is reported first.
        freed(old.addr());
        // SAFETY: as above.
        let block = uncounted(|| unsafe { self.0.realloc(old, layout, size) });
        let (kept, size) = if block.is_null() { (old, layout.size()) } else { (block, size) };
        allocated(kept.addr(), size);
        block
    }
}
