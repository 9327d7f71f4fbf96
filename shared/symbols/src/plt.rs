//! The stubs through which a binary calls functions whose addresses only the loader knows.
//!
//! They lie in the *procedure linkage table*, and most linkers give them no symbols. A stub jumps to
//! the address that is stored in its *slot*, and a relocation tells the loader what to store there:
//!
//! ```text
//! stub: jmp *slot        relocation: slot = the address of `memcpy`
//! ```
//!
//! Linkers order and pad the stubs in many ways, so each is decoded to find its slot.

use std::ops::Range;

use hashbrown::HashMap;
use object::elf::{self, Rela64};
use object::read::elf::Rela;
use object::{LittleEndian, pod};

use crate::elf::{Elf, PLT_SECTIONS};
use crate::headers::Machine;

pub(crate) struct Stub {
    pub(crate) addresses: Range<u64>,
    pub(crate) target: Target,
}

#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// The symbol with this number in `.dynsym`.
    Symbol(u32),
    /// Whichever function the resolver at this address picks.
    Resolver(u64),
}

/// How a stub tells its relocation.
enum Reference {
    Slot(u64),
    /// By its position in `.rela.plt`.
    Relocation(usize),
}

/// The stubs of one architecture.
struct Format {
    /// Reads a stub from code at an address, if one starts there.
    decode: fn(&[u8], u64) -> Option<Reference>,
    alignment: usize,
    /// A stub ends where the next starts, and is at most this long.
    max_bytes: u64,
}

pub(crate) fn stubs(binary: &Elf) -> Vec<Stub> {
    let format = match binary.machine() {
        _ if !binary.is_64() => return Vec::new(),
        Machine::X86_64 => Format { decode: x86_64, alignment: 8, max_bytes: 16 },
        Machine::Aarch64 => Format { decode: aarch64, alignment: 4, max_bytes: 24 },
        Machine::Other => return Vec::new(),
    };
    let in_order = relocations(binary.read(".rela.plt"));
    let others = [binary.read(".rela.iplt"), binary.read_symbol_relocations()].map(relocations);
    let by_slot: HashMap<u64, Option<Target>> =
        others.iter().flatten().chain(&in_order).copied().collect();
    let target_of = |reference| match reference {
        Reference::Slot(slot) => *by_slot.get(&slot)?,
        Reference::Relocation(index) => in_order.get(index)?.1,
    };
    let mut stubs: Vec<Stub> = Vec::new();
    for name in PLT_SECTIONS {
        let (Some(section), Some(code)) = (binary.addresses(name), binary.read(name)) else {
            continue;
        };
        for (offset, start) in (0..code.len()).zip(section.clone()).step_by(format.alignment) {
            let Some(target) = (format.decode)(&code[offset..], start).and_then(target_of) else {
                continue;
            };
            if let Some(last) = stubs.last_mut().filter(|last| last.addresses.contains(&start)) {
                last.addresses.end = start;
            }
            let end = section.end.min(start.saturating_add(format.max_bytes));
            stubs.push(Stub { addresses: start..end, target });
        }
    }
    stubs
}

/// The slot of each relocation, and the function that it is to hold, if any.
fn relocations(section: Option<Vec<u8>>) -> Vec<(u64, Option<Target>)> {
    let bytes = section.unwrap_or_default();
    let entries: &[Rela64<LittleEndian>] = pod::slice_from_all_bytes(&bytes).unwrap_or_default();
    let relocation = |entry: &Rela64<LittleEndian>| {
        let target = match (entry.r_type(LittleEndian, false), entry.r_sym(LittleEndian, false)) {
            (elf::R_X86_64_IRELATIVE | elf::R_AARCH64_IRELATIVE, _) => {
                Some(Target::Resolver(entry.r_addend(LittleEndian) as u64))
            }
            (_, 0) => None,
            (_, symbol) => Some(Target::Symbol(symbol)),
        };
        (entry.r_offset(LittleEndian), target)
    };
    entries.iter().map(relocation).collect()
}

fn x86_64(code: &[u8], address: u64) -> Option<Reference> {
    const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
    const PUSH: u8 = 0x68;
    const MOVE_TO_R11: [u8; 2] = [0x41, 0xbb];
    const BND: [u8; 1] = [0xf2];
    const JUMP_THROUGH_MEMORY: [u8; 2] = [0xff, 0x25];

    let mut rest = code;
    if let Some(after) = rest.strip_prefix(&ENDBR64) {
        // The stub is in `.plt.sec`, and this is the half that only the first call runs.
        if let [PUSH, operand @ ..] = after {
            let index = u32::from_le_bytes(*operand.first_chunk()?);
            return Some(Reference::Relocation(index as usize));
        }
        rest = after;
    }
    if rest.starts_with(&MOVE_TO_R11) {
        rest = rest.get(6..)?;
    }
    rest = rest.strip_prefix(&BND).unwrap_or(rest);
    let (distance, rest) = rest.strip_prefix(&JUMP_THROUGH_MEMORY)?.split_first_chunk()?;
    let next_instruction = address.wrapping_add((code.len() - rest.len()) as u64);
    let distance = i32::from_le_bytes(*distance);
    Some(Reference::Slot(next_instruction.wrapping_add_signed(distance.into())))
}

/// A stub starts with `adrp x16, PAGE` and `ldr x17, [x16, OFFSET]`, after an optional `bti c`.
fn aarch64(code: &[u8], address: u64) -> Option<Reference> {
    const BTI_C: [u8; 4] = 0xd503_245f_u32.to_le_bytes();

    let rest = code.strip_prefix(&BTI_C).unwrap_or(code);
    let address = address.wrapping_add((code.len() - rest.len()) as u64);
    let (adrp, rest) = rest.split_first_chunk()?;
    let (adrp, ldr) = (u32::from_le_bytes(*adrp), u32::from_le_bytes(*rest.first_chunk()?));
    if adrp & 0x9f00_001f != 0x9000_0010 || ldr & 0xffc0_03ff != 0xf940_0211 {
        return None;
    }
    // The distance in pages is a signed number of 21 bits, stored in two parts.
    let pages = (adrp >> 5 & 0x7_ffff) << 2 | adrp >> 29 & 3;
    let pages = i64::from((pages << 11) as i32 >> 11);
    let page = (address & !0xfff).wrapping_add_signed(pages << 12);
    Some(Reference::Slot(page.wrapping_add(u64::from(ldr >> 10 & 0xfff) * 8)))
}
