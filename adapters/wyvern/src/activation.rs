//! Finding the callsite that an evaluation belongs to.
//!
//! An *activation* is one run of a function. Wyvern's pass has the caller begin a call and the callee
//! end it, but the two do not pair up, so a stack of open calls goes wrong:
//!
//! - `main`, and a callback from `qsort`, end a call that nothing began.
//! - A call through a pointer into a library is begun and never ended.
//! - In `return a;` the call ends before `a` is evaluated.
//!
//! So no stack is kept. Each activation has a word of its own, `bits`, which it gets from the
//! runtime when it starts and passes with each evaluation. That word holds its callsite:
//!
//! ```text
//! 63                  33 32           31                                 0
//! | the site's number   | has others | which of the first 32 were evaluated |
//! ```

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use crate::sites::{self, Site};

const NUMBER_SHIFT: u32 = 33;
const ARGUMENTS_IN_BITS: u8 = 32;
/// Set once the activation has an entry in [`LATER_ARGUMENTS`].
const HAS_LATER_ARGUMENTS: u64 = 1 << 32;
/// The bits of an activation that no callsite began: no number, and yet not zero.
const WITHOUT_SITE: u64 = 1;

/// By the address of an activation's bits, which of its arguments past the 32nd were evaluated.
static LATER_ARGUMENTS: Mutex<BTreeMap<usize, u128>> = Mutex::new(BTreeMap::new());

thread_local! {
    /// The number of the site whose call has begun, until its callee starts or ends. Otherwise 0.
    static CALLING: Cell<u32> = const { Cell::new(0) };
}

pub(crate) fn begin_call(site: &Site) {
    site.callsite.count_call();
    CALLING.set(site.number);
}

/// The bits of the activation that is starting.
pub(crate) fn start() -> u64 {
    u64::from(CALLING.take()) << NUMBER_SHIFT
}

/// A callee that Wyvern has no interest in asks for no bits, and only ends.
pub(crate) fn end() {
    CALLING.set(0);
}

pub(crate) fn evaluate(argument: u8, bits: &mut u64) {
    // Code that is instrumented by hand may make its bits before it begins the call.
    if *bits == 0 {
        *bits = start().max(WITHOUT_SITE);
    }
    let number = (*bits >> NUMBER_SHIFT) as u32;
    if number != 0
        && let Some(site) = sites::with_number(number)
    {
        site.callsite.count_evaluation(argument.into(), mark(argument, bits));
    }
}

/// Marks an argument as evaluated, and returns whether this is the first time.
fn mark(argument: u8, bits: &mut u64) -> bool {
    if argument < ARGUMENTS_IN_BITS {
        let before = *bits;
        *bits |= 1 << argument;
        return *bits != before;
    }
    let mut all = LATER_ARGUMENTS.lock().unwrap_or_else(PoisonError::into_inner);
    let evaluated = all.entry(std::ptr::from_mut(bits).addr()).or_default();
    // The entry may be that of an earlier activation at this address.
    let before = if *bits & HAS_LATER_ARGUMENTS == 0 { 0 } else { *evaluated };
    *bits |= HAS_LATER_ARGUMENTS;
    *evaluated = before | 1 << argument;
    *evaluated != before
}
