//! How often each argument of a call is really needed.
//!
//! An argument that few calls evaluate is a candidate for lazy evaluation. Calls nest per thread.
//!
//! ```
//! use perfolio_instrument::callsite;
//!
//! fn log_if(enabled: bool, message: &str) {
//!     callsite::evaluate(0);
//!     if enabled {
//!         callsite::evaluate(1);
//!         println!("{message}");
//!     }
//! }
//!
//! callsite::begin("main", 7, 2);
//! log_if(false, "costly to make");
//! callsite::end();
//! ```

use perfolio_instrument_layout::v1::instrument::CALLSITES;

use crate::{switch, thread};

/// Begins a call from `caller`, whose callsites `id` tells apart. At most 64 arguments are counted.
///
/// Cost: a comparison of the name and an increment. A name that was not at the same address last time
/// adds a hash lookup.
#[inline]
pub fn begin(caller: &str, id: i64, arguments: usize) {
    begin_bytes(caller.as_bytes(), id, arguments);
}

/// [`begin`] for a name that may not be UTF-8, such as a C string.
///
/// Cost: that of [`begin`].
#[inline]
pub fn begin_bytes(caller: &[u8], id: i64, arguments: usize) {
    thread::with(CALLSITES, |thread| thread.calls.begin(caller, id, arguments, &mut thread.log));
}

/// Counts one evaluation of an argument, from 0, of the innermost call. If there is no such argument,
/// the profile gets a warning.
///
/// Cost: two increments.
#[inline]
pub fn evaluate(argument: usize) {
    if switch::may_be_on(CALLSITES) {
        thread::if_started(|thread| thread.calls.evaluate(argument, &thread.log));
    }
}

/// Ends the innermost call. With none, the profile gets a warning.
///
/// Cost: a few loads and a store.
#[inline]
pub fn end() {
    if switch::may_be_on(CALLSITES) {
        thread::if_started(|thread| thread.calls.end(&thread.log));
    }
}
