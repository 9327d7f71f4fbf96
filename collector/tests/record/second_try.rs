//! These tests judge samples of real programs, which chance or a busy machine can spoil. So one that
//! fails is tried once more, while no other runs, and says so.
//!
//! A test in a module named `harmless` has one try: harm to a program is a fault however rare it is.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{PoisonError, RwLock};
use std::thread;

/// First tries share the machine, and a second try has it alone.
static MACHINE: RwLock<()> = RwLock::new(());

pub(crate) fn with_second_try(test: impl Fn()) {
    let name = thread::current().name().unwrap_or_default().to_owned();
    let shared = MACHINE.read().unwrap_or_else(PoisonError::into_inner);
    if name.contains("harmless::") {
        return test();
    }
    let Err(failure) = catch_unwind(AssertUnwindSafe(&test)) else { return };
    drop(shared);

    let message = failure.downcast_ref::<String>().map(String::as_str);
    let message = message.or(failure.downcast_ref::<&str>().copied()).unwrap_or_default();
    // The output of `eprintln!` would be hidden if the test then passes.
    let _ = writeln!(io::stderr(), "SECOND TRY of {name}, which failed with: {message:.2000}");
    let _alone = MACHINE.write().unwrap_or_else(PoisonError::into_inner);
    test();
}
