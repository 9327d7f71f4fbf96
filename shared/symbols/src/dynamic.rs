//! The dynamic segment: the list by which the loader finds a binary's tables.
//!
//! The loader needs no section headers, so tools such as `sstrip` remove them. This list is then
//! the only way to the exported names.

use object::Endianness;
use object::elf::{self, DynamicTag};
use object::read::elf::{Dyn, FileHeader, GnuHashTable, HashTable};

/// Each entry is a tag, and an address or a number.
#[derive(Default)]
pub(crate) struct Dynamic(Vec<(DynamicTag, u64)>);

/// What a section header would have said of a table.
pub(crate) struct LoadedTable {
    pub(crate) name: &'static str,
    pub(crate) address: u64,
    pub(crate) size: u64,
}

impl Dynamic {
    pub(crate) fn new(entries: &[impl Dyn<Endian = Endianness>]) -> Self {
        let endian = Endianness::Little;
        let entries = entries.iter().map(|entry| (entry.tag(endian), entry.val(endian)));
        Self(entries.take_while(|(tag, _)| *tag != elf::DT_NULL).collect())
    }

    pub(crate) fn get(&self, wanted: DynamicTag) -> Option<u64> {
        self.0.iter().find(|(tag, _)| *tag == wanted).map(|(_, value)| *value)
    }

    /// Whether it belongs to a position-independent program, and not to a library.
    pub(crate) fn is_of_program(&self) -> bool {
        self.get(elf::DT_FLAGS_1).is_some_and(|flags| flags & elf::DF_1_PIE.0 != 0)
    }

    /// The exported symbols and their names. `read_from` gives the bytes from an address on.
    pub(crate) fn symbol_tables<'a, H: FileHeader<Endian = Endianness>>(
        &self,
        read_from: impl Fn(u64) -> Option<&'a [u8]>,
    ) -> Option<[LoadedTable; 2]> {
        // Only the hash table, of either kind, tells how many symbols there are.
        let endian = Endianness::Little;
        let count = match self.get(elf::DT_HASH) {
            Some(at) => HashTable::<H>::parse(endian, read_from(at)?).ok()?.symbol_table_length(),
            None => GnuHashTable::<H>::parse(endian, read_from(self.get(elf::DT_GNU_HASH)?)?)
                .ok()?
                .symbol_table_length(endian)?,
        };
        let size = u64::from(count) * size_of::<H::Sym>() as u64;
        let symbols = LoadedTable { name: ".dynsym", address: self.get(elf::DT_SYMTAB)?, size };
        let (address, size) = (self.get(elf::DT_STRTAB)?, self.get(elf::DT_STRSZ)?);
        Some([symbols, LoadedTable { name: ".dynstr", address, size }])
    }
}
