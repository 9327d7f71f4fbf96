//! The table of strings.
//!
//! A string is UTF-8 text mixed with references to other strings, and ends with the byte `FF`. A
//! reference is the byte `FE` and an id. A large id is an address in the stream of strings. A small
//! one is looked up in the index, which lets rustc name a query's call after it has logged it.

use hashbrown::HashMap;
use perfolio_bundle::MAX_NAME_BYTES;

use super::streams::{Streams, number, records};
use crate::error::{Fault, Result};

const REFERENCE: u8 = 0xFE;
const END: u8 = 0xFF;
/// The largest id that is looked up in the index.
const METADATA_ID: u64 = 100_000_001;
/// The id of the string at address 0.
const FIRST_ADDRESS_ID: u64 = METADATA_ID + 2;
/// What measureme's own tools call a string that rustc never named.
const UNKNOWN: &[u8] = b"<unknown>\xFF";
/// rustc nests references about as deep as its modules. Any deeper than this go in a circle.
const DEEPEST: usize = 1000;
/// The arguments of a query can be types of any size. They are cut here.
const LONGEST_EVENT: usize = 4096;

pub(super) struct Strings<'a> {
    bytes: &'a [u8],
    id_bytes: usize,
    addresses: HashMap<u64, u64>,
}

impl<'a> Strings<'a> {
    pub(super) fn new(streams: &'a Streams) -> Result<Self> {
        let id_bytes = streams.id_bytes;
        let addresses = records(&streams.index, 2 * id_bytes, "entry of the index")?
            .map(|entry| (number(&entry[..id_bytes]), number(&entry[id_bytes..])))
            .collect();
        Ok(Self { bytes: &streams.strings, id_bytes, addresses })
    }

    /// The text that describes the process.
    pub(super) fn metadata(&self) -> Result<String> {
        self.expand(METADATA_ID, MAX_NAME_BYTES)
    }

    /// An event's kind, or its label and arguments.
    pub(super) fn get(&self, id: u64) -> Result<String> {
        self.expand(id, LONGEST_EVENT)
    }

    /// Where a string is stored, or `None` if it was never named. Many ids may share one place.
    pub(super) fn address(&self, id: u64) -> Option<u64> {
        if id <= METADATA_ID {
            self.addresses.get(&id).copied()
        } else {
            id.checked_sub(FIRST_ADDRESS_ID)
        }
    }

    /// Follows the references. Each costs a byte of `room` too, so that the work is bounded.
    fn expand(&self, id: u64, mut room: usize) -> Result<String> {
        let damaged = |what: &str| Fault::malformed(format!("its string {id} {what}"));
        let outside = || damaged("runs past the end of the table of strings");
        let mut text = Vec::new();
        // What is left of each string that has been entered, the innermost last.
        let mut open = vec![self.stored(id).ok_or_else(outside)?];
        while let Some(rest) = open.pop() {
            if room == 0 {
                text.extend_from_slice("…".as_bytes());
                break;
            }
            match rest.split_first().ok_or_else(outside)? {
                (&END, _) => {}
                (&REFERENCE, _) if open.len() >= DEEPEST => return Err(damaged("contains itself")),
                (&REFERENCE, after) => {
                    let (inner, after) =
                        after.split_at_checked(self.id_bytes).ok_or_else(outside)?;
                    open.push(after);
                    open.push(self.stored(number(inner)).ok_or_else(outside)?);
                    room -= 1;
                }
                _ => {
                    let fitting = &rest[..rest.len().min(room)];
                    let length = memchr::memchr2(REFERENCE, END, fitting).unwrap_or(fitting.len());
                    text.extend_from_slice(&rest[..length]);
                    open.push(&rest[length..]);
                    room -= length;
                }
            }
        }
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// The bytes from a string's start on, or `None` if it lies outside the table.
    fn stored(&self, id: u64) -> Option<&'a [u8]> {
        match self.address(id) {
            Some(address) => self.bytes.get(usize::try_from(address).ok()?..),
            None => Some(UNKNOWN),
        }
    }
}
