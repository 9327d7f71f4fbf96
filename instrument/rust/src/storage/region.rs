//! Owned runs of words.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use super::{Word, Words};

/// Words on the heap or in a shared mapping.
///
/// [`Region::words`] hands out `'static` references, since a thread's tables point into regions that
/// the same thread keeps alive. A region is dropped only by `Log::end`, after which nothing of that
/// thread's tables is read.
pub(crate) struct Region {
    words: NonNull<[Word]>,
    /// For a mapping, how many bytes of its first page come before the words.
    #[cfg(target_os = "linux")]
    mapped_before: Option<usize>,
}

// SAFETY: it owns its words, which are atomic.
unsafe impl Send for Region {}

impl Region {
    pub(crate) fn zeroed(length: usize) -> Self {
        let words: Box<[Word]> = std::iter::repeat_with(Word::zero).take(length).collect();
        Self {
            words: Box::leak(words).into(),
            #[cfg(target_os = "linux")]
            mapped_before: None,
        }
    }

    pub(crate) fn words(&self) -> Words {
        // SAFETY: the words are valid until the region is dropped, which the type's rule covers.
        unsafe { self.words.as_ref() }
    }
}

#[cfg(target_os = "linux")]
impl Region {
    pub(super) fn page_bytes() -> u64 {
        // SAFETY: the call takes no pointer.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) as u64 }
    }

    /// Maps words that the file already holds.
    pub(super) fn map(file: &std::fs::File, offset: u64, length: usize) -> Option<Self> {
        let before = (offset % Self::page_bytes()) as usize;
        let start = (offset - before as u64).try_into().ok()?;
        let (bytes, access) = (before + length * 8, libc::PROT_READ | libc::PROT_WRITE);
        let descriptor = std::os::fd::AsRawFd::as_raw_fd(file);
        // SAFETY: the kernel picks the address, so no other mapping is touched.
        let page = unsafe {
            libc::mmap(std::ptr::null_mut(), bytes, access, libc::MAP_SHARED, descriptor, start)
        };
        let first = NonNull::new(page.wrapping_byte_add(before).cast::<Word>());
        let first = first.filter(|_| page != libc::MAP_FAILED)?;
        let words = NonNull::slice_from_raw_parts(first, length);
        Some(Self { words, mapped_before: Some(before) })
    }

    /// Keeps a mapping of the file's start until exit or `exec`, and out of forked children.
    pub(super) fn pin(self) {
        // SAFETY: the range is this mapping, and it is never read or written again.
        unsafe { libc::madvise(self.words.as_ptr().cast(), 1, libc::MADV_DONTFORK) };
        std::mem::forget(self);
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        #[cfg(target_os = "linux")]
        if let Some(before) = self.mapped_before {
            let page = self.words.as_ptr().wrapping_byte_sub(before).cast();
            // SAFETY: this is the range that `map` was given, and nothing points into it any more.
            unsafe { libc::munmap(page, before + self.words.len() * 8) };
            return;
        }
        // SAFETY: the words are the box that `zeroed` leaked, and nothing points into it any more.
        drop(unsafe { Box::from_raw(self.words.as_ptr()) });
    }
}
