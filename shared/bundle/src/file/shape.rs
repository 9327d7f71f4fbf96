//! Converting between the model and the stored shapes, one row at a time.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The stored form of one type of the model.
///
/// A shape lives only while its value is encoded or decoded. It borrows its text and its columns
/// for `'a`: from the model when writing, and from the section's content when reading.
///
/// Both conversions name every field of the model, with no `..`, so that a new field cannot be left
/// out of the file unnoticed.
pub(super) trait Shape<'a> {
    type Model: 'a;

    fn from_model(model: &'a Self::Model) -> Self;

    fn into_model(self) -> Self::Model;
}

/// A stored list of the shape `S`.
///
/// It holds the model's rows, and converts each as it is encoded or decoded. A list is therefore
/// never in memory twice, and the reader's budget is charged what the model's rows take.
pub(super) struct List<'a, S: Shape<'a>> {
    /// The rows when writing; empty when reading.
    to_encode: &'a [S::Model],
    /// The rows when reading; empty when writing.
    decoded: Vec<S::Model>,
}

impl<'a, S: Shape<'a>> List<'a, S> {
    pub(super) fn of(rows: &'a [S::Model]) -> Self {
        Self { to_encode: rows, decoded: Vec::new() }
    }
}

impl<'a, S: Shape<'a>> Shape<'a> for List<'a, S> {
    type Model = Vec<S::Model>;

    fn from_model(rows: &'a Self::Model) -> Self {
        Self::of(rows)
    }

    fn into_model(self) -> Self::Model {
        self.decoded
    }
}

impl<'a, S: Shape<'a> + Serialize> Serialize for List<'a, S> {
    fn serialize<W: Serializer>(&self, out: W) -> Result<W::Ok, W::Error> {
        out.collect_seq(self.to_encode.iter().map(S::from_model))
    }
}

impl<'de, 'a, S: Shape<'a> + Deserialize<'de>> Deserialize<'de> for List<'a, S> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let rows = Vec::<DecodedRow<'a, S>>::deserialize(input)?;
        // Both kinds of row have one size, so this reuses the allocation.
        Ok(Self { to_encode: &[], decoded: rows.into_iter().map(|row| row.0).collect() })
    }
}

/// A row of the model that is decoded through the shape `S`.
struct DecodedRow<'a, S: Shape<'a>>(S::Model);

impl<'de, 'a, S: Shape<'a> + Deserialize<'de>> Deserialize<'de> for DecodedRow<'a, S> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(Self(S::deserialize(input)?.into_model()))
    }
}
