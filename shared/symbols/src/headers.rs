//! Where an ELF file has its segments and sections.
//!
//! A *segment* is what the loader maps, and a *section* is a named part of the file for other tools.
//! In a file that has lost its section headers, those that profiling needs are worked out again.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use addr2line::gimli::{BaseAddresses, EhFrameHdr, LittleEndian};
use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{CompressionHeader, FileHeader, ProgramHeader, SectionHeader};
use object::{CompressionFormat, Endianness, FileKind, ReadCache, ReadRef};

use crate::contents::Contents;
use crate::dynamic::{Dynamic, LoadedTable};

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

pub(crate) struct Headers {
    pub(crate) is_64: bool,
    pub(crate) build_id: Option<Vec<u8>>,
    pub(crate) entry: u64,
    /// The executable segments.
    pub(crate) code: Vec<Segment>,
    /// All that are loaded, the executable ones too.
    pub(crate) segments: Vec<Segment>,
    pub(crate) sections: Vec<Section>,
    pub(crate) machine: Machine,
    pub(crate) is_program: bool,
    /// `.rela.dyn` starts with this many relocations that name no symbol.
    pub(crate) relative_relocations: u64,
}

#[derive(Clone)]
pub(crate) struct Segment {
    pub(crate) offsets: Range<u64>,
    pub(crate) address: u64,
}

pub(crate) struct Section {
    pub(crate) name: Vec<u8>,
    pub(crate) addresses: Range<u64>,
    pub(crate) offsets: Range<u64>,
    pub(crate) compression: Option<(CompressionFormat, u64)>,
    pub(crate) is_code: bool,
}

impl Headers {
    /// `None` unless the bytes are little-endian ELF with sound headers.
    pub(crate) fn read(contents: &dyn Contents) -> Option<Self> {
        let data = ReadCache::new(Cursor { contents, at: 0 });
        match FileKind::parse(&data) {
            Ok(FileKind::Elf64) => headers::<FileHeader64<Endianness>>(&data),
            Ok(FileKind::Elf32) => headers::<FileHeader32<Endianness>>(&data),
            _ => None,
        }
    }
}

impl Segment {
    pub(crate) fn addresses(&self) -> Range<u64> {
        span(self.address, self.offsets.end - self.offsets.start)
    }
}

/// Where in the file the bytes lie that are loaded from an address to the end of its segment.
pub(crate) fn offsets_from(segments: &[Segment], address: u64) -> Option<Range<u64>> {
    let segment = segments.iter().find(|segment| segment.addresses().contains(&address))?;
    Some(segment.offsets.start + (address - segment.address)..segment.offsets.end)
}

pub(crate) fn span(start: u64, length: u64) -> Range<u64> {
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
