//! Memory that does not come from `malloc`, for `perfolio record --heap`.
//!
//! `--heap` sees `malloc` without any help. Wrap a global allocator that does not use it in [`Sampled`]:
//!
//! ```
//! use perfolio_instrument::heap::Sampled;
//!
//! #[global_allocator]
//! static ALLOCATOR: Sampled<std::alloc::System> = Sampled::new(std::alloc::System);
//! ```
//!
//! An arena or a collected heap reports its blocks itself:
//!
//! ```
//! use perfolio_instrument::heap;
//!
//! // The arena's own memory would otherwise be counted a second time.
//! let arena = heap::uncounted(|| vec![0u8; 1 << 16]);
//! let start = arena.as_ptr().addr();
//! heap::allocated(start, 24);
//! heap::allocated(start + 24, 100);
//! heap::freed_range(start, arena.len());
//! ```
//!
//! An address only tells a block from the others, and is never read. Without `--heap`, and in a
//! statically linked program, each function costs one load and one branch and does nothing.

mod allocator;
mod hook;

pub use self::allocator::Sampled;
pub(crate) use self::hook::offer_guest_stacks;

/// Reports a new block of `size` bytes. Its stack is that of the caller.
///
/// Cost: a call and a subtraction. A block that is sampled costs a copy of the stack.
#[inline(always)]
pub fn allocated(address: usize, size: usize) {
    if let Some(hook) = hook::find() {
        (hook.allocated)(address, size);
        // As a tail call, it would lose its caller's frame.
        std::hint::black_box(());
    }
}

/// Reports that the block at an address is free.
///
/// Cost: a call and a load.
#[inline]
pub fn freed(address: usize) {
    if let Some(hook) = hook::find() {
        (hook.freed)(address);
    }
}

/// Reports that a block now has another address, as when a collector has copied it.
///
/// Cost: a call and a load.
#[inline]
pub fn moved(from: usize, to: usize) {
    if let Some(hook) = hook::find() {
        (hook.moved)(from, to);
    }
}

/// Reports that every block that begins within `bytes` of `start` is free, as when an arena is reset.
///
/// Cost: linear in the sampled blocks that are live.
#[inline]
pub fn freed_range(start: usize, bytes: usize) {
    if let Some(hook) = hook::find() {
        (hook.freed_range)(start, bytes);
    }
}

/// Runs `act` without counting what this thread allocates or reports meanwhile.
///
/// Cost: two calls.
#[inline(always)]
pub fn uncounted<R>(act: impl FnOnce() -> R) -> R {
    let _pause = Pause::begin();
    act()
}

/// The state of [`uncounted`], for the C interface.
#[doc(hidden)]
pub struct Pause(Option<&'static hook::Hook>);

impl Pause {
    #[inline(always)]
    pub fn begin() -> Self {
        Self(hook::find().inspect(|hook| (hook.pause)()))
    }

    /// Ends a pause that was forgotten.
    pub fn end() {
        drop(Self(hook::find()));
    }
}

impl Drop for Pause {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(hook) = self.0 {
            (hook.resume)();
        }
    }
}
