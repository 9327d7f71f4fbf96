//! Registers and unwinding on 64-bit Arm.

use framehop::aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};

use super::architecture::{Architecture, Registers, from_framehop, to_framehop};

// The kernel's numbers, from `asm/perf_regs.h`.
const X29: u64 = 29;
const LR: u64 = 30;
const SP: u64 = 31;
const PC: u64 = 32;

pub(crate) struct Aarch64;

impl Architecture for Aarch64 {
    type State = UnwindRegsAarch64;
    type Cache = CacheAarch64;
    type Unwinder = UnwinderAarch64<Vec<u8>>;

    const NAME: &str = "aarch64";
    const REGISTER_MASK: u64 = 1 << X29 | 1 << LR | 1 << SP | 1 << PC;

    fn registers(get: impl Fn(u64) -> Option<u64>) -> Option<Registers> {
        Some(Registers { pc: get(PC)?, sp: get(SP)?, fp: get(X29), lr: get(LR) })
    }

    fn start(Registers { lr, sp, fp, .. }: Registers, address_mask: u64) -> Self::State {
        let (lr, fp) = (to_framehop(lr), to_framehop(fp));
        UnwindRegsAarch64::new_with_ptr_auth_mask(PtrAuthMask(address_mask), lr, sp, fp)
    }

    fn reached(pc: u64, state: &Self::State) -> Registers {
        Registers {
            pc,
            sp: state.sp(),
            fp: from_framehop(state.fp()),
            lr: from_framehop(state.lr()),
        }
    }
}
