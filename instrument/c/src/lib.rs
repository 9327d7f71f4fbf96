//! The functions of `include/perfolio.h`, which documents them. This crate has no Rust API.
//!
//! # Safety
//!
//! Each string is null or ends in a zero byte. Each handle is null or came from its `_new` function
//! and has not been freed.
#![allow(unsafe_code)]

mod guest;
mod snapshot;
mod switch;
mod text;

use std::ffi::c_void;

use perfolio_instrument::{self as perfolio, Callsite, Counter, Histogram, Pass, callsite, heap};

use switch::{handle, when_on};
use text::Text;

#[unsafe(no_mangle)]
extern "C" fn perfolio_is_enabled() -> bool {
    when_on(|| true)
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_pass_begin(name: Text, subject: Text) -> u64 {
    when_on(|| match subject.optional() {
        Some(subject) => perfolio::pass_on(&name.get(), subject).into_raw(),
        None => perfolio::pass(&name.get()).into_raw(),
    })
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_pass_end(pass: u64) {
    drop(Pass::from_raw(pass));
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_phase(name: Text) {
    when_on(|| perfolio::phase(&name.get()));
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_counter_new(name: Text, unit: Text) -> Box<Counter> {
    handle(Counter::named(name.get(), unit.get()))
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_histogram_new(name: Text, unit: Text) -> Box<Histogram> {
    handle(Histogram::named(name.get(), unit.get()))
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_counter_add(counter: Option<&Counter>, amount: u64) {
    if let Some(counter) = counter {
        counter.add(amount);
    }
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_histogram_record(histogram: Option<&Histogram>, value: u64) {
    if let Some(histogram) = histogram {
        histogram.record(value);
    }
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_callsite_new(caller: Text, id: i64, arguments: usize) -> Box<Callsite> {
    handle(Callsite::named(caller.get(), id, arguments))
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_callsite_begin(site: Option<&Callsite>) {
    if let Some(site) = site {
        site.begin();
    }
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_callsite_evaluate(argument: usize) {
    callsite::evaluate(argument);
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_callsite_end() {
    callsite::end();
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_heap_allocated(block: *const c_void, size: usize) {
    when_on(|| heap::allocated(block.addr(), size));
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_heap_freed(block: *const c_void) {
    heap::freed(block.addr());
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_heap_moved(from: *const c_void, to: *const c_void) {
    heap::moved(from.addr(), to.addr());
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_heap_freed_range(start: *const c_void, bytes: usize) {
    heap::freed_range(start.addr(), bytes);
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_heap_pause() {
    std::mem::forget(heap::Pause::begin());
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_heap_resume() {
    heap::Pause::end();
}
