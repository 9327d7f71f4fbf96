//! Giving freed memory back to the kernel.
#![allow(unsafe_code)]

/// glibc keeps what each thread has freed for that thread, so the peaks of all threads add up. After
/// a long build, that is half of the collector's memory. Only glibc has this call.
pub(crate) fn give_back_freed_memory() {
    // SAFETY: it takes no pointer, locks each arena, and touches only memory that is free.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}
