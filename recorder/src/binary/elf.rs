//! An ELF file's headers, and its sections on demand.
//!
//! Sections are read and not mapped: a file that is truncated under a mapping kills its reader.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::{FileExt, MetadataExt};

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{CompressionHeader, FileHeader, ProgramHeader, SectionHeader};
use object::{CompressedData, CompressionFormat, Endianness, FileKind, ReadCache};

/// A section that claims more than this once decompressed is taken for damaged.
const MAX_SECTION_BYTES: u64 = 4 << 30;

/// The entry code of the C libraries is shorter than this.
const ENTRY_CODE_BYTES: u64 = 80;

pub(crate) struct Elf {
    file: File,
    stamp: Stamp,
    pub(crate) is_64: bool,
    pub(crate) build_id: Option<Vec<u8>>,
    entry: u64,
    code: Vec<Segment>,
    sections: Vec<Section>,
}

/// Size and time of the last write.
type Stamp = (u64, i64, i64);

struct Segment {
    offsets: Range<u64>,
    address: u64,
}

struct Section {
    name: Vec<u8>,
    addresses: Range<u64>,
    offsets: Range<u64>,
    compression: Option<(CompressionFormat, u64)>,
}

impl Elf {
    /// `None` unless the file is little-endian ELF with sound headers.
    pub(crate) fn parse(file: File) -> Option<Self> {
        let mut parsed = Self {
            stamp: stamp(&file)?,
            file,
            is_64: true,
            build_id: None,
            entry: 0,
            code: Vec::new(),
            sections: Vec::new(),
        };
        let data = ReadCache::new(Cursor { file: &parsed.file, at: 0, length: parsed.stamp.0 });
        parsed.is_64 = FileKind::parse(&data).ok()? == FileKind::Elf64;
        (parsed.build_id, parsed.entry, parsed.code, parsed.sections) = if parsed.is_64 {
            headers::<FileHeader64<Endianness>>(&data)?
        } else {
            headers::<FileHeader32<Endianness>>(&data)?
        };
        Some(parsed)
    }

    /// Whether nobody has written to the file since its headers were read.
    pub(crate) fn is_unchanged(&self) -> bool {
        stamp(&self.file) == Some(self.stamp)
    }

    /// The address that the file's tables use for the code at a file offset. Linkers differ in how
    /// far apart they put the two.
    pub(crate) fn address_at(&self, offset: u64) -> Option<u64> {
        let segment = self.code.iter().find(|segment| segment.offsets.contains(&offset))?;
        segment.address.checked_add(offset - segment.offsets.start)
    }

    /// Whether an address is in the few instructions at which the kernel starts a program.
    pub(crate) fn is_entry_code(&self, address: u64) -> bool {
        self.entry != 0 && span(self.entry, ENTRY_CODE_BYTES).contains(&address)
    }

    /// The lowest address of any code.
    pub(crate) fn code_start(&self) -> u64 {
        self.code.iter().map(|segment| segment.address).min().unwrap_or(0)
    }

    pub(crate) fn addresses(&self, name: &str) -> Option<Range<u64>> {
        self.find(name).map(|section| section.addresses.clone())
    }

    /// The end of the section with this number.
    pub(crate) fn section_end(&self, index: usize) -> Option<u64> {
        self.sections.get(index).map(|section| section.addresses.end)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// A section's decompressed content.
    pub(crate) fn read(&self, name: &str) -> Option<Vec<u8>> {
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
        self.read_range(0..self.stamp.0).map(|bytes| crc32fast::hash(&bytes))
    }

    fn find(&self, name: &str) -> Option<&Section> {
        let named = |section: &&Section| section.name == name.as_bytes();
        self.sections.iter().find(named).filter(|section| !section.offsets.is_empty())
    }

    fn read_range(&self, offsets: Range<u64>) -> Option<Vec<u8>> {
        if offsets.end > self.stamp.0 {
            return None;
        }
        let mut bytes = vec![0; usize::try_from(offsets.end - offsets.start).ok()?];
        self.file.read_exact_at(&mut bytes, offsets.start).ok()?;
        self.is_unchanged().then_some(bytes)
    }
}

fn stamp(file: &File) -> Option<Stamp> {
    file.metadata().ok().map(|found| (found.len(), found.mtime(), found.mtime_nsec()))
}

fn span(start: u64, length: u64) -> Range<u64> {
    start..start.saturating_add(length)
}

type Headers = (Option<Vec<u8>>, u64, Vec<Segment>, Vec<Section>);

fn headers<H: FileHeader<Endian = Endianness>>(data: &ReadCache<Cursor>) -> Option<Headers> {
    let header = H::parse(data).ok()?;
    let endian = header.endian().ok().filter(|endian| *endian == Endianness::Little)?;
    let (mut build_id, mut code) = (None, Vec::new());
    for segment in header.program_headers(endian, data).ok()? {
        if segment.p_type(endian) == elf::PT_LOAD && segment.p_flags(endian).contains(elf::PF_X) {
            let (offset, length) = segment.file_range(endian);
            let address = segment.p_vaddr(endian).into();
            code.push(Segment { offsets: span(offset, length), address });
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
        sections.push(Section {
            name: table.section_name(endian, section).unwrap_or_default().to_vec(),
            addresses: span(section.sh_addr(endian).into(), section.sh_size(endian).into()),
            offsets: span(offset, length),
            compression,
        });
    }
    Some((build_id, header.e_entry(endian).into(), code, sections))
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

/// Reads without a system call for each seek.
struct Cursor<'a> {
    file: &'a File,
    at: u64,
    length: u64,
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.at)?;
        self.at += count as u64;
        Ok(count)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.at = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::End(offset) => self.length.saturating_add_signed(offset),
            SeekFrom::Current(offset) => self.at.saturating_add_signed(offset),
        };
        Ok(self.at)
    }
}
