//! AArch64, where every instruction has four bytes.

use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{self, InstDecoder, Opcode, Operand};

use crate::instruction::{Flow, Instruction, Reference};

const LENGTH: usize = 4;
/// `adrp` counts from the start of its own page of this size.
const PAGE_BYTES: u64 = 4096;

pub(crate) fn decode(bytes: &[u8], mut address: u64, instructions: &mut Vec<Instruction>) {
    let decoder = InstDecoder::default();
    for word in bytes.chunks(LENGTH) {
        instructions.push(match decoder.decode(&mut U8Reader::new(word)) {
            Ok(decoded) => describe(&decoded, address),
            Err(_) => unknown(word, address),
        });
        address = address.wrapping_add(LENGTH as u64);
    }
}

/// The decoder lacks some extensions, such as SVE. Their instructions do not jump.
fn unknown(bytes: &[u8], address: u64) -> Instruction {
    let Ok(word) = bytes.try_into() else { return Instruction::data(address, bytes.len()) };
    let text = format!(".inst {:#010x}", u32::from_le_bytes(word));
    Instruction { address, length: LENGTH, text, flow: Flow::Next, reference: None }
}

fn describe(decoded: &a64::Instruction, address: u64) -> Instruction {
    let (mut text, flow, mut reference) = (decoded.to_string(), flow(decoded.opcode), None);
    for operand in decoded.operands {
        let Operand::PCOffset(distance) = operand else { continue };
        let is_page = decoded.opcode == Opcode::ADRP;
        let base = if is_page { address - address % PAGE_BYTES } else { address };
        let target = base.wrapping_add_signed(distance);
        // The decoder writes a distance, as in `$-0x10`, and a listing is read by its addresses.
        text = text.replace(&operand.to_string(), &format!("{target:#x}"));
        if flow != Flow::Next || decoded.opcode == Opcode::ADR {
            reference = Some(Reference::Direct(target));
        }
    }
    Instruction { address, length: LENGTH, text, flow, reference }
}

fn flow(opcode: Opcode) -> Flow {
    use Opcode::*;
    match opcode {
        BL | BLR | BLRAA | BLRAAZ | BLRAB | BLRABZ => Flow::Call,
        B | BR | BRAA | BRAAZ | BRAB | BRABZ => Flow::Jump,
        Bcc(_) | BCcc(_) | CBZ | CBNZ | TBZ | TBNZ => Flow::Branch,
        RET | RETAA | RETAB | BRK | HLT | UDF => Flow::End,
        _ => Flow::Next,
    }
}
