//! The registers of 64-bit Arm.

use perfolio_symbols::gimli::Vendor;

use super::architecture::{Architecture, Register, Registers};

// Unwind tables, `perf_event` and `struct sigcontext` all count x0 to x30, and then these two.
const SP: u64 = 31;
const PC: u64 = 32;

pub(crate) struct Aarch64;

impl Architecture for Aarch64 {
    const NAME: &str = "aarch64";
    const REGISTER_MASK: u64 = (1 << (PC + 1)) - 1;
    const VENDOR: Vendor = Vendor::AArch64;

    const PC: Register = PC as Register;
    const SP: Register = SP as Register;
    const FP: Register = 29;
    const LINK: Option<Register> = Some(30);

    fn registers(get: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        Some(Registers::new(get(PC)?, get(SP)?).with((0..SP).map(get)))
    }

    fn interrupted(sp: u64, mut read: impl FnMut(u64) -> Option<u64>) -> Option<Registers> {
        /// The frame is a `siginfo_t` and then a `ucontext_t`. These count words from its start.
        const X0: u64 = 39;
        const FIRST_RECORD: u64 = 74;
        /// The size and the magic number of the floating-point registers, which come first.
        const FLOATING_POINT: u64 = 0x0000_0210_4650_8001;
        let mut word = |index: u64| read(sp.checked_add(8 * index)?);
        if word(FIRST_RECORD)? != FLOATING_POINT {
            return None;
        }
        let registers = Registers::new(word(X0 + PC)?, word(X0 + SP)?);
        Some(registers.with((0..SP).map(|number| word(X0 + number))))
    }
}
