//! Files that people will try to open and that no reader reads.

use crate::error::Cause;

const PERF_DATA: [&[u8]; 3] = [b"PERFILE2", b"2ELIFREP", b"PERFFILE"];

/// The first bytes of each kind of file that may hold a profile, and how to get at that.
const PACKED: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "it is a zip archive or a workbook; unpack it, or save it as CSV"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; decompress it first"),
    (b"\xfd7zXZ\0", "it is compressed with xz; decompress it first"),
    (b"BZh9", "it is compressed with bzip2; decompress it first"),
    (b"\x1f\x8b\x08", "it is gzipped more than twice; decompress it first"),
    (b"\xff\xfe\0\0", "it is UTF-32; save it as UTF-8"),
];

/// The same for the kinds that hold none.
const OTHERS: [(&[u8], &str); 3] = [
    (b"\x7fELF", "it is a program; profile it with `perfolio record`"),
    (b"<?xml", "it is XML or SVG; open the profile that it was drawn from"),
    (b"<!doctype html", "it is a web page; if Perfolio made it, open it and export the bundle"),
];

/// Why a file that starts with these bytes is refused, if it is of one of these kinds.
pub(super) fn refusal(start: &[u8]) -> Option<Cause> {
    if PERF_DATA.iter().any(|magic| start.starts_with(magic)) {
        return Some(Cause::PerfData);
    }
    let advice = |kinds: &[(&[u8], &str)]| {
        let (_, advice) = kinds.iter().find(|(magic, _)| start.starts_with(magic))?;
        Some((*advice).to_owned())
    };
    advice(&PACKED).map(Cause::Packed).or_else(|| advice(&OTHERS).map(Cause::Unrecognised))
}
