//! The flag that the header tests before each call.

use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use perfolio_instrument as perfolio;

#[unsafe(export_name = "perfolio_may_be_on")]
static MAY_BE_ON: AtomicU8 = AtomicU8::new(1);

#[inline(always)]
pub(crate) fn when_on<R: Default>(act: impl FnOnce() -> R) -> R {
    if perfolio::is_enabled() {
        act()
    } else {
        stop_calls();
        R::default()
    }
}

#[cold]
fn stop_calls() {
    MAY_BE_ON.store(0, SeqCst);
    // Another thread may have enabled the instruments meanwhile.
    if perfolio::is_enabled() {
        MAY_BE_ON.store(1, SeqCst);
    }
}

/// Also settles the header's flag, which saves the functions that take a handle that test.
pub(crate) fn handle<T>(instrument: T) -> Box<T> {
    when_on(|| ());
    Box::new(instrument)
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_enable() {
    perfolio::enable();
    MAY_BE_ON.store(1, SeqCst);
}
