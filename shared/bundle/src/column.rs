//! Packed integer columns, the same in memory as on disk, so that a row costs a few bytes.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Integers as LEB128 varints. With `DELTA`, each is the zigzagged difference from the one before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Column<const DELTA: bool> {
    #[serde(serialize_with = "write_whole", deserialize_with = "read_whole")]
    bytes: Vec<u8>,
    last: u64,
}

// Postcard stores a byte string as it does a list of bytes, but copies it in one piece.
fn write_whole<S: Serializer>(bytes: &[u8], out: S) -> Result<S::Ok, S::Error> {
    out.serialize_bytes(bytes)
}

fn read_whole<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<u8>, D::Error> {
    <&[u8]>::deserialize(input).map(<[u8]>::to_vec)
}

pub(crate) type Plain = Column<false>;
pub(crate) type Deltas = Column<true>;

impl<const DELTA: bool> Column<DELTA> {
    #[inline]
    pub(crate) fn push(&mut self, value: u64) {
        let mut rest = value;
        if DELTA {
            let delta = value.wrapping_sub(self.last) as i64;
            rest = ((delta << 1) ^ (delta >> 63)) as u64;
            self.last = value;
        }
        while rest >= 0x80 {
            self.bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.bytes.push(rest as u8);
    }

    /// Stores `None` as 0 and a value as itself plus one.
    #[inline]
    pub(crate) fn push_option(&mut self, value: Option<impl Into<u64>>) {
        self.push(value.map_or(0, |value| value.into().saturating_add(1)));
    }

    pub(crate) fn reader(&self) -> Reader<'_, DELTA> {
        Reader { bytes: self.bytes.iter(), last: 0 }
    }

    /// Whether the bytes are exactly `rows` values, none above `max`.
    pub(crate) fn holds(&self, rows: u64, max: u64) -> bool {
        let mut reader = self.reader();
        (0..rows).all(|_| reader.next().is_some_and(|value| value <= max))
            && reader.bytes.len() == 0
            && reader.last == self.last
    }
}

pub(crate) struct Reader<'a, const DELTA: bool> {
    bytes: std::slice::Iter<'a, u8>,
    last: u64,
}

impl<const DELTA: bool> Reader<'_, DELTA> {
    #[inline]
    pub(crate) fn next(&mut self) -> Option<u64> {
        let mut raw = 0;
        for shift in (0..64).step_by(7) {
            let byte = *self.bytes.next()?;
            raw |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                if !DELTA {
                    return Some(raw);
                }
                self.last = self.last.wrapping_add((raw >> 1) ^ (raw & 1).wrapping_neg());
                return Some(self.last);
            }
        }
        None
    }

    /// The next value stored by `push_option`, for a column of 32-bit values.
    #[inline]
    pub(crate) fn next_option(&mut self) -> Option<Option<u32>> {
        Some(self.next()?.checked_sub(1).map(|value| value as u32))
    }
}
