//! The container that every format shares: a header, then tagged and compressed sections.
//!
//! ```text
//! file     magic (8)  version (u32)  section ...  section "END "
//! section  tag (4)  stored length (u32)  decompressed length (u32)  CRC-32 (u32)  raw DEFLATE
//! ```
//!
//! Integers are little-endian. The checksum covers the section's first 12 bytes and its stored bytes.

use std::io::{self, BufWriter, IntoInnerError, Read, Write};

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::Serialize;

use crate::{Error, MAX_DECOMPRESSED_BYTES};

/// The first bytes of every bundle. The high bit and the line ending expose text-mode transfers.
pub const MAGIC: [u8; 8] = *b"\x89PFOLIO\n";

/// The four bytes that name a section.
pub(super) type Tag = [u8; 4];
const END: Tag = *b"END ";
const FILE_HEADER: usize = 12;
const SECTION_HEADER: usize = 16;
/// The last section: a header and DEFLATE's two bytes for nothing.
const END_SECTION: usize = SECTION_HEADER + 2;

/// DEFLATE gives at most this many bytes for each that it reads.
const MOST_INFLATION: usize = 1032;

/// How hard to compress.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// For files.
    Quick,
    /// For links, where every byte counts.
    Smallest,
}

pub(super) struct Writer<'a> {
    out: &'a mut dyn Write,
    level: Compression,
    decompressed: u64,
}

impl<'a> Writer<'a> {
    pub(super) fn begin(
        out: &'a mut dyn Write,
        version: u32,
        effort: Effort,
    ) -> Result<Self, Error> {
        out.write_all(&MAGIC)?;
        out.write_all(&version.to_le_bytes())?;
        let level = match effort {
            Effort::Quick => Compression::new(3),
            Effort::Smallest => Compression::best(),
        };
        Ok(Self { out, level, decompressed: 0 })
    }

    /// Compresses while it encodes, so that a large section is never in memory twice.
    pub(super) fn section(&mut self, tag: Tag, content: &impl Serialize) -> Result<(), Error> {
        let encoder = DeflateEncoder::new(Vec::new(), self.level);
        let buffered =
            postcard::to_io(content, Unflushed(BufWriter::with_capacity(1 << 16, encoder)))?;
        let encoder = buffered.0.into_inner().map_err(IntoInnerError::into_error)?;
        let (length, stored) = (encoder.total_in(), encoder.finish()?);
        self.decompressed += length;
        if self.decompressed > MAX_DECOMPRESSED_BYTES {
            return Err(Error::TooLarge(self.decompressed));
        }
        let header =
            [tag, (stored.len() as u32).to_le_bytes(), (length as u32).to_le_bytes()].concat();
        self.out.write_all(&header)?;
        self.out.write_all(&checksum(&header, &stored).to_le_bytes())?;
        Ok(self.out.write_all(&stored)?)
    }

    pub(super) fn end(mut self) -> Result<(), Error> {
        self.section(END, &())?;
        Ok(self.out.flush()?)
    }
}

/// Postcard flushes when it is done, which would add an empty block to the DEFLATE stream.
struct Unflushed<W>(W);

impl<W: Write> Write for Unflushed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    #[inline]
    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn checksum(header: &[u8], stored: &[u8]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(header);
    hasher.update(stored);
    hasher.finalize()
}

/// One section of a file, with a true checksum and not yet decompressed.
pub(super) struct Section<'a> {
    pub(super) tag: Tag,
    offset: usize,
    decompressed: u32,
    stored: &'a [u8],
}

impl Section<'_> {
    pub(super) fn damaged(&self, cause: impl ToString) -> Error {
        Error::Damaged { offset: self.offset, tag: printable(self.tag), cause: cause.to_string() }
    }

    pub(super) fn content(&self) -> Result<Vec<u8>, Error> {
        // Growing by doubling would ask for twice the length. The stated one is believed as far as it can be true.
        let length =
            (self.decompressed as usize).min(self.stored.len().saturating_mul(MOST_INFLATION));
        let mut content = Vec::new();
        content.try_reserve_exact(length + 1).map_err(|_| Error::OutOfMemory(length))?;
        let mut decoder = DeflateDecoder::new(self.stored).take(u64::from(self.decompressed) + 1);
        decoder.read_to_end(&mut content).map_err(|cause| self.damaged(cause))?;
        if content.len() != self.decompressed as usize {
            return Err(self.damaged("it does not decompress to its stated length"));
        }
        Ok(content)
    }
}

pub(super) fn printable(tag: Tag) -> String {
    tag.trim_ascii_end().escape_ascii().to_string()
}

/// Checks every header and checksum before anything is decompressed. Call [`version`] first.
pub(super) fn sections(file: &[u8]) -> Result<Vec<Section<'_>>, Error> {
    let mut offset = FILE_HEADER;
    let mut sections = Vec::new();
    loop {
        let section = section_at(file, offset)?;
        offset += SECTION_HEADER + section.stored.len();
        if section.tag == END {
            if offset != file.len() {
                return Err(section
                    .damaged(format!("{} bytes follow the bundle's end", file.len() - offset)));
            }
            break;
        }
        sections.push(section);
    }
    match sections.iter().map(|section| u64::from(section.decompressed)).sum() {
        total if total > MAX_DECOMPRESSED_BYTES => Err(Error::TooLarge(total)),
        _ => Ok(sections),
    }
}

/// The format version that the file's header states.
pub(super) fn version(file: &[u8]) -> Result<u32, Error> {
    let seen = file.len().min(MAGIC.len());
    if file.is_empty() || file[..seen] != MAGIC[..seen] {
        return Err(Error::Foreign);
    }
    match file[seen..].first_chunk().copied().map(u32::from_le_bytes) {
        None => Err(Error::Cut { length: file.len(), place: "inside its header".into() }),
        Some(0) => Err(Error::Damaged {
            offset: seen,
            tag: "header".into(),
            cause: "there is no format 0".into(),
        }),
        Some(version) => Ok(version),
    }
}

fn section_at(file: &[u8], offset: usize) -> Result<Section<'_>, Error> {
    let cut = |place: String| Error::Cut { length: file.len(), place };
    let (header, rest) = file[offset..]
        .split_first_chunk::<SECTION_HEADER>()
        .ok_or_else(|| cut("before its last section".into()))?;
    let words = header.as_chunks::<4>().0;
    let [length, decompressed, stated] = [1, 2, 3].map(|word| u32::from_le_bytes(words[word]));
    let tag = words[0];
    let Some(stored) = rest.get(..length as usize) else {
        let is_whole = file.last_chunk::<END_SECTION>().is_some_and(|end| end.starts_with(&END));
        let section = Section { tag, offset, decompressed, stored: rest };
        return Err(match is_whole {
            true => section.damaged("its stated length reaches past the bundle's end"),
            false => cut(format!("inside section {}", printable(tag))),
        });
    };
    let section = Section { tag, offset, decompressed, stored };
    if checksum(&header[..12], stored) != stated {
        return Err(section.damaged("its checksum does not match"));
    }
    Ok(section)
}
