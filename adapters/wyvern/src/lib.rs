//! The six functions that Wyvern's instrumentation calls, on Perfolio's callsites.
//!
//! Link a program against `libperfolio_wyvern` in place of Wyvern's runtime. It writes the CSV that
//! Wyvern's compiler pass reads, with true counts, and under `perfolio record` it fills the bundle too.
#![allow(unsafe_code)]

mod activation;
mod sites;

use std::cell::Cell;
use std::ffi::{CStr, OsString, c_char};
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use perfolio_instrument::{self as perfolio, CallsiteTotal};

/// A collector switches the instruments on from the start, but Wyvern counts nothing that early.
static COUNTING: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_IN_RUNTIME: Cell<bool> = const { Cell::new(false) };
}

/// Runs `count`, unless it is too early. It is also left out when the runtime is calling itself, as
/// it does through an instrumented allocator.
fn counting<R: Default>(count: impl FnOnce() -> R) -> R {
    if !COUNTING.load(Ordering::Acquire) || IS_IN_RUNTIME.replace(true) {
        return R::default();
    }
    let result = count();
    IS_IN_RUNTIME.set(false);
    result
}

/// # Safety
///
/// The pointer is null, or a string that outlives `'a`.
unsafe fn bytes<'a>(pointer: *const c_char) -> &'a [u8] {
    // SAFETY: this is the caller's promise.
    if pointer.is_null() { b"" } else { unsafe { CStr::from_ptr(pointer) }.to_bytes() }
}

/// Starts to count.
#[unsafe(no_mangle)]
extern "C" fn _wyinstr_init_prof() {
    perfolio::enable();
    COUNTING.store(true, Ordering::Release);
}

/// Begins a call, on the caller's side. Cost: a hash lookup of the name.
///
/// # Safety
///
/// `caller` is null or ends in a zero byte.
#[unsafe(no_mangle)]
unsafe extern "C" fn _wyinstr_init_call(caller: *const c_char, id: i64, arguments: i8) {
    // SAFETY: this is the caller's promise.
    let key = || (unsafe { bytes(caller) }, id, arguments.try_into().unwrap_or(0));
    counting(|| sites::with_key(key()).map(activation::begin_call));
}

/// The first value of the callee's bits, which it keeps for as long as it runs.
#[unsafe(no_mangle)]
extern "C" fn _wyinstr_initbits() -> u64 {
    counting(activation::start)
}

/// Counts an evaluation of an argument of the call that these bits belong to.
#[unsafe(no_mangle)]
extern "C" fn _wyinstr_mark_eval(argument: i8, bits: Option<&mut u64>) {
    if let (Ok(argument), Some(bits)) = (argument.try_into(), bits) {
        counting(|| activation::evaluate(argument, bits));
    }
}

/// Comes before each return, whether or not a call was begun.
#[unsafe(no_mangle)]
extern "C" fn _wyinstr_end_call() {
    counting(activation::end);
}

/// Writes `stem.csv`, or the cause on standard error.
///
/// # Safety
///
/// `stem` is null or ends in a zero byte.
#[unsafe(no_mangle)]
unsafe extern "C" fn _wyinstr_dump(stem: *const c_char) {
    // SAFETY: this is the caller's promise.
    let mut path = file_name(unsafe { bytes(stem) });
    path.push(".csv");
    let text = csv(&perfolio::snapshot().callsites());
    if let Err(cause) = perfolio_file::write(path.as_ref(), text.as_bytes()) {
        // The function returns nothing, so a failure to print has nowhere to go.
        let _ = writeln!(io::stderr(), "perfolio: cannot write {}: {cause}", path.display());
    }
}

fn file_name(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec());
    #[cfg(not(unix))]
    String::from_utf8_lossy(bytes).into_owned().into()
}

fn csv(sites: &[CallsiteTotal]) -> String {
    let mut text = "fun_name,call_id,total_calls,num_args,unique_evals,total_evals\n".to_owned();
    for site in sites {
        text += &format!("{},{},{},{},", site.caller, site.id, site.calls, site.unique_evals.len());
        // Wyvern's parser needs the comma after the last count too.
        text.extend(site.unique_evals.iter().chain(&site.total_evals).map(|n| format!("{n},")));
        text.push('\n');
    }
    text
}
