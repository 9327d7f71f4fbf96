//! The rows and columns of a table that get written.

use perfolio_analysis::table::{Place, Table, Value};
use perfolio_analysis::{OrderByKey, Query, shortened, units};

/// Some rows and columns of a table, to be written as text. It holds no cells: each format asks the
/// table for them line by line.
pub struct Printout<'t, 'a> {
    pub(super) table: &'t Table<'a>,
    place: Place,
    /// Positions in the table's columns.
    pub(super) columns: Vec<usize>,
    rows: Vec<usize>,
    /// How many rows [`Printout::truncated`] left out.
    omitted: usize,
}

impl<'t, 'a> Printout<'t, 'a> {
    /// All rows, with the columns and headings of a report.
    pub fn for_report(table: &'t Table<'a>) -> Self {
        Self::new(table, Place::Report, (0..table.row_count()).collect())
    }

    /// These rows in this order, with the columns and headings of a copy from the page.
    pub fn for_copy(table: &'t Table<'a>, rows: Vec<usize>) -> Self {
        Self::new(table, Place::Copy, rows)
    }

    fn new(table: &'t Table<'a>, place: Place, rows: Vec<usize>) -> Self {
        Self { table, place, columns: table.columns_in(place), rows, omitted: 0 }
    }

    /// The table's title.
    pub fn title(&self) -> &str {
        &self.table.title
    }

    /// Keeps the rows that a query's filter lets through. Its order applies if the table is ranked
    /// and has such a column.
    #[must_use]
    pub fn answering(mut self, query: &Query) -> Self {
        let table = self.table;
        if query.filter.is_some() {
            self.rows.retain(|row| query.keeps(&table.name(*row)));
        }
        let id = query.order.filter(|_| table.sorted_by.is_some()).map(|it| it.of("self", "total"));
        if let Some(column) = table.columns().iter().position(|column| Some(&*column.id) == id) {
            self.rows
                .order_by(|a, b| table.value(*a, column).compare(&table.value(*b, column), false));
        }
        self
    }

    /// Notes that the table itself lacks this many rows.
    #[must_use]
    pub fn lacking(self, rows: usize) -> Self {
        Self { omitted: self.omitted + rows, ..self }
    }

    /// Keeps the first rows, and notes how many it left out.
    #[must_use]
    pub fn truncated(mut self, rows: usize) -> Self {
        self.omitted += self.rows.len().saturating_sub(rows);
        self.rows.truncate(rows);
        self
    }

    /// Leaves out the columns in which none of its rows has a value. With no rows, all stay.
    #[must_use]
    pub fn without_empty_columns(self) -> Self {
        let is_measured = |column: &usize| {
            self.rows.is_empty() || self.values_in(*column).any(|value| value != Value::Missing)
        };
        let columns = self.columns.iter().copied().filter(is_measured).collect();
        Self { columns, ..self }
    }

    pub(super) fn heading(&self, column: usize) -> &str {
        let column = &self.table.columns()[column];
        match self.place {
            Place::Report => &column.heading,
            Place::Page | Place::Copy => &column.label,
        }
    }

    pub(super) fn values_in(&self, column: usize) -> impl Iterator<Item = Value> {
        self.rows.iter().map(move |row| self.table.value(*row, column))
    }

    /// The values of each row.
    pub(super) fn lines(&self) -> impl Iterator<Item = Vec<Value>> {
        self.rows
            .iter()
            .map(|row| self.columns.iter().map(|column| self.table.value(*row, *column)).collect())
    }

    /// The headings, and then each row as people read it. A report shortens long names.
    pub(super) fn readable_lines(&self) -> impl Iterator<Item = Vec<String>> {
        let headings = self.columns.iter().map(|column| self.heading(*column).to_owned()).collect();
        let readable = |value: &Value| match (value, self.place) {
            (Value::Text(text), Place::Report) => shortened(text).into_owned(),
            _ => value.readable(),
        };
        let rows = self.lines().map(move |values| values.iter().map(readable).collect());
        std::iter::once(headings).chain(rows)
    }

    /// For each column, whether it holds only words, which are set to the left.
    pub(super) fn are_text(&self) -> Vec<bool> {
        let is_text = |value: Value| {
            matches!(
                value,
                Value::Missing
                    | Value::Text(_)
                    | Value::Interval(_)
                    | Value::Verdict(..)
                    | Value::Activity(_)
            )
        };
        self.columns.iter().map(|column| self.values_in(*column).all(is_text)).collect()
    }

    pub(super) fn omission(&self) -> Option<String> {
        (self.omitted > 0)
            .then(|| format!("… and {}", units::counted(self.omitted as u64, "more row")))
    }
}
