//! How often each argument of a call is really needed.
//!
//! An argument that few calls evaluate is a candidate for lazy evaluation. The caller begins a call
//! at its [`Callsite`]. Calls nest per thread, so the callee needs no handle.
//!
//! ```
//! use perfolio_instrument::{Callsite, callsite};
//!
//! fn log_if(enabled: bool, message: &str) {
//!     callsite::evaluate(0);
//!     if enabled {
//!         callsite::evaluate(1);
//!         println!("{message}");
//!     }
//! }
//!
//! static LOG_IN_MAIN: Callsite = Callsite::new("main", 7, 2);
//! LOG_IN_MAIN.begin();
//! log_if(false, "costly to make");
//! callsite::end();
//! ```

use std::borrow::Cow;

use perfolio_instrument_layout::v1::instrument::CALLSITES;

use crate::id::Id;
use crate::keys::Key;
use crate::recording::{Calls, Fault};
use crate::{switch, thread};

/// One place in a caller that makes a call. Keep it in a `static` or beside the call instruction;
/// callsites of one caller and id add up.
#[derive(Debug)]
pub struct Callsite {
    caller: Cow<'static, str>,
    id: i64,
    arguments: usize,
    index: Id,
}

impl Callsite {
    /// A callsite for a `static`. `id` tells the caller's callsites apart. At most 64 arguments are
    /// counted.
    ///
    /// Cost: none.
    pub const fn new(caller: &'static str, id: i64, arguments: usize) -> Self {
        Self { caller: Cow::Borrowed(caller), id, arguments, index: Id::new() }
    }

    /// A callsite whose caller's name is made at run time. Make it once: the first call at each
    /// `Callsite` takes a lock.
    ///
    /// Cost: owning the name.
    pub fn named(caller: impl Into<String>, id: i64, arguments: usize) -> Self {
        Self { caller: Cow::Owned(caller.into()), id, arguments, index: Id::new() }
    }

    /// Begins a call, which is this thread's innermost until [`end`].
    ///
    /// Cost: an indexed increment and a push.
    #[inline(always)]
    pub fn begin(&self) {
        if switch::may_be_on(CALLSITES) {
            let index = self.index.get();
            if thread::quickly(|thread| thread.calls.try_begin(index)).is_none() {
                self.begin_in_full();
            }
        }
    }

    #[cold]
    fn begin_in_full(&self) {
        self.prepared(|calls, index| calls.try_begin(index));
    }

    /// Counts a call without opening it, for an adapter whose calls and ends do not pair up.
    #[doc(hidden)]
    pub fn count_call(&self) {
        self.counted(|calls, index| calls.try_count_call(index));
    }

    /// Counts an evaluation in such a call. `is_first` is whether the call had none of this argument.
    #[doc(hidden)]
    pub fn count_evaluation(&self, argument: usize, is_first: bool) {
        self.counted(|calls, index| calls.try_count_evaluation(index, argument, is_first));
    }

    fn counted(&self, count: impl Fn(&mut Calls, usize) -> Option<()>) {
        if switch::may_be_on(CALLSITES)
            && thread::quickly(|thread| count(&mut thread.calls, self.index.get())).is_none()
        {
            self.prepared(count);
        }
    }

    /// Runs `act` with this callsite's index, once the thread has a record for it.
    fn prepared(&self, act: impl FnOnce(&mut Calls, usize) -> Option<()>) {
        let Self { caller, id, arguments, index } = self;
        thread::with(CALLSITES, |thread| {
            let index = index.assign(|| Key::Callsite(caller.to_string(), *id, *arguments));
            thread.calls.prepare(index, caller, *id, *arguments, &mut thread.log);
            act(&mut thread.calls, index);
        });
    }
}

/// Counts one evaluation of an argument, from 0, of the innermost call. If there is no such argument,
/// the profile gets a warning.
///
/// Cost: two increments.
#[inline(always)]
pub fn evaluate(argument: usize) {
    if switch::may_be_on(CALLSITES)
        && thread::quickly(|thread| thread.calls.evaluate(argument)).is_none()
    {
        stray(Fault::StrayEvaluation);
    }
}

/// Ends the innermost call. With none, the profile gets a warning.
///
/// Cost: a pop.
#[inline(always)]
pub fn end() {
    if switch::may_be_on(CALLSITES) && thread::quickly(|thread| thread.calls.end()).is_none() {
        stray(Fault::StrayEnd);
    }
}

#[cold]
fn stray(fault: Fault) {
    thread::with(CALLSITES, |thread| thread.log.fault(fault));
}
