//! Packed integer columns, so that a row costs a few bytes.
//!
//! Format 1 stores these bytes as they are, which is why a large bundle opens quickly. Another
//! packing needs a type of its own.

/// Integers as varints: seven bits a byte, lowest first, with the high bit set on all but the last.
///
/// With `DELTA`, each is the difference from the one before, zigzagged: 0, -1, 1, -2 become 0, 1,
/// 2, 3, so that a small step in either direction takes one byte.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Column<const DELTA: bool> {
    pub(crate) bytes: Vec<u8>,
    /// With `DELTA`, the last value, from which the next difference is taken. Otherwise 0.
    pub(crate) last: u64,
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
