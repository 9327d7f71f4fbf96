//! As much of the protocol buffer encoding as `profile.proto` uses.

use crate::error::{Fault, Place, Result};

/// Bytes, and where in the file they start.
#[derive(Clone, Copy, Default)]
pub(super) struct Message<'a> {
    pub(super) bytes: &'a [u8],
    offset: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Number(u64),
    Bytes(Message<'a>),
}

impl<'a> Message<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, offset: 0 }
    }

    pub(super) fn fault(&self, what: impl Into<String>) -> Fault {
        Fault::malformed(what).at(Place::Byte(self.offset as u64))
    }

    fn take(&mut self, length: u64) -> Result<Self> {
        let split =
            usize::try_from(length).ok().and_then(|length| self.bytes.split_at_checked(length));
        let (taken, rest) = split.ok_or_else(|| self.fault("a field is cut short"))?;
        let taken = Self { bytes: taken, offset: self.offset };
        *self = Self { bytes: rest, offset: self.offset + taken.bytes.len() };
        Ok(taken)
    }

    fn varint(&mut self) -> Result<u64> {
        let last = self.bytes.iter().take(10).position(|byte| byte & 0x80 == 0);
        let last = last.ok_or_else(|| self.fault("a number is cut short or too long"))?;
        let groups = self.take(last as u64 + 1)?.bytes;
        Ok(groups.iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
    }

    /// The next field's number and value.
    pub(super) fn field(&mut self) -> Result<Option<(u64, Value<'a>)>> {
        if self.bytes.is_empty() {
            return Ok(None);
        }
        let key = self.varint()?;
        let value = match key & 7 {
            0 => Value::Number(self.varint()?),
            1 => Value::Bytes(self.take(8)?),
            2 => {
                let length = self.varint()?;
                Value::Bytes(self.take(length)?)
            }
            5 => Value::Bytes(self.take(4)?),
            other => return Err(self.fault(format!("a field has the unknown wire type {other}"))),
        };
        Ok(Some((key >> 3, value)))
    }

    /// The numbers in fields 1 to `N`; 0 where one is absent.
    pub(super) fn numbers<const N: usize>(mut self) -> Result<[u64; N]> {
        let mut numbers = [0; N];
        while let Some((field, value)) = self.field()? {
            if let (true, Value::Number(number)) = ((1..=N as u64).contains(&field), value) {
                numbers[field as usize - 1] = number;
            }
        }
        Ok(numbers)
    }
}

impl Value<'_> {
    /// Appends one item of a repeated field, or a packed run of them.
    pub(super) fn append_to(self, numbers: &mut Vec<u64>) -> Result<()> {
        match self {
            Self::Number(number) => numbers.push(number),
            Self::Bytes(mut packed) => {
                while !packed.bytes.is_empty() {
                    numbers.push(packed.varint()?);
                }
            }
        }
        Ok(())
    }
}
