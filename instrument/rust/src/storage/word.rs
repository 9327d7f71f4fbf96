//! Words that one thread writes and anyone may read.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Part of a [`Region`](super::Region), and valid as long as that is.
pub(crate) type Words = &'static [Word];

/// With one writer, a load and a store do the work of a much slower atomic addition.
#[repr(transparent)]
pub(crate) struct Word(pub(super) AtomicU64);

impl Word {
    pub(crate) const fn zero() -> Self {
        Self(AtomicU64::new(0))
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline(always)]
    pub(crate) fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline(always)]
    pub(crate) fn increment(&self) {
        self.set(self.get().wrapping_add(1));
    }

    #[inline(always)]
    pub(crate) fn add(&self, amount: u64) {
        self.set(self.get().saturating_add(amount));
    }

    /// Sets it after everything that was written before.
    #[inline(always)]
    pub(crate) fn publish(&self, value: u64) {
        self.0.store(value, Release);
    }

    /// Reads what was published.
    pub(crate) fn acquire(&self) -> u64 {
        self.0.load(Acquire)
    }
}

pub(crate) fn cut(text: &str, limit: usize) -> &str {
    &text[..text.floor_char_boundary(limit)]
}

/// How many words [`write_text`] needs.
pub(crate) fn text_words(text: &str) -> usize {
    1 + text.len().div_ceil(8)
}

pub(crate) fn write_text(words: &[Word], text: &str) {
    words[0].set(text.len() as u64);
    for (word, bytes) in words[1..].iter().zip(text.as_bytes().chunks(8)) {
        let mut padded = [0; 8];
        padded[..bytes.len()].copy_from_slice(bytes);
        word.set(u64::from_le_bytes(padded));
    }
}
