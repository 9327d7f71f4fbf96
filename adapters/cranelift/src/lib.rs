//! Sends Cranelift's passes into Perfolio.
//!
//! ```no_run
//! # use cranelift_codegen::{Context, control::ControlPlane, isa::TargetIsa};
//! # fn compile(context: &mut Context, isa: &dyn TargetIsa) {
//! let _compiling = perfolio_cranelift::compiling(&context.func.name);
//! let code = context.compile(isa, &mut ControlPlane::default());
//! # }
//! ```
//!
//! The thread's previous profiler goes on working, so Cranelift's own table is not affected.
//! The adapter must see the same `cranelift-codegen` as the program: 0.135.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::marker::PhantomData;

use cranelift_codegen::timing::{self, DefaultProfiler, Pass, Profiler};
use perfolio_instrument::{is_enabled, pass_on};

thread_local! {
    static INSTALLED: Cell<bool> = const { Cell::new(false) };
    static FUNCTION: RefCell<String> = const { RefCell::new(String::new()) };
}

/// Sends this thread's passes into Perfolio from now on. Use it where [`compiling`] cannot be put
/// around each function, such as in a thread pool's start handler.
///
/// Cost: nothing more after a thread's first call. Each pass then costs one allocation and one
/// [`pass_on`], or one branch while the instruments are off.
pub fn install() {
    if !INSTALLED.replace(true) {
        let previous = timing::set_thread_profiler(Box::new(DefaultProfiler));
        timing::set_thread_profiler(Box::new(Forward { previous }));
    }
}

/// Does [`install`], and makes `function` the subject of this thread's passes until the result is
/// dropped.
///
/// Cost: formatting the name, unless the instruments are off.
pub fn compiling(function: impl Display) -> Compiling {
    install();
    let name = if is_enabled() { function.to_string() } else { String::new() };
    Compiling { outer: FUNCTION.replace(name), stays_on_its_thread: PhantomData }
}

/// See [`compiling`].
#[derive(Debug)]
#[must_use = "the function is the subject only until this is dropped"]
pub struct Compiling {
    outer: String,
    stays_on_its_thread: PhantomData<*const ()>,
}

impl Drop for Compiling {
    fn drop(&mut self) {
        FUNCTION.set(std::mem::take(&mut self.outer));
    }
}

struct Forward {
    previous: Box<dyn Profiler>,
}

impl Profiler for Forward {
    fn start_pass(&self, pass: Pass) -> Box<dyn Any> {
        let theirs = self.previous.start_pass(pass);
        if !is_enabled() {
            return theirs;
        }
        let ours = FUNCTION.with_borrow(|function| pass_on(pass.description(), function));
        // A tuple drops its first field first, so the two timers nest.
        Box::new((ours, theirs))
    }
}
