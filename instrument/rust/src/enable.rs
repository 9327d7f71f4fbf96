//! Switching the instruments on, and asking whether they are.

use perfolio_instrument_layout::v1::instrument;

use crate::{switch, thread};

/// Switches every instrument on for the whole process, with or without a collector.
///
/// Cost: the first call takes a lock and looks for a collector.
pub fn enable() {
    if !cfg!(feature = "off") {
        thread::start_process();
        switch::decide(instrument::ALL);
    }
}

/// Whether any instrument is on. Use it to skip work that only instruments need.
///
/// Cost: one load and one branch while off.
#[inline]
pub fn is_enabled() -> bool {
    thread::is_on(instrument::ALL)
}
