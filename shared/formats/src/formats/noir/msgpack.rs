//! A view into MessagePack that skips what it is not asked for, and never recurses.
//!
//! `rmp` panics when it skips an extension value, and `rmpv` builds a node for every value.

use crate::error::{Fault, Result};

/// The bytes from one value's start to the end of the document.
#[derive(Clone, Copy)]
pub(super) struct Value<'a>(pub(super) &'a [u8]);

pub(super) enum Token<'a> {
    Number(u64),
    Text(&'a str),
    List(u64),
    Map(u64),
    Other,
}

fn damaged() -> Fault {
    Fault::malformed("the MessagePack is cut short or damaged")
}

impl<'a> Value<'a> {
    fn take(&mut self, length: u64) -> Result<&'a [u8]> {
        usize::try_from(length)
            .ok()
            .and_then(|length| self.0.split_off(..length))
            .ok_or_else(damaged)
    }

    fn number(&mut self, width: u64) -> Result<u64> {
        Ok(self.take(width)?.iter().fold(0, |number, byte| number << 8 | u64::from(*byte)))
    }

    fn text(&mut self, length: u64) -> Result<Token<'a>> {
        str::from_utf8(self.take(length)?).map(Token::Text).map_err(|_| damaged())
    }

    /// Consumes a scalar, or the head of a list or map.
    fn advance(&mut self) -> Result<Token<'a>> {
        let marker = self.number(1)?;
        let skipped = match marker {
            0x00..=0x7f => return Ok(Token::Number(marker)),
            0x80..=0x8f => return Ok(Token::Map(marker - 0x80)),
            0x90..=0x9f => return Ok(Token::List(marker - 0x90)),
            0xa0..=0xbf => return self.text(marker - 0xa0),
            0xcc..=0xcf => return self.number(1 << (marker - 0xcc)).map(Token::Number),
            0xd9..=0xdb => {
                return self.number(1 << (marker - 0xd9)).and_then(|length| self.text(length));
            }
            0xdc | 0xdd => return self.number(2 << (marker - 0xdc)).map(Token::List),
            0xde | 0xdf => return self.number(2 << (marker - 0xde)).map(Token::Map),
            0xc1 => return Err(damaged()),
            0xc4..=0xc6 => self.number(1 << (marker - 0xc4))?,
            0xc7..=0xc9 => self.number(1 << (marker - 0xc7))? + 1,
            0xca | 0xcb => 4 << (marker - 0xca),
            0xd0..=0xd3 => 1 << (marker - 0xd0),
            0xd4..=0xd8 => (1 << (marker - 0xd4)) + 1,
            _ => 0,
        };
        self.take(skipped).map(|_| Token::Other)
    }

    fn skip(&mut self) -> Result<()> {
        let mut pending = 1u64;
        while pending > 0 {
            pending = (pending - 1).saturating_add(match self.advance()? {
                Token::List(items) => items,
                Token::Map(entries) => 2 * entries,
                _ => 0,
            });
        }
        Ok(())
    }

    pub(super) fn token(mut self) -> Result<Token<'a>> {
        self.advance()
    }

    /// A list's items, or a map's values. A struct's fields come in the same order whether it is
    /// written as a list, by name or by tag.
    pub(super) fn children(mut self) -> Result<Vec<Self>> {
        let (count, has_keys) = match self.advance()? {
            Token::List(items) => (items, false),
            Token::Map(entries) => (entries, true),
            _ => (0, false),
        };
        let mut children = Vec::new();
        for _ in 0..count {
            if has_keys {
                self.skip()?;
            }
            children.push(self);
            self.skip()?;
        }
        Ok(children)
    }

    /// An enum's variant, as a name or a tag, and its content.
    pub(super) fn variant(mut self) -> Result<(Token<'a>, Self)> {
        match self.advance()? {
            Token::Map(1) => Ok((self.advance()?, self)),
            bare => Ok((bare, Self(&[0xc0]))),
        }
    }
}
