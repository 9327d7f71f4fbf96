//! x86-64, in Intel's syntax.

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, Formatter, IntelFormatter, MemorySizeOptions, Mnemonic,
    OpKind,
};

use crate::instruction::{Flow, Instruction, Reference};

pub(crate) fn decode(bytes: &[u8], address: u64, instructions: &mut Vec<Instruction>) {
    let mut formatter = formatter();
    let mut offset = 0;
    while offset < bytes.len() {
        let address = address.wrapping_add(offset as u64);
        let decoded =
            Decoder::with_ip(64, &bytes[offset..], address, DecoderOptions::NONE).decode();
        if decoded.is_invalid() {
            instructions.push(Instruction::data(address, 1));
            offset += 1;
            continue;
        }
        let mut text = String::new();
        formatter.format(&decoded, &mut text);
        let (flow, reference) = (flow(&decoded), reference(&decoded));
        instructions.push(Instruction { address, length: decoded.len(), text, flow, reference });
        offset += decoded.len();
    }
}

fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_rip_relative_addresses(true);
    options.set_show_branch_size(false);
    options.set_space_after_operand_separator(true);
    options.set_memory_size_options(MemorySizeOptions::Minimal);
    formatter
}

fn flow(decoded: &iced_x86::Instruction) -> Flow {
    match decoded.flow_control() {
        FlowControl::Call | FlowControl::IndirectCall => Flow::Call,
        FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => Flow::Jump,
        FlowControl::ConditionalBranch => Flow::Branch,
        FlowControl::Return | FlowControl::Exception => Flow::End,
        FlowControl::Interrupt if decoded.mnemonic() == Mnemonic::Int3 => Flow::End,
        _ => Flow::Next,
    }
}

fn reference(decoded: &iced_x86::Instruction) -> Option<Reference> {
    if decoded.op0_kind() == OpKind::NearBranch64 {
        return Some(Reference::Direct(decoded.near_branch_target()));
    }
    // Generated code loads the address of a far function, and calls the register.
    if decoded.op1_kind() == OpKind::Immediate64 {
        return Some(Reference::Direct(decoded.immediate64()));
    }
    if !decoded.is_ip_rel_memory_operand() {
        return None;
    }
    let address = decoded.ip_rel_memory_address();
    match decoded.mnemonic() {
        Mnemonic::Lea => Some(Reference::Direct(address)),
        Mnemonic::Call | Mnemonic::Jmp => Some(Reference::Slot(address)),
        Mnemonic::Mov if decoded.op1_kind() == OpKind::Memory => Some(Reference::Slot(address)),
        _ => None,
    }
}
