//! A stack as a source takes it.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::guest::Guest;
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
    /// The join to the instruments fills this in.
    pub(crate) guest: Option<Guest>,
}

impl Capture {
    /// Copies up to `bytes` of a thread's stack from its file `mem`; fewer where the stack ends sooner.
    pub(crate) fn of_memory(registers: Registers, file: &File, bytes: usize) -> Self {
        let mut memory = vec![0; bytes];
        let count = file.read_at(&mut memory, registers.sp).unwrap_or(0);
        memory.truncate(count);
        memory.shrink_to_fit();
        Self { registers: Some(registers), memory, ..Self::default() }
    }
}
