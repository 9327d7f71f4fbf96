//! Guest stacks, ops and scopes.

use std::ffi::c_void;
use std::ptr;

use perfolio_instrument::Op;
use perfolio_instrument::guest::{self, Procedure, Scope, Stack};

use crate::switch::when_on;
use crate::text::Text;

/// Runs something that may write to the innermost scope, which a `longjmp` may have left.
#[inline(always)]
fn in_live_scope(act: impl FnOnce()) {
    Scope::drop_dead();
    when_on(act);
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_set_unit(unit: Text) {
    guest::set_unit(&unit.get());
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_add_source(file: Text, text: Text) {
    when_on(|| guest::add_source(&file.get(), &text.get()));
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_push(procedure: Text, file: Text, line: u32) {
    in_live_scope(|| match file.optional() {
        Some(file) => guest::push_at(&procedure.get(), &file, line),
        None => guest::push(&procedure.get()),
    });
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_procedure_new(name: Text, file: Text, line: u32) -> u64 {
    // This settles the header's flag, so that the calls with the handle need not.
    when_on(|| ());
    match file.optional() {
        Some(file) => Procedure::at(&name.get(), &file, line).into_raw(),
        None => Procedure::new(&name.get()).into_raw(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_enter(procedure: u64) {
    Scope::drop_dead();
    Procedure::from_raw(procedure).enter();
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_tail_call(procedure: u64) {
    Scope::drop_dead();
    Procedure::from_raw(procedure).tail_call();
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_set_line(line: u32) {
    in_live_scope(|| guest::set_line(line));
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_pop() {
    in_live_scope(guest::pop);
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_depth() -> usize {
    when_on(guest::depth)
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_unwind_to(depth: usize) {
    in_live_scope(|| guest::unwind_to(depth));
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_stack_new() -> Box<Stack> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_stack_swap(stack: Option<&mut Stack>) {
    if let Some(stack) = stack {
        in_live_scope(|| stack.swap());
    }
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_guest_stack_free(stack: Option<Box<Stack>>) {
    drop(stack);
}

/// The handle is the op's id, so that the header's inline count needs no load to find it.
#[unsafe(no_mangle)]
extern "C" fn perfolio_op_new(name: Text) -> *const c_void {
    when_on(|| ());
    ptr::without_provenance(Op::id_of(&name.get()))
}

#[unsafe(no_mangle)]
extern "C" fn perfolio_op_add(op: *const c_void, weight: u64) {
    if !op.is_null() {
        Scope::drop_dead();
        Op::add_by_id(op.addr(), weight);
    }
}

/// Gives the thread's cursor, or null if it has not opened the scope.
#[unsafe(no_mangle)]
unsafe extern "C" fn perfolio_guest_scope_open(
    words: *mut u64,
    site: *const c_void,
) -> *const c_void {
    Scope::drop_dead();
    // SAFETY: the header passes a variable of the right size, and each function here drops dead scopes.
    let cursor = when_on(|| unsafe { Scope::open_raw(words, site.addr()) });
    cursor.map_or(ptr::null(), <*const _>::cast)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn perfolio_guest_scope_close(words: *mut u64) {
    // SAFETY: the header calls this once, as the variable of an open scope ends.
    unsafe { Scope::close_raw(words) };
}
