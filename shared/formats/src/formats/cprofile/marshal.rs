//! The part of Python's `marshal` format that a file of statistics uses.
//!
//! Each value starts with a byte for its type. If that has its top bit set, the value is also
//! remembered, and a later reference may stand for it.

use std::borrow::Cow;

use crate::error::{Fault, Place, Result};

const IS_REMEMBERED: u8 = 0x80;
pub(super) const DICTIONARY: u8 = b'{';
pub(super) const DICTIONARY_END: u8 = b'0';
pub(super) const SMALL_TUPLE: u8 = b')';
pub(super) const TUPLE: u8 = b'(';

/// The type that a value's first byte gives.
pub(super) fn type_of(byte: u8) -> u8 {
    byte & !IS_REMEMBERED
}

/// A container holds the positions of its items in the list that [`parse`] returns.
pub(super) enum Value<'a> {
    Integer(i128),
    Float(f64),
    Text(Cow<'a, str>),
    Tuple(Vec<usize>),
    /// Keys and values in turn.
    Dictionary(Vec<usize>),
    /// `None`, `True` or `False`.
    Constant,
}

/// The file's values, the outermost first, and how many bytes follow them.
pub(super) fn parse(bytes: &[u8]) -> Result<(Vec<Value<'_>>, usize)> {
    let mut parser = Parser { rest: bytes, ..Parser::default() };
    loop {
        let place = Place::Byte((bytes.len() - parser.rest.len()) as u64);
        parser.step().map_err(|fault| fault.at(place))?;
        if parser.open.is_empty() {
            return Ok((parser.values, parser.rest.len()));
        }
    }
}

#[derive(Default)]
struct Parser<'a> {
    rest: &'a [u8],
    values: Vec<Value<'a>>,
    remembered: Vec<usize>,
    /// Python 2 has references to strings alone.
    interned: Vec<usize>,
    /// The containers that are not yet whole, outermost first.
    open: Vec<OpenContainer>,
}

struct OpenContainer {
    position: usize,
    /// `None` for a dictionary, which has a mark at its end.
    items_to_come: Option<usize>,
}

impl<'a> Parser<'a> {
    /// Reads a plain value, or the start or end of a container.
    fn step(&mut self) -> Result<()> {
        let [first] = self.array()?;
        let (mut position, mut opened) = (self.values.len(), None);
        match type_of(first) {
            DICTIONARY_END if self.open.last().is_some_and(|open| open.items_to_come.is_none()) => {
                self.open.pop();
                self.close_whole_tuples();
                return Ok(());
            }
            kind @ (b'r' | b'R') => {
                let index = self.length()?;
                let known = if kind == b'r' { &self.remembered } else { &self.interned };
                position = *known
                    .get(index)
                    .ok_or_else(|| Fault::malformed("it refers to a value that has not come"))?;
            }
            DICTIONARY => {
                opened = Some(OpenContainer { position, items_to_come: None });
                self.values.push(Value::Dictionary(Vec::new()));
            }
            kind @ (SMALL_TUPLE | TUPLE | b'[') => {
                let length = if kind == SMALL_TUPLE { self.short_length() } else { self.length() }?;
                opened = Some(OpenContainer { position, items_to_come: Some(length) });
                self.values.push(Value::Tuple(Vec::new()));
            }
            kind => {
                let value = self.plain_value(kind)?;
                self.values.push(value);
                self.interned.extend((kind == b't').then_some(position));
            }
        }
        self.remembered.extend((first & IS_REMEMBERED != 0).then_some(position));
        if let Some(container) = self.open.last_mut()
            && let Value::Tuple(items) | Value::Dictionary(items) =
                &mut self.values[container.position]
        {
            items.push(position);
            container.items_to_come = container.items_to_come.map(|count| count - 1);
        }
        self.open.extend(opened);
        self.close_whole_tuples();
        Ok(())
    }

    fn close_whole_tuples(&mut self) {
        while self.open.pop_if(|open| open.items_to_come == Some(0)).is_some() {}
    }

    fn plain_value(&mut self, kind: u8) -> Result<Value<'a>> {
        Ok(match kind {
            b'N' | b'T' | b'F' => Value::Constant,
            b'i' => Value::Integer(i32::from_le_bytes(self.array()?).into()),
            b'I' => Value::Integer(i64::from_le_bytes(self.array()?).into()),
            b'l' => Value::Integer(self.long_integer()?),
            b'g' => Value::Float(f64::from_le_bytes(self.array()?)),
            b'f' => {
                let text = self.short_length().and_then(|length| self.text(length))?;
                Value::Float(text.parse().map_err(|_| Fault::malformed("a number is not valid"))?)
            }
            b'z' | b'Z' => Value::Text(self.short_length().and_then(|length| self.text(length))?),
            b'a' | b'A' | b'u' | b't' | b's' => {
                Value::Text(self.length().and_then(|length| self.text(length))?)
            }
            _ => {
                return Err(Fault::malformed(format!(
                    "statistics hold no value of type {kind:#04x}"
                )));
            }
        })
    }

    /// Digits of 15 bits, the lowest first. Their count has the number's sign.
    fn long_integer(&mut self) -> Result<i128> {
        let count = i32::from_le_bytes(self.array()?);
        if count.unsigned_abs() > 5 {
            return Err(Fault::malformed("a number is past 64 bits"));
        }
        let mut magnitude = 0;
        for digit in 0..count.abs() {
            magnitude += i128::from(u16::from_le_bytes(self.array()?)) << (15 * digit);
        }
        Ok(magnitude * i128::from(count.signum()))
    }

    fn length(&mut self) -> Result<usize> {
        Ok(u32::from_le_bytes(self.array()?) as usize)
    }

    fn short_length(&mut self) -> Result<usize> {
        Ok(u8::from_le_bytes(self.array()?).into())
    }

    fn text(&mut self, length: usize) -> Result<Cow<'a, str>> {
        Ok(String::from_utf8_lossy(self.rest.split_off(..length).ok_or_else(cut_short)?))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(cut_short)?;
        self.rest = rest;
        Ok(*taken)
    }
}

fn cut_short() -> Fault {
    Fault::malformed("the file is cut short")
}
