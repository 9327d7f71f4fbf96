//! The functions of `include/perfolio.h`, which documents them. This crate has no Rust API.
//!
//! # Safety
//!
//! Each string is null or ends in a zero byte. Each handle is null or came from its `_new` function
//! and has not been freed.
#![allow(unsafe_code)]

mod snapshot;
mod text;

use std::ffi::c_void;
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};

use perfolio_instrument::{
    self as perfolio, Callsite, Counter, Histogram, Op, Pass, callsite, guest, heap,
};

use text::Text;

#[unsafe(export_name = "perfolio_may_be_on")]
static MAY_BE_ON: AtomicU8 = AtomicU8::new(1);

#[inline(always)]
fn when_on<R: Default>(act: impl FnOnce() -> R) -> R {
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
fn handle<T>(instrument: T) -> Box<T> {
    when_on(|| ());
    Box::new(instrument)
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_enable() {
    perfolio::enable();
    MAY_BE_ON.store(1, SeqCst);
}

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
extern "C" fn perfolio_guest_set_unit(unit: Text) {
    guest::set_unit(&unit.get());
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_push(procedure: Text, file: Text, line: u32) {
    when_on(|| match file.optional() {
        Some(file) => guest::push_at(&procedure.get(), &file, line),
        None => guest::push(&procedure.get()),
    });
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_set_line(line: u32) {
    when_on(|| guest::set_line(line));
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_pop() {
    when_on(guest::pop);
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_add_source(file: Text, text: Text) {
    when_on(|| guest::add_source(&file.get(), &text.get()));
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_op_new(name: Text) -> Box<Op> {
    handle(Op::named(name.get()))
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
extern "C" fn perfolio_op_add(op: Option<&Op>, weight: u64) {
    if let Some(op) = op {
        op.add(weight);
    }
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
