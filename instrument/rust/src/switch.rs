//! Which instruments are on.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use perfolio_instrument_layout::v1::instrument;

use crate::process;

/// Every instrument looks on until the first use has looked for a collector. This saves a second
/// test on the fast path, and code that runs before `main`.
const UNDECIDED: u8 = 0x80;

static ON: AtomicU8 = AtomicU8::new(UNDECIDED | instrument::ALL);

#[inline(always)]
pub(crate) fn may_be_on(instruments: u8) -> bool {
    !cfg!(feature = "off") && ON.load(Relaxed) & instruments != 0
}

#[inline]
pub(crate) fn is_on(instruments: u8) -> bool {
    match if cfg!(feature = "off") { 0 } else { ON.load(Relaxed) & (instruments | UNDECIDED) } {
        0 => false,
        1..UNDECIDED => true,
        _ => {
            process::start();
            may_be_on(instruments)
        }
    }
}

pub(crate) fn decide(instruments: u8) {
    ON.store(instruments & instrument::ALL, Relaxed);
}

/// Switches every instrument on for the whole process, with or without a collector.
///
/// Cost: the first call takes a lock and looks for a collector.
pub fn enable() {
    if !cfg!(feature = "off") {
        process::start();
        decide(instrument::ALL);
    }
}

/// Whether any instrument is on. Use it to skip work that only instruments need.
///
/// Cost: one load and one branch while off.
#[inline]
pub fn is_enabled() -> bool {
    is_on(instrument::ALL)
}
