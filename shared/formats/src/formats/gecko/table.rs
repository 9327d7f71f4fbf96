//! A table of numbers, which the two forms write differently:
//!
//! ```text
//! Gecko       {"schema": {"prefix": 0, "frame": 1}, "data": [[null, 4], [0, 7]]}
//! processed   {"length": 2, "prefix": [null, 0], "frame": [4, 7]}
//! ```

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use crate::error::{Fault, Result, quote};

/// The columns that are read. Each holds numbers or `null`.
const COLUMNS: [&str; 16] = [
    "stack",
    "time",
    "timeDeltas",
    "weight",
    "threadCPUDelta",
    "prefix",
    "frame",
    "location",
    "line",
    "func",
    "inlineDepth",
    "name",
    "resource",
    "fileName",
    "source",
    "filename",
];
/// No table of the Gecko form has more columns than this.
const WIDEST: usize = 16;

/// Its columns by name. A cell with no number is NaN, which takes half the room of an `Option`.
#[derive(Default)]
pub(super) struct Table {
    columns: BTreeMap<&'static str, Vec<f64>>,
    pub(super) weight_type: Option<String>,
}

impl Table {
    pub(super) fn has(&self, column: &str) -> bool {
        self.columns.contains_key(column)
    }

    pub(super) fn len(&self, column: &str) -> usize {
        self.columns.get(column).map_or(0, Vec::len)
    }

    pub(super) fn number(&self, column: &str, row: usize) -> Option<f64> {
        self.columns.get(column)?.get(row).copied().filter(|number| !number.is_nan())
    }

    /// A cell that is a position in a list of `length` items. Both `null` and -1 stand for none.
    pub(super) fn position(
        &self,
        column: &str,
        row: usize,
        length: usize,
    ) -> Result<Option<usize>> {
        let Some(number) = self.number(column, row).filter(|number| *number != -1.0) else {
            return Ok(None);
        };
        if number.fract() != 0.0 || !(0.0..length as f64).contains(&number) {
            return Err(Fault::malformed(format!(
                "row {row} has the `{column}` {number}, but only {length} are defined before it"
            )));
        }
        Ok(Some(number as usize))
    }

    /// The item that a cell refers to.
    pub(super) fn item<'a, T>(
        &self,
        column: &str,
        row: usize,
        items: &'a [T],
    ) -> Result<Option<&'a T>> {
        Ok(self.position(column, row, items.len())?.map(|position| &items[position]))
    }

    /// The time of each sample, which later versions write as the time since the one before.
    pub(super) fn times(&self) -> impl Iterator<Item = Option<f64>> {
        (0..self.len("stack")).scan(0.0, |sum, row| {
            let from_deltas = self.number("timeDeltas", row).map(|delta| {
                *sum += delta;
                *sum
            });
            Some(self.number("time", row).or(from_deltas))
        })
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Table {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a table")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<Self, A::Error> {
        let (mut schema, mut by_position) = (BTreeMap::<String, usize>::new(), Vec::new());
        while let Some(key) = fields.next_key::<String>()? {
            if let Some(column) = COLUMNS.iter().find(|column| **column == key) {
                let cells: Option<Vec<Cell>> = fields.next_value()?;
                self.columns
                    .insert(column, cells.into_iter().flatten().map(|cell| cell.0).collect());
                continue;
            }
            match key.as_str() {
                "schema" => schema = fields.next_value()?,
                "data" => by_position = fields.next_value_seed(Rows)?,
                "weightType" => self.weight_type = fields.next_value()?,
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        if schema.is_empty() && !by_position.is_empty() {
            return Err(Error::custom("a table has rows and no `schema`"));
        }
        let rows = by_position.first().map_or(0, Vec::len);
        for column in COLUMNS {
            if let Some(position) = schema.get(column) {
                let mut cells =
                    by_position.get_mut(*position).map(std::mem::take).unwrap_or_default();
                cells.resize(rows, f64::NAN);
                self.columns.insert(column, cells);
            }
        }
        Ok(self)
    }
}

/// Turns the rows of `data` into columns as they are read. A row may leave out its last cells.
struct Rows;

impl<'de> DeserializeSeed<'de> for Rows {
    type Value = Vec<Vec<f64>>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for Rows {
    type Value = Vec<Vec<f64>>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<Self::Value, A::Error> {
        let (mut columns, mut count) = (Vec::<Vec<f64>>::new(), 0);
        while let Some(row) = rows.next_element::<Vec<Cell>>()? {
            let width = row.len().clamp(1, WIDEST).max(columns.len());
            columns.resize_with(width, || vec![f64::NAN; count]);
            for (position, column) in columns.iter_mut().enumerate() {
                column.push(row.get(position).map_or(f64::NAN, |cell| cell.0));
            }
            count += 1;
        }
        Ok(columns)
    }
}

/// A number, or NaN for `null` and for the flags, lists and objects of the columns that are not read.
struct Cell(f64);

impl<'de> Deserialize<'de> for Cell {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self(f64::NAN))
    }
}

impl<'de> Visitor<'de> for Cell {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a number or null")
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self, E> {
        Ok(Self(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self, E> {
        Ok(Self(number as f64))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        Ok(Self(number as f64))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self, E> {
        text.parse().map(Self).map_err(|_| E::custom(format!("{} is no number", quote(text))))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| self)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(fields).map(|_| self)
    }
}
