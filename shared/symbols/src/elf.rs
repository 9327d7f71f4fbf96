//! An ELF file's headers, and its sections on demand.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use addr2line::gimli::{BaseAddresses, EhFrameHdr, LittleEndian, SectionId};
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{CompressionHeader, FileHeader, ProgramHeader, SectionHeader};
use object::{CompressedData, CompressionFormat, Endianness, FileKind, ReadCache, ReadRef};

use crate::contents::{Contents, FileContents, open_regular};
use crate::dynamic::{Dynamic, LoadedTable};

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

/// The processors that a binary is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// 64-bit x86.
    X86_64,
    /// 64-bit Arm.
    Aarch64,
    /// Any other.
    Other,
}

struct Headers {
    is_64: bool,
    build_id: Option<Vec<u8>>,
    entry: u64,
    /// The executable segments.
    code: Vec<Segment>,
    /// All that are loaded, the executable ones too.
    segments: Vec<Segment>,
    sections: Vec<Section>,
    machine: Machine,
    is_program: bool,
    /// `.rela.dyn` starts with this many relocations that name no symbol.
    relative_relocations: u64,
}

#[derive(Clone)]
struct Segment {
    offsets: Range<u64>,
    address: u64,
}

struct Section {
    name: Vec<u8>,
    addresses: Range<u64>,
    offsets: Range<u64>,
    compression: Option<(CompressionFormat, u64)>,
    is_code: bool,
}

impl Elf {
    /// Opens a regular file and reads its headers.
    pub fn open(path: &Path) -> Result<Self, ElfError> {
        Self::parse(FileContents::new(open_regular(path)?)?)
    }

    /// Reads the headers, and keeps `contents` for the sections.
    pub fn parse(contents: impl Contents + 'static) -> Result<Self, ElfError> {
        let data = ReadCache::new(Cursor { contents: &contents, at: 0 });
        let headers = match FileKind::parse(&data) {
            Ok(FileKind::Elf64) => headers::<FileHeader64<Endianness>>(&data),
            Ok(FileKind::Elf32) => headers::<FileHeader32<Endianness>>(&data),
            _ => None,
        };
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

impl Segment {
    fn addresses(&self) -> Range<u64> {
        span(self.address, self.offsets.end - self.offsets.start)
    }
}

/// Where in the file the bytes lie that are loaded from an address to the end of its segment.
fn offsets_from(segments: &[Segment], address: u64) -> Option<Range<u64>> {
    let segment = segments.iter().find(|segment| segment.addresses().contains(&address))?;
    Some(segment.offsets.start + (address - segment.address)..segment.offsets.end)
}

fn span(start: u64, length: u64) -> Range<u64> {
    start..start.saturating_add(length)
}

fn headers<H: FileHeader<Endian = Endianness>>(data: &ReadCache<Cursor>) -> Option<Headers> {
    let header = H::parse(data).ok()?;
    let endian = header.endian().ok().filter(|endian| *endian == Endianness::Little)?;
    let (mut build_id, mut code) = (None, Vec::new());
    let (mut segments, mut dynamic) = (Vec::new(), Dynamic::default());
    for segment in header.program_headers(endian, data).ok()? {
        if segment.p_type(endian) == elf::PT_LOAD {
            let (offset, length) = segment.file_range(endian);
            let address = segment.p_vaddr(endian).into();
            let loaded = Segment { offsets: span(offset, length), address };
            if segment.p_flags(endian).contains(elf::PF_X) {
                code.push(loaded.clone());
            }
            segments.push(loaded);
        }
        if let Ok(Some(entries)) = segment.dynamic(endian, data) {
            dynamic = Dynamic::new(entries);
        }
        build_id = build_id.or_else(|| noted_build_id(segment.notes(endian, data).ok()??, endian));
    }
    let table = header.sections(endian, data).unwrap_or_default();
    let mut sections = Vec::new();
    for section in table.iter() {
        build_id = build_id.or_else(|| noted_build_id(section.notes(endian, data).ok()??, endian));
        let (mut offset, mut length) = section.file_range(endian).unwrap_or((0, 0));
        let mut compression = None;
        if let Ok(Some((header, start, size))) = section.compression(endian, data) {
            let format = match header.ch_type(endian) {
                elf::ELFCOMPRESS_ZLIB => CompressionFormat::Zlib,
                elf::ELFCOMPRESS_ZSTD => CompressionFormat::Zstandard,
                _ => CompressionFormat::Unknown,
            };
            compression = Some((format, header.ch_size(endian).into()));
            (offset, length) = (start, size);
        }
        let mut name = table.section_name(endian, section).unwrap_or_default().to_vec();
        // The older way to compress a section: a `z` in its name, and `ZLIB` and its size first.
        if name.starts_with(b".zdebug_")
            && let Ok([b'Z', b'L', b'I', b'B', size @ ..]) = data.read_at::<[u8; 12]>(offset)
        {
            name.remove(1);
            compression = Some((CompressionFormat::Zlib, u64::from_be_bytes(*size)));
            (offset, length) = (offset.saturating_add(12), length.saturating_sub(12));
        }
        sections.push(Section {
            name,
            is_code: section.sh_flags(endian).contains(elf::SHF_EXECINSTR),
            addresses: span(section.sh_addr(endian).into(), section.sh_size(endian).into()),
            offsets: span(offset, length),
            compression,
        });
    }
    if sections.is_empty() {
        sections.extend(unwind_sections(header, endian, data).into_iter().flatten());
    }
    if !sections.iter().any(|section| section.name == b".dynsym") {
        sections.extend(dynamic_sections::<H>(&dynamic, &segments, data));
    }
    Some(Headers {
        is_64: header.is_type_64(),
        build_id,
        entry: header.e_entry(endian).into(),
        code,
        segments,
        sections,
        machine: match header.e_machine(endian) {
            elf::EM_X86_64 => Machine::X86_64,
            elf::EM_AARCH64 => Machine::Aarch64,
            _ => Machine::Other,
        },
        is_program: header.e_type(endian) == elf::ET_EXEC || dynamic.is_of_program(),
        relative_relocations: dynamic.get(elf::DT_RELACOUNT).unwrap_or(0),
    })
}

/// What the headers of the exported symbols' sections would say, in a file that has lost them.
fn dynamic_sections<H: FileHeader<Endian = Endianness>>(
    dynamic: &Dynamic,
    segments: &[Segment],
    data: &ReadCache<Cursor>,
) -> Vec<Section> {
    /// A hash table has a few bytes for each symbol, but may share its segment with all the code.
    const MAX_HASH_BYTES: u64 = 8 << 20;
    let read_from = |address| {
        let rest = offsets_from(segments, address)?;
        data.read_bytes_at(rest.start, MAX_HASH_BYTES.min(rest.end - rest.start) & !7).ok()
    };
    let section = |LoadedTable { name, address, size }| {
        Some(Section {
            name: name.into(),
            addresses: span(address, size),
            offsets: span(offsets_from(segments, address)?.start, size),
            compression: None,
            is_code: false,
        })
    };
    dynamic.symbol_tables::<H>(read_from).into_iter().flatten().filter_map(section).collect()
}

/// A program needs no section headers. A program header leads to the index of its unwind tables, and
/// the index to the tables, which end at the latest with their segment.
fn unwind_sections<H: FileHeader<Endian = Endianness>>(
    header: &H,
    endian: Endianness,
    data: &ReadCache<Cursor>,
) -> Option<[Section; 2]> {
    let segments = header.program_headers(endian, data).ok()?;
    let section_from = |name: &str, segment: &H::ProgramHeader, address: u64| {
        let (offset, length) = segment.file_range(endian);
        let skipped = address.checked_sub(segment.p_vaddr(endian).into())?;
        let length = length.checked_sub(skipped).filter(|length| *length > 0)?;
        let (addresses, offsets) =
            (span(address, length), span(offset.checked_add(skipped)?, length));
        Some(Section { name: name.into(), addresses, offsets, compression: None, is_code: false })
    };
    let index = segments.iter().find(|segment| segment.p_type(endian) == elf::PT_GNU_EH_FRAME)?;
    let index_at = index.p_vaddr(endian).into();
    let bases = BaseAddresses::default().set_eh_frame_hdr(index_at);
    let parsed = EhFrameHdr::new(index.data(endian, data).ok()?, LittleEndian).parse(&bases, 8);
    let tables_at = parsed.ok()?.eh_frame_ptr().direct().ok()?;
    let mut loaded = segments.iter().filter(|segment| segment.p_type(endian) == elf::PT_LOAD);
    let tables = loaded.find_map(|segment| section_from(".eh_frame", segment, tables_at))?;
    Some([section_from(".eh_frame_hdr", index, index_at)?, tables])
}

fn noted_build_id<H: FileHeader>(
    mut notes: object::read::elf::NoteIterator<H>,
    endian: H::Endian,
) -> Option<Vec<u8>> {
    while let Some(note) = notes.next().ok()? {
        if note.name() == elf::ELF_NOTE_GNU && note.n_type(endian) == elf::NT_GNU_BUILD_ID {
            return Some(note.desc().to_vec());
        }
    }
    None
}

/// What the `object` crate reads the headers through.
struct Cursor<'a> {
    contents: &'a dyn Contents,
    at: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.contents.size().saturating_sub(self.at).min(buffer.len() as u64) as usize;
        self.contents.read_at(&mut buffer[..count], self.at)?;
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.at = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(offset) => self.contents.size().saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.at.saturating_add_signed(offset),
        };
        Ok(self.at)
    }
}
