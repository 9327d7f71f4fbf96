//! What the recorder needs from a processor.

use perfolio_symbols::gimli::Vendor;

/// A register's number in unwind tables.
pub(crate) type Register = u16;

/// No processor here has more general registers.
const GENERAL_REGISTERS: usize = 31;

/// The registers from which a stack is walked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Registers {
    pub(crate) pc: u64,
    pub(crate) sp: u64,
    general: [u64; GENERAL_REGISTERS],
    /// A bit for each general register whose value is known. A source may be unable to read some,
    /// even the frame pointer; the walk then learns them from the first frame that has saved them.
    known: u32,
}

impl Registers {
    /// No general register is known yet.
    pub(crate) fn new(pc: u64, sp: u64) -> Self {
        Self { pc, sp, general: [0; GENERAL_REGISTERS], known: 0 }
    }

    /// Takes the general registers in the order of their numbers, from 0.
    pub(crate) fn with(mut self, values: impl IntoIterator<Item = Option<u64>>) -> Self {
        for (register, value) in (0..).zip(values) {
            self.set(register, value);
        }
        self
    }

    pub(crate) fn is_general(register: Register) -> bool {
        usize::from(register) < GENERAL_REGISTERS
    }

    pub(crate) fn get(&self, register: Register) -> Option<u64> {
        let value = *self.general.get(usize::from(register))?;
        (self.known >> register & 1 == 1).then_some(value)
    }

    pub(crate) fn set(&mut self, register: Register, value: Option<u64>) {
        if let Some(kept) = self.general.get_mut(usize::from(register)) {
            *kept = value.unwrap_or(0);
            self.known = self.known & !(1 << register) | u32::from(value.is_some()) << register;
        }
    }
}

pub(crate) trait Architecture {
    /// As `uname` has it.
    const NAME: &str;
    /// The registers to ask `perf_event` for.
    const REGISTER_MASK: u64;
    /// Whose extensions its unwind tables use.
    const VENDOR: Vendor;

    const PC: Register;
    const SP: Register;
    /// The frame pointer.
    const FP: Register;
    /// The register in which a call leaves its return address; `None` if it goes on the stack.
    const LINK: Option<Register>;

    /// `get` gives a register by its number in `perf_event`.
    fn registers(get: impl Fn(u64) -> Option<u64>) -> Option<Registers>;

    /// The interrupted code's registers, if the kernel has put a signal's frame at `sp`. The code to
    /// which a handler returns often has no unwind tables, so the frame is known by its content.
    fn interrupted(sp: u64, read: impl FnMut(u64) -> Option<u64>) -> Option<Registers>;
}
