//! The registers of x86-64.

use perfolio_symbols::gimli::Vendor;

use super::architecture::{Architecture, Register, Registers};

// Unwind tables number the registers rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp, r8 to r15.

/// Their numbers in `asm/perf_regs.h`.
const IN_PERF_EVENT: [u64; 16] = [0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23];
const SP_IN_PERF_EVENT: u64 = 7;
const PC_IN_PERF_EVENT: u64 = 8;
/// Their positions in `struct sigcontext`.
const IN_CONTEXT: [u64; 16] = [13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7];

pub(crate) struct X86_64;

impl Architecture for X86_64 {
    const NAME: &str = "x86_64";
    const REGISTER_MASK: u64 = 0xff_01ff;
    const VENDOR: Vendor = Vendor::Default;

    const PC: Register = 16;
    const SP: Register = 7;
    const FP: Register = 6;
    const LINK: Option<Register> = None;

    fn registers(get: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        let registers = Registers::new(get(PC_IN_PERF_EVENT)?, get(SP_IN_PERF_EVENT)?);
        Some(registers.with(IN_PERF_EVENT.map(get)))
    }

    fn interrupted(sp: u64, mut read: impl FnMut(u64) -> Option<u64>) -> Option<Registers> {
        const USER_CODE_SEGMENT: u64 = 0x33;
        /// The frame is a `ucontext_t`, in which flags, a link and a `stack_t` come first.
        const CONTEXT: u64 = 5;
        let mut word = |index: u64| read(sp.checked_add(8 * index)?);
        let is_context = matches!(word(0)?, 6 | 7)
            && word(1)? == 0
            && word(CONTEXT + 18)? & 0xffff == USER_CODE_SEGMENT;
        if !is_context {
            return None;
        }
        let registers = Registers::new(word(CONTEXT + 16)?, word(CONTEXT + 15)?);
        Some(registers.with(IN_CONTEXT.map(|position| word(CONTEXT + position))))
    }
}
