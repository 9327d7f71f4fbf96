//! The pointers through which a binary calls functions without a stub, as Rust does.
//!
//! They are the *slots* of the global offset table. The loader fills most of them as a relocation
//! tells it to; the others have their value in the file.

use std::ffi::CStr;
use std::ops::Range;

use hashbrown::HashMap;
use object::elf::{Rela64, Sym64};
use object::read::elf::{Rela, Sym};
use object::{LittleEndian, pod};

use crate::elf::Elf;

const TABLES: [&str; 2] = [".got", ".got.plt"];

/// What a slot points to.
pub(crate) enum Pointee {
    /// A symbol that the loader looks up. The name is still mangled.
    Symbol(String),
    /// An address in the binary itself.
    Address(u64),
}

/// Each slot by its address.
pub(crate) fn read(binary: &Elf) -> HashMap<u64, Pointee> {
    let mut slots = HashMap::new();
    if !binary.is_64() {
        return slots;
    }
    for table in TABLES {
        let Some(Range { start, end }) = binary.addresses(table) else { continue };
        let bytes = binary.read(table).unwrap_or_default();
        for (slot, value) in (start..end).step_by(8).zip(bytes.as_chunks().0) {
            slots.insert(slot, Pointee::Address(u64::from_le_bytes(*value)));
        }
    }
    let [symbols, names, dynamic, lazy] = [".dynsym", ".dynstr", ".rela.dyn", ".rela.plt"]
        .map(|section| binary.read(section).unwrap_or_default());
    let symbols: &[Sym64<LittleEndian>] = pod::slice_from_all_bytes(&symbols).unwrap_or_default();
    let name_of = |index: u32| {
        let start = symbols.get(index as usize)?.st_name(LittleEndian) as usize;
        Some(CStr::from_bytes_until_nul(names.get(start..)?).ok()?.to_string_lossy().into_owned())
    };
    for section in [dynamic, lazy] {
        for entry in pod::slice_from_all_bytes::<Rela64<LittleEndian>>(&section).unwrap_or_default()
        {
            let Some(slot) = slots.get_mut(&entry.r_offset(LittleEndian)) else { continue };
            *slot = match entry.r_sym(LittleEndian, false) {
                0 => Pointee::Address(entry.r_addend(LittleEndian) as u64),
                index => name_of(index).map_or(Pointee::Address(0), Pointee::Symbol),
            };
        }
    }
    slots
}
