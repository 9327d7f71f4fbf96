//! From machine code to instructions. This crate's API is not stable.
//!
//! The recorder decodes a function to look up the line and the callee of each instruction. Reports
//! and the web page decode it again to show it, so a bundle holds only its bytes.
#![forbid(unsafe_code)]

mod aarch64;
mod instruction;
mod x86_64;

pub use instruction::{Flow, Instruction, Reference};
use perfolio_bundle::InstructionSet;

/// Decodes all of `bytes`, which begin at `address`. Each byte ends up in exactly one instruction.
///
/// `starts` are ascending offsets at which an instruction is known to begin, because it ran. Data
/// among the code can throw a decoder out of step, so decoding begins anew at each of them.
pub fn decode(set: InstructionSet, address: u64, bytes: &[u8], starts: &[u32]) -> Vec<Instruction> {
    let mut instructions = Vec::new();
    let mut start = 0;
    for end in starts.iter().map(|end| *end as usize).chain([bytes.len()]) {
        let Some(part) = bytes.get(start..end) else { continue };
        let address = address.wrapping_add(start as u64);
        match set {
            InstructionSet::X86_64 => x86_64::decode(part, address, &mut instructions),
            InstructionSet::Aarch64 => aarch64::decode(part, address, &mut instructions),
        }
        start = end;
    }
    instructions
}
