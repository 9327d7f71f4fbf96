//! The container: three streams of bytes, cut into pages that come in any order.
//!
//! ```text
//! file     "MMPD", version u32, pages
//! page     stream u8, length u32, bytes
//! stream   its own four letters, version u32, content
//! ```
//!
//! Numbers are little-endian.

use crate::error::{Fault, Place, Result};
use crate::input::Input;

pub(super) const MAGIC: &[u8] = b"MMPD";
/// The length of the header of the file, and of each stream.
pub(super) const HEADER_BYTES: usize = 8;
const STREAM_MAGICS: [&[u8]; 3] = [b"MMES", b"MMSD", b"MMSI"];
const UNFINISHED: &str = "the file is cut short; rustc completes it only as it exits";

/// The three streams, each with its header.
pub(super) struct Streams {
    /// The width of a string's id or address: 4 in version 8, and 8 in version 9.
    pub(super) id_bytes: usize,
    pub(super) events: Vec<u8>,
    pub(super) strings: Vec<u8>,
    pub(super) index: Vec<u8>,
}

impl Streams {
    pub(super) fn read(input: &mut Input<'_>) -> Result<Self> {
        let file = input.rest()?;
        let cut_short = || Fault::malformed(UNFINISHED).at(Place::Byte(file.len() as u64));
        let id_bytes = match number(file.get(MAGIC.len()..HEADER_BYTES).ok_or_else(cut_short)?) {
            8 => 4,
            9 => 8,
            version => {
                let what = format!("its version is {version}, and Perfolio reads 8 and 9");
                return Err(Fault::malformed(what).at(Place::Byte(MAGIC.len() as u64)));
            }
        };
        let mut streams: [Vec<u8>; 3] = Default::default();
        let mut rest = &file[HEADER_BYTES..];
        while !rest.is_empty() {
            let place = Place::Byte((file.len() - rest.len()) as u64);
            let ([tag, length @ ..], after) =
                rest.split_first_chunk::<5>().ok_or_else(cut_short)?;
            let stream = streams.get_mut(usize::from(*tag)).ok_or_else(|| {
                Fault::malformed(format!("a page is of the unknown kind {tag}")).at(place)
            })?;
            let (page, after) =
                after.split_at_checked(number(length) as usize).ok_or_else(cut_short)?;
            stream.extend_from_slice(page);
            rest = after;
        }
        for (stream, magic) in streams.iter().zip(STREAM_MAGICS) {
            if stream.len() < HEADER_BYTES {
                return Err(cut_short());
            }
            if !stream.starts_with(magic) {
                let name = String::from_utf8_lossy(magic);
                return Err(Fault::malformed(format!("the header of its stream {name} is wrong")));
            }
        }
        let [events, strings, index] = streams;
        Ok(Self { id_bytes, events, strings, index })
    }
}

/// A little-endian number of up to eight bytes.
pub(super) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |high, byte| high << 8 | u64::from(*byte))
}

/// The records of one length that follow a stream's header.
pub(super) fn records<'a>(
    stream: &'a [u8],
    length: usize,
    what: &str,
) -> Result<impl Iterator<Item = &'a [u8]> + use<'a>> {
    let records = stream[HEADER_BYTES..].chunks_exact(length);
    if !records.remainder().is_empty() {
        return Err(Fault::malformed(format!("its last {what} is cut short")));
    }
    Ok(records)
}
