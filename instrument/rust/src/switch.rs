//! Which instruments are on.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use perfolio_instrument_layout::v1::instrument;

/// Set until the process has looked for a collector. Meanwhile every instrument counts as on, so its
/// first use takes the slow path, which does the looking. The fast path then needs only one test,
/// and no code has to run before `main`.
const UNDECIDED: u8 = 0x80;

static ON: AtomicU8 = AtomicU8::new(UNDECIDED | instrument::ALL);

#[inline(always)]
pub(crate) fn may_be_on(instruments: u8) -> bool {
    !cfg!(feature = "off") && ON.load(Relaxed) & instruments != 0
}

/// Whether one of these instruments is on, or `None` until the process has looked for a collector.
#[inline(always)]
pub(crate) fn decided(instruments: u8) -> Option<bool> {
    match if cfg!(feature = "off") { 0 } else { ON.load(Relaxed) & (instruments | UNDECIDED) } {
        0 => Some(false),
        1..UNDECIDED => Some(true),
        _ => None,
    }
}

pub(crate) fn decide(instruments: u8) {
    ON.store(instruments & instrument::ALL, Relaxed);
}
