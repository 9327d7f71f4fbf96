//! Taking one compilation unit out of a file's debug information.
//!
//! To look an address up, `addr2line` first parses the header of every unit. The C library has over
//! two thousand, and samples fall in a few dozen. So where `.debug_aranges` says which unit holds
//! an address, `addr2line` is shown that unit alone.

use std::ops::Range;

use addr2line::gimli::{
    self, DebugInfoOffset, DwarfSections, EndianSlice, LittleEndian, Section, UnitType,
};
use hashbrown::HashSet;

pub(crate) type Reader<'a> = EndianSlice<'a, LittleEndian>;

/// Which unit holds the code at each address.
pub(crate) struct UnitIndex {
    /// Sorted by start.
    ranges: Vec<(Range<u64>, DebugInfoOffset)>,
}

impl UnitIndex {
    /// `None` unless every compilation unit is listed. Clang, for one, lists none by default.
    pub(crate) fn read(sections: &DwarfSections<Reader>) -> Option<Self> {
        let dwarf = sections.borrow(|section| *section);
        let (mut ranges, mut listed) = (Vec::new(), HashSet::new());
        let mut headers = dwarf.debug_aranges.headers();
        while let Some(header) = headers.next().ok()? {
            listed.insert(header.debug_info_offset());
            let mut entries = header.entries();
            while let Some(entry) = entries.next().ok()? {
                // Linkers move the code that they have dropped to address 0.
                if entry.address() != 0 && entry.length() != 0 {
                    ranges.push((entry.address()..entry.range().end, header.debug_info_offset()));
                }
            }
        }
        let mut units = dwarf.units();
        while let Some(unit) = units.next().ok()? {
            let has_code = !matches!(unit.type_(), UnitType::Type { .. } | UnitType::Partial);
            if has_code && !listed.contains(&unit.debug_info_offset()?) {
                return None;
            }
        }
        ranges.sort_by_key(|(range, _)| range.start);
        // Each unit that uses an inline function may list the one copy that the linker kept. The
        // first is the one that made it.
        ranges.dedup_by(|(next, _), (kept, _)| next.end <= kept.end);
        Some(Self { ranges })
    }

    pub(crate) fn unit_at(&self, address: u64) -> Option<DebugInfoOffset> {
        let after = self.ranges.partition_point(|(range, _)| range.start <= address);
        let (range, unit) = self.ranges[..after].last()?;
        range.contains(&address).then_some(*unit)
    }
}

/// The debug information with no other unit than this one. `None` if it takes the names of functions
/// from other units, as it does after link-time optimisation or `dwz`.
pub(crate) fn only_unit<'a>(
    sections: &DwarfSections<Reader<'a>>,
    offset: DebugInfoOffset,
) -> Option<gimli::Dwarf<Reader<'a>>> {
    let mut dwarf = sections.borrow(|section| *section);
    let header = dwarf.debug_info.header_from_offset(offset).ok()?;
    if refers_to_other_units(dwarf.debug_abbrev, header.debug_abbrev_offset()).unwrap_or(true) {
        return None;
    }
    let bytes = dwarf.debug_info.reader().slice().get(offset.0..)?;
    dwarf.debug_info =
        Reader::new(bytes.get(..header.length_including_self())?, LittleEndian).into();
    // Its offsets are those of the whole section.
    dwarf.debug_aranges = Reader::new(&[], LittleEndian).into();
    Some(dwarf)
}

/// Reads a unit's abbreviations, which list the name and the form of each attribute that it uses.
/// `gimli` parses them too, but cannot list them.
fn refers_to_other_units(
    section: gimli::DebugAbbrev<Reader>,
    offset: gimli::DebugAbbrevOffset,
) -> gimli::Result<bool> {
    use gimli::Reader as _;
    let mut input = *section.reader();
    input.skip(offset.0)?;
    // Each has a code, a tag, whether it has children, and then its attributes.
    while input.read_uleb128()? != 0 {
        input.read_uleb128()?;
        input.read_u8()?;
        loop {
            let name = gimli::DwAt(input.read_uleb128_u16()?);
            let form = gimli::DwForm(input.read_uleb128_u16()?);
            let gives_name =
                matches!(name, gimli::DW_AT_abstract_origin | gimli::DW_AT_specification);
            match form {
                gimli::DW_FORM_null => break,
                gimli::DW_FORM_implicit_const => drop(input.read_sleb128()?),
                gimli::DW_FORM_ref1
                | gimli::DW_FORM_ref2
                | gimli::DW_FORM_ref4
                | gimli::DW_FORM_ref8
                | gimli::DW_FORM_ref_udata => {}
                _ if gives_name => return Ok(true),
                _ => {}
            }
        }
    }
    Ok(false)
}
