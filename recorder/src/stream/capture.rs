//! A stack as a source takes it.

use crate::arch::Registers;

/// What was copied from a thread in the moment of a sample. Any part may be missing.
#[derive(Clone, Default)]
pub(crate) struct Capture {
    /// Kernel addresses, innermost first.
    pub(crate) kernel: Vec<u64>,
    /// User addresses that the kernel found along frame pointers, innermost first.
    pub(crate) chain: Vec<u64>,
    pub(crate) registers: Option<Registers>,
    /// Whether they are those of a function that is in a call, so that `pc` is a return address.
    pub(crate) is_in_call: bool,
    /// The user stack, upwards from the stack pointer.
    pub(crate) memory: Vec<u8>,
}
