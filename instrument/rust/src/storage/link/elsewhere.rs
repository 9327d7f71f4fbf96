//! Only Linux has a collector.

use perfolio_instrument_layout::Clock;

use super::Region;

pub(crate) enum Link {}

impl Link {
    pub(crate) fn find() -> Option<&'static Self> {
        None
    }

    pub(crate) fn clock(&self) -> Clock {
        match *self {}
    }

    pub(crate) fn instruments(&self) -> u8 {
        match *self {}
    }

    pub(crate) fn counts_passes(&self) -> bool {
        match *self {}
    }

    pub(crate) fn join(&self) -> u64 {
        match *self {}
    }

    pub(crate) fn slot(&self) -> Option<(u64, Region)> {
        match *self {}
    }

    pub(crate) fn block(&self, _words: usize) -> Option<(u64, Region)> {
        match *self {}
    }

    pub(crate) fn mark(&self, _name: &str) {
        match *self {}
    }
}

/// The names of the calling thread and of its process.
pub(crate) fn own_names() -> [String; 2] {
    let program = std::env::current_exe().unwrap_or_default();
    let process = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    [std::thread::current().name().unwrap_or_default().to_owned(), process]
}

/// The addresses of the calling thread's native stack, which only a collector needs.
pub(crate) fn own_stack() -> std::ops::Range<usize> {
    0..0
}
