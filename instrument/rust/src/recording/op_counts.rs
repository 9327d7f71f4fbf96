//! The counts of the current guest stack, in a thread-local of their own: counting an op needs
//! nothing else of the thread, and so not the test of its state.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::mem::ManuallyDrop;

use crate::storage::Word;

/// The counts of one stack, by the id of the op.
pub(crate) type OpCounts = Vec<Option<&'static Word>>;

thread_local! {
    /// It points into the thread's log, so it must be emptied before that ends.
    static CURRENT: Cell<ManuallyDrop<OpCounts>> = const { Cell::new(ManuallyDrop::new(OpCounts::new())) };
}

#[inline(always)]
pub(crate) fn replace(op_counts: OpCounts) -> OpCounts {
    let old = CURRENT.try_with(|current| current.replace(ManuallyDrop::new(op_counts)));
    old.map(ManuallyDrop::into_inner).unwrap_or_default()
}

pub(crate) fn take() -> OpCounts {
    replace(OpCounts::new())
}

/// The count of an op in the current stack, if it has one.
#[inline(always)]
pub(crate) fn count_of(op: usize) -> Option<&'static Word> {
    // SAFETY: while the reference lasts, no code runs that could reach the cell.
    CURRENT.try_with(|current| *unsafe { &*current.as_ptr() }.get(op)?).ok()?
}
