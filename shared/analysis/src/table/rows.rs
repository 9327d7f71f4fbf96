//! A table, and how its rows are told apart and nested.

use super::column::{Column, ColumnType, Place};
use super::value::Value;
use crate::Selection;
use crate::sorting::OrderByKey;

/// Works something out for the row with this number.
type PerRow<'a, T> = Box<dyn Fn(usize) -> T + 'a>;

/// Columns, and rows that are numbered from 0. No cell exists until it is asked for.
pub struct Table<'a> {
    /// What it shows.
    pub title: String,
    /// Whether the rows that matter most come first, so that the first few can stand for all.
    pub is_ranked: bool,
    /// The id of the column by which the rows descend, if one tells their order.
    pub sorted_by: Option<&'static str>,
    /// How its rows lie inside each other.
    pub nesting: Nesting<'a>,
    pub(super) row_count: usize,
    pub(super) columns: Vec<Column>,
    pub(super) cells: Vec<PerRow<'a, Value>>,
    pub(super) key: Option<PerRow<'a, RowKey>>,
    pub(super) colour: Option<PerRow<'a, u8>>,
}

/// How the rows of a table lie inside each other.
pub enum Nesting<'a> {
    /// They do not.
    Flat,
    /// Each row names the one around it.
    Parents {
        /// The row around a row.
        parent: PerRow<'a, Option<usize>>,
        /// Whether a row's children show at first.
        starts_open: PerRow<'a, bool>,
    },
    /// A tree too large to list. Its rows get their numbers as they are reached from the top, and
    /// it has applied the filter itself.
    Unfolding {
        /// The rows inside a row, or the outermost ones.
        children: Box<dyn Fn(Option<usize>) -> Vec<usize> + 'a>,
        /// Whether a row's children show at first.
        starts_open: PerRow<'a, bool>,
    },
}

/// What tells a row from the others where names repeat.
#[derive(Clone, Debug, PartialEq)]
pub enum RowKey {
    /// Some text, such as a file's whole path.
    Text(String),
    /// The names on the way to it, outermost first.
    Path(Vec<String>),
    /// The run, process and thread that select it.
    Threads(Selection),
}

impl<'a> Table<'a> {
    /// How many rows it lists. An [unfolding](Nesting::Unfolding) tree lists none.
    pub fn row_count(&self) -> usize {
        self.row_count
    }

    /// All columns, wherever they are shown.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// The positions of the columns that one place shows, in its order.
    pub fn columns_in(&self, place: Place) -> Vec<usize> {
        let is_shown = |at: &usize| self.columns[*at].places.contains(&place);
        let mut shown: Vec<usize> = (0..self.columns.len()).filter(is_shown).collect();
        if place == Place::Report {
            shown.order_by_key(|at| self.columns[*at].holds == ColumnType::Name);
        }
        shown
    }

    /// Works out one cell.
    pub fn value(&self, row: usize, column: usize) -> Value {
        self.cells[column](row)
    }

    /// What its first column calls a row.
    pub fn name(&self, row: usize) -> String {
        match self.value(row, 0) {
            Value::Text(name) => name,
            other => other.readable(),
        }
    }

    /// A row's key; `None` where its name is enough.
    pub fn key(&self, row: usize) -> Option<RowKey> {
        self.key.as_ref().map(|key| key(row))
    }

    /// A row's colour among [`COLOURS`](crate::view::COLOURS), if rows have one.
    pub fn colour(&self, row: usize) -> Option<u8> {
        self.colour.as_ref().map(|colour| colour(row))
    }

    /// Adds a column after the others.
    pub fn add_column(
        &mut self,
        column: Column,
        holds: ColumnType,
        cell: impl Fn(usize) -> Value + 'a,
    ) {
        self.columns.push(Column { holds, ..column });
        self.cells.push(Box::new(cell));
    }
}
