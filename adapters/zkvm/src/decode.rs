//! What one instruction is called, and where it may lead.

use riscv_isa::{Instruction, Target, Xlen};

/// The op of an instruction that is custom, unknown, or not in the file.
pub(crate) const UNKNOWN_OP: &str = "[unknown op]";

/// `ra`, and `t0`, through which compilers call their own small helpers. RISC-V has no instructions
/// for calls and returns: a call is a jump that writes one of these, and a return is a jump to one.
const LINK_REGISTERS: [u32; 2] = [1, 5];

/// The compressed instructions that `riscv-isa` 0.3 misses, each as a mask, its bits and its op:
/// `c.and`, and the shifts by 32 or more.
const MISSED: [(u16, u16, &str); 4] = [
    (0xfc63, 0x8c61, "and"),
    (0xf003, 0x1002, "slli"),
    (0xfc03, 0x9001, "srli"),
    (0xfc03, 0x9401, "srai"),
];

/// What an instruction does to the flow of control.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    /// It goes on to the next instruction.
    Next,
    /// A branch or a jump, by this many bytes.
    Jump(i32),
    /// A jump to where a register points: a `switch`, or a tail call to a far function.
    IndirectJump,
    Call,
    Return,
    /// `mret` or `sret`.
    TrapReturn,
    /// The instruction is not in the file, so it may do anything.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Decoded {
    /// A compressed instruction has the name of the one that it stands for.
    pub(crate) op: String,
    pub(crate) length: u8,
    pub(crate) flow: Flow,
}

/// Decodes the instruction at the start of `code`, unless that is too short.
pub(crate) fn decode(code: &[u8], is_64: bool) -> Option<Decoded> {
    let is_compressed = code.first()? & 0b11 != 0b11;
    let (instruction, length) = if is_compressed {
        let bits = u16::from_le_bytes(*code.first_chunk()?);
        if let Some((.., op)) = MISSED.iter().find(|(mask, wanted, _)| bits & mask == *wanted) {
            return Some(Decoded { op: (*op).into(), length: 2, flow: Flow::Next });
        }
        (riscv_isa::decode_compressed(bits, &every_extension(is_64)).into(), 2)
    } else {
        let bits = u32::from_le_bytes(*code.first_chunk()?);
        (riscv_isa::decode_full(bits, &every_extension(is_64)), 4)
    };
    Some(Decoded { op: op(instruction), length, flow: flow(instruction) })
}

fn every_extension(is_64: bool) -> Target {
    Target {
        xlen: if is_64 { Xlen::Rv64 } else { Xlen::Rv32 },
        privileged: true,
        supervisor_mode: true,
        m: true,
        a: true,
        f: true,
        d: true,
        q: true,
        c: true,
        zicsr: true,
        zifencei: true,
        zawrs: true,
        zfh: true,
        zba: true,
        zbb: true,
        zbc: true,
        zbkb: true,
        zbs: true,
    }
}

fn op(instruction: Instruction) -> String {
    if instruction == Instruction::UNIMP {
        return UNKNOWN_OP.into();
    }
    let mut text = instruction.to_string();
    text.truncate(text.find(' ').unwrap_or(text.len()));
    text
}

fn flow(instruction: Instruction) -> Flow {
    use Instruction::{BEQ, BGE, BGEU, BLT, BLTU, BNE, JAL, JALR, MRET, SRET};
    match instruction {
        JAL { rd, .. } | JALR { rd, .. } if LINK_REGISTERS.contains(&rd) => Flow::Call,
        JALR { rs1, .. } if LINK_REGISTERS.contains(&rs1) => Flow::Return,
        JALR { .. } => Flow::IndirectJump,
        JAL { offset, .. }
        | BEQ { offset, .. }
        | BNE { offset, .. }
        | BLT { offset, .. }
        | BGE { offset, .. }
        | BLTU { offset, .. }
        | BGEU { offset, .. } => Flow::Jump(offset),
        MRET | SRET => Flow::TrapReturn,
        _ => Flow::Next,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_same_bits_are_a_call_in_rv32_and_an_addition_in_rv64() {
        let bits = 0x2505_u16.to_le_bytes();
        assert_eq!(decode(&bits, false).unwrap().flow, Flow::Call);
        let addition = Decoded { op: "addiw".into(), length: 2, flow: Flow::Next };
        assert_eq!(decode(&bits, true), Some(addition));
    }

    #[test]
    fn and_and_long_shifts_have_their_names_when_compressed() {
        let ops = [0x8d6d_u16, 0x8d4d, 0x1502, 0x9101, 0x9501, 0x9502]
            .map(|bits| decode(&bits.to_le_bytes(), true).unwrap().op);
        assert_eq!(ops, ["and", "or", "slli", "srli", "srai", "jalr"]);
    }

    #[test]
    fn any_bits_decode_unless_they_are_cut_short() {
        for is_64 in [false, true] {
            for low in 0..=u16::MAX {
                let bits = (u32::from(low.wrapping_mul(40_503)) << 16) | u32::from(low);
                let decoded = decode(&bits.to_le_bytes(), is_64).unwrap();
                assert!(!decoded.op.is_empty());
                assert_eq!(decode(&low.to_le_bytes(), is_64).is_some(), decoded.length == 2);
            }
        }
    }
}
