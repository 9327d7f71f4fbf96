//! Reading postcard within a budget of memory.
//!
//! A row of a few bytes on disk can take hundreds in memory, so the limit on decompressed bytes
//! alone would let a file of a few megabytes ask for a hundred gigabytes. Postcard reads every plain
//! value; this walks the containers around them, and charges each list before it is read.

use postcard::{Error, Result};
use serde::Deserialize;
use serde::de::{
    DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, SeqAccess, VariantAccess, Visitor,
};

/// The most memory that the lists of one bundle may take.
const MAX_LIST_BYTES: u64 = 4 << 30;

/// The memory that one bundle's lists have asked for so far.
#[derive(Default)]
pub(super) struct Budget {
    asked: u64,
}

impl Budget {
    /// Like [`postcard::take_from_bytes`], but fails as soon as the budget is exceeded.
    pub(super) fn take<'de, T: Deserialize<'de>>(
        &mut self,
        bytes: &'de [u8],
    ) -> Result<(T, &'de [u8])> {
        let mut decoder = Decoder { rest: bytes, budget: self };
        Ok((T::deserialize(&mut decoder)?, decoder.rest))
    }

    pub(super) fn is_exceeded(&self) -> bool {
        self.asked > MAX_LIST_BYTES
    }

    fn charge<T>(&mut self, count: usize) -> Result<()> {
        self.asked += count as u64 * size_of::<T>() as u64;
        if self.is_exceeded() { Err(Error::SerdeDeCustom) } else { Ok(()) }
    }
}

struct Decoder<'de, 'b> {
    rest: &'de [u8],
    budget: &'b mut Budget,
}

macro_rules! by_postcard {
    ($($method:ident $(($name:ident))?)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($name: &'static str,)? visitor: V) -> Result<V::Value> {
            let mut plain = postcard::Deserializer::from_bytes(self.rest);
            let value = plain.$method($($name,)? visitor)?;
            self.rest = plain.finalize()?;
            Ok(value)
        }
    )*};
}

impl<'de> Deserializer<'de> for &mut Decoder<'de, '_> {
    type Error = Error;

    by_postcard! {
        deserialize_any deserialize_bool deserialize_i8 deserialize_i16 deserialize_i32
        deserialize_i64 deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64
        deserialize_f32 deserialize_f64 deserialize_char deserialize_str deserialize_string
        deserialize_bytes deserialize_byte_buf deserialize_unit deserialize_unit_struct(name)
        deserialize_map deserialize_identifier deserialize_ignored_any
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        let count = usize::deserialize(&mut *self)?;
        if count > self.rest.len() {
            return Err(Error::DeserializeUnexpectedEnd);
        }
        visitor.visit_seq(Elements { decoder: self, left: count, unpaid: count })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value> {
        visitor.visit_seq(Elements { decoder: self, left: count, unpaid: 0 })
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        count: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(count, visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match u8::deserialize(&mut *self)? {
            0 => visitor.visit_none(),
            1 => visitor.visit_some(self),
            _ => Err(Error::DeserializeBadOption),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        visitor.visit_enum(self)
    }
}

struct Elements<'a, 'de, 'b> {
    decoder: &'a mut Decoder<'de, 'b>,
    left: usize,
    /// An element's size is first known when one is asked for, so the whole list is charged then.
    unpaid: usize,
}

impl<'de> SeqAccess<'de> for Elements<'_, 'de, '_> {
    type Error = Error;

    #[inline]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        if self.unpaid > 0 {
            self.decoder.budget.charge::<S::Value>(std::mem::take(&mut self.unpaid))?;
        }
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.decoder).map(Some)
    }

    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

impl<'de> EnumAccess<'de> for &mut Decoder<'de, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Self)> {
        let position = u32::deserialize(&mut *self)?;
        let variant: Result<_> = seed.deserialize(position.into_deserializer());
        Ok((variant.map_err(|_| Error::DeserializeBadEnum)?, self))
    }
}

impl<'de> VariantAccess<'de> for &mut Decoder<'de, '_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        Ok(())
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value> {
        seed.deserialize(self)
    }

    fn tuple_variant<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_tuple(count, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_tuple(fields.len(), visitor)
    }
}
