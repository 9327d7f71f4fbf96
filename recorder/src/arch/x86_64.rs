//! Registers and unwinding on x86-64.

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};

use super::architecture::{Architecture, Registers, from_framehop, to_framehop};

// The kernel's numbers, from `asm/perf_regs.h`.
const BP: u64 = 6;
const SP: u64 = 7;
const IP: u64 = 8;

pub(crate) struct X86_64;

impl Architecture for X86_64 {
    type State = UnwindRegsX86_64;
    type Cache = CacheX86_64;
    type Unwinder = UnwinderX86_64<Vec<u8>>;

    const NAME: &str = "x86_64";
    const REGISTER_MASK: u64 = 1 << BP | 1 << SP | 1 << IP;

    fn registers(get: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        Some(Registers { pc: get(IP)?, sp: get(SP)?, fp: get(BP), lr: None })
    }

    fn start(registers: Registers, _address_mask: u64) -> Self::State {
        UnwindRegsX86_64::new(registers.pc, registers.sp, to_framehop(registers.fp))
    }

    fn reached(pc: u64, state: &Self::State) -> Registers {
        Registers { pc, sp: state.sp(), fp: from_framehop(state.bp()), lr: None }
    }

    /// framehop cannot evaluate the tables of the signal trampoline, so its frame is recognised by
    /// the `ucontext_t` that the kernel puts there.
    fn interrupted(sp: u64, mut read: impl FnMut(u64) -> Option<u64>) -> Option<Registers> {
        const USER_CODE_SEGMENT: u64 = 0x33;
        /// The flags, a link and a `stack_t` come first.
        const SAVED: u64 = 5;
        let mut word = |index: u64| read(sp.checked_add(8 * index)?);
        let is_context = matches!(word(0)?, 6 | 7)
            && word(1)? == 0
            && word(SAVED + 18)? & 0xffff == USER_CODE_SEGMENT;
        if !is_context {
            return None;
        }
        Some(Registers {
            pc: word(SAVED + 16)?,
            sp: word(SAVED + 15)?,
            fp: word(SAVED + 10),
            lr: None,
        })
    }
}
