//! Finding the library that `perfolio record --heap` has loaded into this program.
#![allow(unsafe_code)]

use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

/// Writes the tag and the owner that name the calling thread's guest stack.
type WriteGuestStack = extern "C" fn(words: &mut [u64; 2]);

/// The table of functions that the library exports. Its layout is frozen.
#[repr(C)]
pub(super) struct Hook {
    pub(super) allocated: extern "C" fn(address: usize, size: usize),
    pub(super) freed: extern "C" fn(address: usize),
    pub(super) moved: extern "C" fn(from: usize, to: usize),
    pub(super) freed_range: extern "C" fn(start: usize, bytes: usize),
    pub(super) pause: extern "C" fn(),
    pub(super) resume: extern "C" fn(),
    set_guest_stack: extern "C" fn(WriteGuestStack),
}

const UNSOUGHT: *mut Hook = NonNull::dangling().as_ptr();
/// Null if there is no such library.
static HOOK: AtomicPtr<Hook> = AtomicPtr::new(UNSOUGHT);

#[inline(always)]
pub(super) fn find() -> Option<&'static Hook> {
    let known =
        Some(HOOK.load(Acquire)).filter(|hook| !cfg!(feature = "off") && !hook.is_null())?;
    // SAFETY: it is null or the table of a preloaded library, which is never unloaded.
    unsafe { if known == UNSOUGHT { seek() } else { known }.as_ref() }
}

#[cold]
fn seek() -> *mut Hook {
    // Looking may allocate, and so come here again.
    if HOOK.compare_exchange(UNSOUGHT, ptr::null_mut(), Release, Acquire).is_ok() {
        #[cfg(target_os = "linux")]
        // SAFETY: both names end in a zero byte.
        unsafe {
            if !libc::getenv(c"PERFOLIO_HEAP_FILE".as_ptr()).is_null() {
                let table = libc::dlsym(libc::RTLD_DEFAULT, c"perfolio_heap_hook_1".as_ptr());
                HOOK.store(table.cast(), Release);
            }
        }
    }
    HOOK.load(Acquire)
}

/// Lets every sampled allocation carry its thread's guest stack.
pub(crate) fn offer_guest_stacks(write: WriteGuestStack) {
    if let Some(hook) = find() {
        (hook.set_guest_stack)(write);
    }
}
