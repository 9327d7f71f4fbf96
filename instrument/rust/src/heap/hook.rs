//! Finding the library that `perfolio record --heap` has loaded into this program.
#![allow(unsafe_code)]

use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::thread;

/// The table of functions that the library exports. Its layout is frozen.
#[repr(C)]
pub(super) struct Hook {
    pub(super) allocated: extern "C" fn(address: usize, size: usize),
    pub(super) freed: extern "C" fn(address: usize),
    pub(super) moved: extern "C" fn(from: usize, to: usize),
    pub(super) freed_range: extern "C" fn(start: usize, bytes: usize),
    pub(super) pause: extern "C" fn(),
    pub(super) resume: extern "C" fn(),
    set_guest_stack: extern "C" fn(unsafe extern "C" fn(text: *mut u8, capacity: usize) -> usize),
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
pub(crate) fn offer_guest_stacks() {
    if let Some(hook) = find() {
        (hook.set_guest_stack)(write_guest_stack);
    }
}

/// Writes the procedures, innermost first and each with a zero byte, as far as they fit.
///
/// # Safety
///
/// `text` must have room for `capacity` bytes.
unsafe extern "C" fn write_guest_stack(text: *mut u8, capacity: usize) -> usize {
    // SAFETY: the caller promises the room, and the library gives no other thread those bytes.
    let mut rest = unsafe { std::slice::from_raw_parts_mut(text, capacity) };
    thread::quickly(|thread| {
        for name in thread.guest.procedures() {
            let name = thread.log.name_at(name).as_bytes();
            let (zero, letters) = rest.split_off_mut(..=name.len())?.split_last_mut()?;
            letters.copy_from_slice(name);
            *zero = 0;
        }
        Some(())
    });
    capacity - rest.len()
}
