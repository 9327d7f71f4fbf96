//! An ELF file's headers, and its sections on demand.

use std::io;
use std::ops::Range;
use std::path::Path;

use addr2line::gimli::SectionId;
use object::{CompressedData, Endianness, elf};

use crate::contents::{Contents, FileContents, open_regular};
use crate::headers::{Headers, Machine, Section, Segment, offsets_from, span};

/// A section that claims more than this once decompressed is taken for damaged.
const MAX_SECTION_BYTES: u64 = 4 << 30;

/// The entry code of the C libraries is shorter than this.
const ENTRY_CODE_BYTES: u64 = 80;

/// The debug information that tells of inline frames and lines. The rest describes variables, types
/// and macros, and is often the larger part.
pub(crate) const LINE_SECTIONS: [SectionId; 10] = [
    SectionId::DebugAbbrev,
    SectionId::DebugAddr,
    SectionId::DebugAranges,
    SectionId::DebugInfo,
    SectionId::DebugLine,
    SectionId::DebugLineStr,
    SectionId::DebugRanges,
    SectionId::DebugRngLists,
    SectionId::DebugStr,
    SectionId::DebugStrOffsets,
];

/// Where linkers put the stubs that jump to other binaries' functions.
pub(crate) const PLT_SECTIONS: [&str; 4] = [".plt", ".plt.sec", ".plt.got", ".iplt"];

/// Go's runtime finds its tables through a variable, which is in the first of these that exists.
pub(crate) const GO_MODULE_SECTIONS: [&str; 2] = [".go.module", ".noptrdata"];
/// The same for the tables themselves.
const GO_TABLE_SECTIONS: [&str; 3] = [".gopclntab", ".data.rel.ro.gopclntab", ".data.rel.ro"];

/// A program, a shared library or a file of debug information.
pub struct Elf {
    contents: Box<dyn Contents>,
    headers: Headers,
}

/// Why a file cannot be read as ELF.
#[derive(Debug, thiserror::Error)]
pub enum ElfError {
    /// It cannot be opened.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It is not little-endian ELF with sound headers.
    #[error("it is not an ELF file")]
    NotElf,
}

impl Elf {
    /// Opens a regular file and reads its headers.
    pub fn open(path: &Path) -> Result<Self, ElfError> {
        Self::parse(FileContents::new(open_regular(path)?)?)
    }

    /// Reads the headers, and keeps `contents` for the sections.
    pub fn parse(contents: impl Contents + 'static) -> Result<Self, ElfError> {
        let headers = Headers::read(&contents);
        Ok(Self { headers: headers.ok_or(ElfError::NotElf)?, contents: Box::new(contents) })
    }

    /// Whether its addresses have 64 bits.
    pub fn is_64(&self) -> bool {
        self.headers.is_64
    }

    /// The hash by which the linker told this build from every other.
    pub fn build_id(&self) -> Option<&[u8]> {
        self.headers.build_id.as_deref()
    }

    /// Whether its sections can still be read.
    pub fn is_available(&self) -> bool {
        self.contents.is_available()
    }

    /// The same file, whose sections are from here on read from `contents`.
    pub fn with_contents(self, contents: impl Contents + 'static) -> Self {
        Self { contents: Box::new(contents), headers: self.headers }
    }

    /// Where in the file the sections lie that profiling needs, in groups that are of use only as a
    /// whole. Those for unwinding come first, then those for names, and last those for lines.
    pub fn tables(&self) -> Vec<Vec<Range<u64>>> {
        let offsets = |names: &[&str]| -> Vec<Range<u64>> {
            let sections = names.iter().filter_map(|name| self.find(name));
            sections.map(|section| section.offsets.clone()).collect()
        };
        let mut stubs = offsets(&[&PLT_SECTIONS[..], &[".rela.plt", ".rela.iplt"]].concat());
        stubs.extend(self.symbol_relocations());
        let mut groups = vec![
            offsets(&[".eh_frame", ".eh_frame_hdr", ".debug_frame"]),
            offsets(&[".gnu_debuglink", ".gnu_debugaltlink", ".gnu_debugdata"]),
            offsets(&[".symtab", ".strtab"]),
            offsets(&[".dynsym", ".dynstr"]),
            stubs,
        ];
        if self.has_go_code() {
            let first = |names: &[&'static str]| names.iter().copied().find(|name| self.has(name));
            let names = [first(&GO_MODULE_SECTIONS), first(&GO_TABLE_SECTIONS), Some(".rela.dyn")];
            groups.push(offsets(&names.map(Option::unwrap_or_default)));
            // Before Go 1.26, the lists of inlined calls are among the other constants.
            if !self.has(".go.module") {
                groups.push(offsets(&[".rodata", ".data.rel.ro"]));
            }
        }
        groups.push(offsets(&LINE_SECTIONS.map(SectionId::name)));
        groups
    }

    /// Like [`Elf::tables`] for a listing of instructions: the machine code, and then what names the
    /// functions that it calls through pointers.
    pub fn code_and_slots(&self) -> [Vec<Range<u64>>; 2] {
        let code = self.headers.code.iter().map(|segment| segment.offsets.clone());
        let slots =
            [".got", ".got.plt", ".rela.dyn"].into_iter().filter_map(|name| self.find(name));
        [code.collect(), slots.map(|section| section.offsets.clone()).collect()]
    }

    /// Whether it is a program. Unlike a library, that stays loaded for as long as it runs.
    pub fn is_program(&self) -> bool {
        self.headers.is_program
    }

    /// The processors that it is for.
    pub fn machine(&self) -> Machine {
        self.headers.machine
    }

    pub(crate) fn has_go_code(&self) -> bool {
        self.has(".go.buildinfo") || self.has(".gopclntab")
    }

    /// Where the code is loaded, sorted: section by section, or else segment by segment.
    pub(crate) fn code_ranges(&self) -> Vec<Range<u64>> {
        let sections = self.headers.sections.iter().filter(|section| section.is_code);
        let mut ranges: Vec<_> = sections.map(|section| section.addresses.clone()).collect();
        if ranges.is_empty() {
            ranges.extend(self.headers.code.iter().map(Segment::addresses));
        }
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges
    }

    /// Where in the file the byte lies that is loaded this far past the file's first.
    pub fn offset_loaded_at(&self, distance: u64) -> Option<u64> {
        let first = self.headers.segments.first()?;
        let address = first.address.checked_sub(first.offsets.start)?.checked_add(distance)?;
        // Whole pages are mapped, so the byte may lie just before its segment.
        let segment = self.headers.code.iter().find(|segment| address < segment.addresses().end)?;
        address.checked_add(segment.offsets.start)?.checked_sub(segment.address)
    }

    /// The bytes that are loaded at an address.
    pub fn read_loaded(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let rest = offsets_from(&self.headers.segments, address)?;
        self.read_range(Some(span(rest.start, length)).filter(|wanted| wanted.end <= rest.end)?)
    }

    /// The bytes that are loaded from an address to the end of its section.
    pub(crate) fn read_to_section_end(&self, address: u64) -> Option<Vec<u8>> {
        let mut loaded = self
            .headers
            .sections
            .iter()
            .filter(|section| section.addresses.start != 0 && !section.offsets.is_empty());
        let section = loaded.find(|section| section.addresses.contains(&address))?;
        self.read_loaded(address, section.addresses.end - address)
    }

    /// The end of `.rela.dyn`. What comes before names no symbol, and is megabytes in a large binary.
    pub(crate) fn read_symbol_relocations(&self) -> Option<Vec<u8>> {
        self.read_range(self.symbol_relocations()?)
    }

    fn symbol_relocations(&self) -> Option<Range<u64>> {
        let all = &self.find(".rela.dyn")?.offsets;
        let entry_bytes = size_of::<elf::Rela64<Endianness>>() as u64;
        let skipped = self.headers.relative_relocations.saturating_mul(entry_bytes);
        Some(all.start.saturating_add(skipped).min(all.end)..all.end)
    }

    /// The address that the file's tables use for the code at a file offset. Linkers differ in how
    /// far apart they put the two.
    pub fn address_at(&self, offset: u64) -> Option<u64> {
        let segment = self.headers.code.iter().find(|segment| segment.offsets.contains(&offset))?;
        segment.address.checked_add(offset - segment.offsets.start)
    }

    /// Whether an address is in the few instructions at which the kernel starts a program.
    pub fn is_entry_code(&self, address: u64) -> bool {
        let entry = self.headers.entry;
        entry != 0 && span(entry, ENTRY_CODE_BYTES).contains(&address)
    }

    /// The machine code at some addresses, or as much of it as lies in the segment of the first.
    pub fn read_code(&self, addresses: Range<u64>) -> Option<Vec<u8>> {
        self.headers.code.iter().find_map(|segment| {
            let skipped = addresses.start.checked_sub(segment.address)?;
            let start = segment.offsets.start.checked_add(skipped)?;
            let wanted = span(start, addresses.end.saturating_sub(addresses.start));
            let offsets = start..wanted.end.min(segment.offsets.end);
            if offsets.is_empty() { None } else { self.read_range(offsets) }
        })
    }

    /// Where a section is loaded.
    pub fn addresses(&self, name: &str) -> Option<Range<u64>> {
        self.find(name).map(|section| section.addresses.clone())
    }

    /// Whether it has a section of this name that is not empty.
    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// A section's decompressed content.
    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let section = self.find(name)?;
        let bytes = self.read_range(section.offsets.clone())?;
        let Some((format, uncompressed_size)) = section.compression else { return Some(bytes) };
        if uncompressed_size > MAX_SECTION_BYTES {
            return None;
        }
        Some(CompressedData { format, data: &bytes, uncompressed_size }.decompress().ok()?.into())
    }

    /// The checksum by which `.gnu_debuglink` names a file.
    pub(crate) fn checksum(&self) -> Option<u32> {
        self.read_range(0..self.contents.size()).map(|bytes| crc32fast::hash(&bytes))
    }

    fn find(&self, name: &str) -> Option<&Section> {
        let named = |section: &&Section| section.name == name.as_bytes();
        self.headers.sections.iter().find(named).filter(|section| !section.offsets.is_empty())
    }

    /// Some of the file's bytes, as they are stored.
    pub fn read_range(&self, offsets: Range<u64>) -> Option<Vec<u8>> {
        if offsets.end > self.contents.size() {
            return None;
        }
        let mut bytes = vec![0; usize::try_from(offsets.end - offsets.start).ok()?];
        self.contents.read_at(&mut bytes, offsets.start).ok()?;
        Some(bytes)
    }
}
