//! Taking files apart and putting them together by `docs/bundle-format.md`, without the crate.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use perfolio_bundle::{Bundle, Error};

pub(crate) const HEADER: &[u8] = b"\x89PFOLIO\n\x01\0\0\0";

/// A section's tag and its decompressed content.
pub(crate) type Section = ([u8; 4], Vec<u8>);

/// The sections of a whole file, without the one that ends it.
pub(crate) fn split(file: &[u8]) -> Vec<Section> {
    let mut rest = file.strip_prefix(HEADER).expect("the header of format 1");
    let mut sections = Vec::new();
    while let Some((header, after)) = rest.split_first_chunk::<16>() {
        let words = header.as_chunks::<4>().0;
        let (stored, after) = after.split_at(u32::from_le_bytes(words[1]) as usize);
        let mut content = Vec::new();
        DeflateDecoder::new(stored).read_to_end(&mut content).expect("raw DEFLATE");
        assert_eq!(content.len(), u32::from_le_bytes(words[2]) as usize);
        sections.push((words[0], content));
        rest = after;
    }
    assert_eq!(sections.pop(), Some((*b"END ", Vec::new())));
    sections
}

pub(crate) fn deflate(content: &[u8]) -> Vec<u8> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content).expect("writing to memory");
    encoder.finish().expect("writing to memory")
}

/// One section with a true checksum, whatever else it says.
pub(crate) fn framed(tag: [u8; 4], stored: &[u8], decompressed: u32) -> Vec<u8> {
    let header = [tag, (stored.len() as u32).to_le_bytes(), decompressed.to_le_bytes()].concat();
    let checksum = crc32fast::hash(&[&header, stored].concat());
    [&header, &checksum.to_le_bytes()[..], stored].concat()
}

/// A whole file around framed sections.
pub(crate) fn file_of(sections: &[Vec<u8>]) -> Vec<u8> {
    [HEADER, &sections.concat(), &framed(*b"END ", &[3, 0], 0)].concat()
}

pub(crate) fn join(sections: &[Section]) -> Vec<u8> {
    let frame = |(tag, content): &Section| framed(*tag, &deflate(content), content.len() as u32);
    file_of(&sections.iter().map(frame).collect::<Vec<_>>())
}

pub(crate) fn varint(value: u64) -> Vec<u8> {
    postcard::to_stdvec(&value).expect("any integer encodes")
}

pub(crate) fn refusal(file: &[u8]) -> Error {
    Bundle::from_bytes(file).expect_err("the file is refused")
}
