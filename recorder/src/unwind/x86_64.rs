//! Registers and unwinding on x86-64.

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};

use super::Architecture;
use crate::stream::Registers;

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
        Some(Registers { pc: get(IP)?, sp: get(SP)?, fp: get(BP)?, lr: 0 })
    }

    fn start(registers: Registers) -> Self::State {
        UnwindRegsX86_64::new(registers.pc, registers.sp, registers.fp)
    }

    fn frame_pointer(state: &Self::State) -> u64 {
        state.bp()
    }
}
