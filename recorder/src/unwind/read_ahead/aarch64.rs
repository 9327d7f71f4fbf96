//! Reading ahead on 64-bit Arm.
//!
//! A function that makes calls keeps a frame pointer there. So the one question is whether the
//! innermost function has set up its frame, or still has its return address in the link register.

use super::code::{Code, Fetch};
use super::outcome::Ahead;
use crate::arch::Register;
use crate::unwind::rule::{Rule, Value};

const MAX_INSTRUCTIONS: u64 = 256;

/// `bl` and `blr`, and `ldp x29, x30`, each as a mask and its bits.
const NEEDS_FRAME: [(u32, u32); 3] =
    [(0xfc00_0000, 0x9400_0000), (0xffff_fc1f, 0xd63f_0000), (0xfe40_7c1f, 0xa840_781d)];
/// `ret` and `br`, and `stp x29, x30`.
const LACKS_FRAME: [(u32, u32); 2] = [(0xffbf_f000, 0xd61f_0000), (0xfe40_7c1f, 0xa800_781d)];

pub(super) fn read(code: &mut Code<impl Fetch>, start: u64, sp: Register, link: Register) -> Ahead {
    for index in 0..MAX_INSTRUCTIONS {
        let Some(bytes) = code.at(start.wrapping_add(4 * index)).first_chunk() else { break };
        let matches = |(mask, bits): &(u32, u32)| u32::from_le_bytes(*bytes) & mask == *bits;
        if NEEDS_FRAME.iter().any(matches) {
            return Ahead::Unclear;
        }
        if LACKS_FRAME.iter().any(matches) {
            break;
        }
    }
    Ahead::Returns(Rule {
        base: Value::Register(sp, 0),
        return_address: Value::Register(link, 0),
        saved: Box::new([]),
        is_signal_frame: false,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_there_from_its_store_to_its_load() {
        // stp x29, x30, [sp, -16]!; bl; nop; ldp x29, x30, [sp], 16; ret
        let words = [0xa9bf_7bfd_u32, 0x9400_0010, 0xd503_201f, 0xa8c1_7bfd, 0xd65f_03c0];
        let bytes = words.map(u32::to_le_bytes).concat();
        let mut code =
            Code::new(|at: std::ops::Range<u64>| Some(bytes[at.start as usize..].into()));
        let has_frame = [0, 4, 8, 12, 16].map(|at| read(&mut code, at, 31, 30) == Ahead::Unclear);
        assert_eq!(has_frame, [false, true, true, true, false]);
    }
}
