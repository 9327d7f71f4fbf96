//! A binary's unwind tables, which say for each instruction where its caller's registers are.
//!
//! `.eh_frame` is loaded with the program, for exceptions. `.debug_frame` says the same for
//! debuggers, and is all there is of code that was built without the first. One binary may have
//! both, each for some of its functions.

use std::ops::Range;

use addr2line::gimli::{
    BaseAddresses, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, EndianSlice, FrameDescriptionEntry,
    LittleEndian, Register, UnwindContext, UnwindSection, UnwindTableRow, Vendor,
};

use crate::elf::Elf;

type Bytes<'a> = EndianSlice<'a, LittleEndian>;

const ADDRESS_BYTES: u8 = 8;

/// The unwind tables of 64-bit code. The default one describes nothing.
#[derive(Default)]
pub struct UnwindTables {
    sections: Vec<Section>,
}

/// What the tables say of one instruction.
pub struct UnwindRow<'a> {
    /// Where the caller's registers are.
    pub row: &'a UnwindTableRow<usize>,
    /// The one among them that stands for the return address.
    pub return_register: Register,
    /// Whether the caller was interrupted, and so made no call.
    pub is_signal_frame: bool,
    /// The bytes in which the row's expressions lie.
    pub section: &'a [u8],
}

struct Section {
    is_for_debuggers: bool,
    bytes: Vec<u8>,
    bases: BaseAddresses,
    /// Each function's first address, and the offset of its entry. Sorted.
    functions: Vec<(u64, usize)>,
}

impl UnwindTables {
    /// Reads the tables of a binary or of a debug file.
    pub fn of(elf: &Elf) -> Self {
        let for_debuggers = elf
            .read(".debug_frame")
            .map(|bytes| Section::new(true, bytes, BaseAddresses::default()));
        Self { sections: loaded_section(elf).into_iter().chain(for_debuggers).collect() }
    }

    /// Takes an `.eh_frame` that belongs to no file, and lies at `address`.
    pub fn from_eh_frame(bytes: Vec<u8>, address: u64) -> Self {
        let bases = BaseAddresses::default().set_eh_frame(address);
        Self { sections: vec![Section::new(false, bytes, bases)] }
    }

    /// The last start of a function at or before an address.
    pub fn function_start(&self, address: u64) -> Option<u64> {
        self.sections.iter().filter_map(|section| Some(section.function_before(address)?.0)).max()
    }

    /// The addresses of the function around this one, if the tables have it.
    pub fn function_addresses(&self, address: u64) -> Option<Range<u64>> {
        self.sections.iter().find_map(|section| section.addresses_around(address))
    }

    /// `None` if the tables omit the address, or are damaged there. `context` is scratch space.
    pub fn row<'a>(
        &'a self,
        address: u64,
        vendor: Vendor,
        context: &'a mut UnwindContext<usize>,
    ) -> Option<UnwindRow<'a>> {
        let section = self.sections.iter().find(|section| section.covers(address))?;
        if section.is_for_debuggers {
            let mut entries = debug_frame(&section.bytes);
            entries.set_vendor(vendor);
            section.row(&entries, address, context)
        } else {
            let mut entries = eh_frame(&section.bytes);
            entries.set_vendor(vendor);
            section.row(&entries, address, context)
        }
    }
}

/// `.eh_frame`, with the index that the linker has made of it if there is one.
fn loaded_section(elf: &Elf) -> Option<Section> {
    let start = |name| elf.addresses(name).map_or(0, |addresses| addresses.start);
    let bytes = elf.read(".eh_frame")?;
    let bases = BaseAddresses::default()
        .set_eh_frame(start(".eh_frame"))
        .set_eh_frame_hdr(start(".eh_frame_hdr"))
        .set_text(start(".text"))
        .set_got(start(".got"));
    let index = elf.read(".eh_frame_hdr");
    match index.and_then(|index| listed_functions(&index, &bases, start(".eh_frame"))) {
        Some(functions) => Some(Section { is_for_debuggers: false, bytes, bases, functions }),
        None => Some(Section::new(false, bytes, bases)),
    }
}

fn listed_functions(index: &[u8], bases: &BaseAddresses, first: u64) -> Option<Vec<(u64, usize)>> {
    let header = EhFrameHdr::new(index, LittleEndian).parse(bases, ADDRESS_BYTES).ok()?;
    let table = header.table()?;
    let (mut entries, mut functions) = (table.iter(bases), Vec::new());
    while let Some((start, entry)) = entries.next().ok()? {
        let offset = usize::try_from(entry.direct().ok()?.checked_sub(first)?).ok()?;
        functions.push((start.direct().ok()?, offset));
    }
    functions.is_sorted_by_key(|(start, _)| *start).then_some(functions)
}

impl Section {
    fn new(is_for_debuggers: bool, bytes: Vec<u8>, bases: BaseAddresses) -> Self {
        let functions = if is_for_debuggers {
            functions_in(&debug_frame(&bytes), &bases)
        } else {
            functions_in(&eh_frame(&bytes), &bases)
        };
        Self { is_for_debuggers, bytes, bases, functions }
    }

    fn function_before(&self, address: u64) -> Option<(u64, usize)> {
        let after = self.functions.partition_point(|(start, _)| *start <= address);
        self.functions[..after].last().copied()
    }

    fn covers(&self, address: u64) -> bool {
        self.addresses_around(address).is_some()
    }

    fn addresses_around(&self, address: u64) -> Option<Range<u64>> {
        let entry = if self.is_for_debuggers {
            self.entry(&debug_frame(&self.bytes), address)
        } else {
            self.entry(&eh_frame(&self.bytes), address)
        };
        entry.map(|entry| entry.initial_address()..entry.end_address())
    }

    fn entry<'a, S: UnwindSection<Bytes<'a>>>(
        &self,
        entries: &S,
        address: u64,
    ) -> Option<FrameDescriptionEntry<Bytes<'a>>> {
        let (_, offset) = self.function_before(address)?;
        let entry = entries.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset).ok()?;
        entry.contains(address).then_some(entry)
    }

    fn row<'a, S: UnwindSection<Bytes<'a>>>(
        &'a self,
        entries: &S,
        address: u64,
        context: &'a mut UnwindContext<usize>,
    ) -> Option<UnwindRow<'a>> {
        let entry = self.entry(entries, address)?;
        Some(UnwindRow {
            row: entry.unwind_info_for_address(entries, &self.bases, context, address).ok()?,
            return_register: entry.cie().return_address_register(),
            is_signal_frame: entry.is_signal_trampoline(),
            section: &self.bytes,
        })
    }
}

fn eh_frame(bytes: &[u8]) -> EhFrame<Bytes<'_>> {
    let mut entries = EhFrame::new(bytes, LittleEndian);
    entries.set_address_size(ADDRESS_BYTES);
    entries
}

fn debug_frame(bytes: &[u8]) -> DebugFrame<Bytes<'_>> {
    let mut entries = DebugFrame::new(bytes, LittleEndian);
    entries.set_address_size(ADDRESS_BYTES);
    entries
}

/// Damage ends the list.
fn functions_in<'a, S: UnwindSection<Bytes<'a>>>(
    section: &S,
    bases: &BaseAddresses,
) -> Vec<(u64, usize)> {
    let (mut entries, mut functions) = (section.entries(bases), Vec::new());
    while let Ok(Some(entry)) = entries.next() {
        // A linker that drops a function leaves its entry behind, at address 0.
        if let CieOrFde::Fde(entry) = entry
            && let Ok(entry) = entry.parse(S::cie_from_offset)
            && entry.initial_address() != 0
            && entry.len() != 0
        {
            functions.push((entry.initial_address(), entry.offset()));
        }
    }
    functions.sort_unstable();
    functions
}
