//! Tables for terminals, Markdown and spreadsheets. In each, a name from a profile stays text.

mod csv;
mod diff;
mod markdown;
mod report;
mod terminal;

use perfolio_analysis::units;
use perfolio_bundle::Unit;

pub use self::diff::diff_table;
pub use self::markdown::escape as markdown_text;
pub use self::report::{REPORT_TABLES, report_tables};
pub use self::terminal::printable;

/// Rows of cells under a title.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    /// What it shows.
    pub title: String,
    /// The columns' names.
    pub columns: Vec<String>,
    /// One cell per column in each row.
    pub rows: Vec<Vec<Cell>>,
    /// Whether the rows that matter most come first, so that the first few can stand for all.
    pub is_ranked: bool,
    /// How many more rows there were before [`Table::truncate`].
    pub omitted: usize,
}

/// One value. People get it rounded and with its unit; CSV gets every digit.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A name or a word.
    Text(String),
    /// A plain count.
    Count(u64),
    /// A stored value.
    Amount(u64, Unit),
    /// A mean of stored values.
    Measure(f64, Unit),
    /// A difference of stored values, shown with its sign.
    Difference(f64, Unit),
    /// A share, from 0 to 1.
    Share(f64),
    /// A relative change, where 0.1 is 10% more.
    Change(f64),
    /// Not measured.
    Missing,
}

impl Cell {
    /// A name or a word.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// A stored value, if it was measured.
    pub fn amount(value: impl Into<Option<u64>>, unit: &Unit) -> Self {
        value.into().map_or(Self::Missing, |value| Self::Amount(value, unit.clone()))
    }

    /// Nanoseconds, if they were measured.
    pub fn time(nanoseconds: impl Into<Option<u64>>) -> Self {
        Self::amount(nanoseconds, &Unit::nanoseconds())
    }

    /// A count, if it was measured.
    pub fn count(value: impl Into<Option<u64>>) -> Self {
        value.into().map_or(Self::Missing, Self::Count)
    }

    /// The share that a part is of a whole.
    pub fn share(part: u64, whole: u64) -> Self {
        Self::Share(units::share(part, whole))
    }

    fn readable(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Count(count) => units::count(*count),
            Self::Amount(value, unit) => units::amount(*value, unit),
            Self::Measure(value, unit) => units::measure(*value, unit),
            Self::Difference(value, unit) => units::difference(*value, unit),
            Self::Share(share) => units::percent(*share),
            Self::Change(change) => units::change(*change),
            Self::Missing => units::NOT_MEASURED.into(),
        }
    }
}

impl Table {
    /// A table of these rows.
    pub fn new(
        title: impl Into<String>,
        columns: &[&str],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> Self {
        let columns = columns.iter().map(|name| (*name).into()).collect();
        let rows = rows.into_iter().collect();
        Self { title: title.into(), columns, rows, is_ranked: true, omitted: 0 }
    }

    /// Keeps the first rows, and notes how many it left out.
    pub fn truncate(&mut self, rows: usize) {
        self.omitted += self.rows.len().saturating_sub(rows);
        self.rows.truncate(rows);
    }

    /// Removes the columns in which nothing was measured.
    pub fn drop_empty_columns(&mut self) {
        let keep: Vec<bool> = (0..self.columns.len())
            .map(|at| self.column(at).any(|cell| *cell != Cell::Missing))
            .collect();
        fn retain<T>(items: &mut Vec<T>, keep: &[bool]) {
            let mut flags = keep.iter();
            items.retain(|_| flags.next() == Some(&true));
        }
        retain(&mut self.columns, &keep);
        self.rows.iter_mut().for_each(|row| retain(row, &keep));
    }

    fn column(&self, at: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().filter_map(move |row| row.get(at))
    }

    fn is_text(&self, column: usize) -> bool {
        self.column(column).all(|cell| matches!(cell, Cell::Text(_) | Cell::Missing))
    }

    fn omission(&self) -> Option<String> {
        (self.omitted > 0)
            .then(|| format!("… and {}", units::counted(self.omitted as u64, "more row")))
    }
}
