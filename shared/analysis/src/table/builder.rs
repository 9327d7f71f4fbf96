//! Defining a table, column by column.

use std::rc::Rc;

use perfolio_bundle::Unit;

use super::column::{Column, ColumnType};
use super::rows::{Nesting, RowKey, Table};
use super::value::Value;
use crate::units;

/// What the amounts of a column are parts of.
#[derive(Clone, Copy)]
pub struct Whole<'u> {
    /// The unit of the whole and its parts.
    pub unit: &'u Unit,
    /// Its amount, if that is known.
    pub amount: Option<u64>,
}

/// A table being defined over some `Data`. Each column is a function of that and a row's number.
pub struct TableBuilder<'a, Data> {
    data: Rc<Data>,
    table: Table<'a>,
}

impl<'a, Row: 'a> TableBuilder<'a, Vec<Row>> {
    /// A table with one row per item.
    pub fn of_rows(title: impl Into<String>, rows: impl Into<Rc<Vec<Row>>>) -> Self {
        let rows = rows.into();
        Self::new(title, rows.len(), rows)
    }
}

impl<'a, Data: 'a> TableBuilder<'a, Data> {
    /// A flat, ranked table without columns.
    pub fn new(title: impl Into<String>, row_count: usize, data: Rc<Data>) -> Self {
        let table = Table {
            title: title.into(),
            is_ranked: true,
            sorted_by: None,
            nesting: Nesting::Flat,
            row_count,
            columns: Vec::new(),
            cells: Vec::new(),
            key: None,
            colour: None,
        };
        Self { data, table }
    }

    /// A column of any type. The other methods cover the common ones.
    pub fn column(
        mut self,
        column: Column,
        holds: ColumnType,
        cell: impl Fn(&Data, usize) -> Value + 'a,
    ) -> Self {
        let cell = self.per_row(cell);
        self.table.add_column(column, holds, cell);
        self
    }

    /// The column that names the rows, which comes first. Its id is `name`.
    pub fn name(self, label: &str, name: impl Fn(&Data, usize) -> String + 'a) -> Self {
        self.column(Column::new("name", label), ColumnType::Name, move |data, at| {
            Value::Text(name(data, at))
        })
    }

    /// A column of text.
    pub fn text(self, column: Column, text: impl Fn(&Data, usize) -> Option<String> + 'a) -> Self {
        self.column(column, ColumnType::Text, move |data, at| {
            text(data, at).map_or(Value::Missing, Value::Text)
        })
    }

    /// A column of plain counts.
    pub fn count(self, column: Column, count: impl Fn(&Data, usize) -> Option<u64> + 'a) -> Self {
        self.column(column, ColumnType::Count, move |data, at| {
            count(data, at).map_or(Value::Missing, Value::Count)
        })
    }

    /// A column of stored values.
    pub fn amount(
        self,
        column: Column,
        unit: &Unit,
        amount: impl Fn(&Data, usize) -> Option<u64> + 'a,
    ) -> Self {
        self.column(column, ColumnType::Amount(unit.clone()), in_unit(unit, amount))
    }

    /// A column of nanoseconds.
    pub fn time(self, column: Column, time_ns: impl Fn(&Data, usize) -> Option<u64> + 'a) -> Self {
        self.amount(column, &Unit::nanoseconds(), time_ns)
    }

    /// A column of shares, from 0 to 1.
    pub fn share(self, column: Column, share: impl Fn(&Data, usize) -> Option<f64> + 'a) -> Self {
        self.column(column, ColumnType::Share, move |data, at| {
            share(data, at).map_or(Value::Missing, Value::Share)
        })
    }

    /// Two columns: an amount, and beside it its share of the whole. A report shows the share only
    /// if it is given a heading.
    pub fn part(
        self,
        column: Column,
        share_heading: Option<&str>,
        whole: Whole,
        amount: impl Fn(&Data, usize) -> Option<u64> + Copy + 'a,
    ) -> Self {
        let share =
            Column::new(&format!("{}-share", column.id), &format!("{} %", column.label)).aside();
        let share = match share_heading {
            Some(heading) => share.in_report_as(heading),
            None => share.not_in_report(),
        };
        let total = whole.amount;
        self.column(column, ColumnType::Part(whole.unit.clone()), in_unit(whole.unit, amount))
            .share(share, move |data, at| Some(units::share(amount(data, at)?, total?)))
    }

    /// Says in which rows the last column of amounts has [partial](crate::folded) ones.
    pub(crate) fn partial_if(mut self, is_partial: impl Fn(&Data, usize) -> bool + 'a) -> Self {
        let is_partial = self.per_row(is_partial);
        let has_amounts =
            |it: &Column| matches!(it.holds, ColumnType::Amount(_) | ColumnType::Part(_));
        if let Some(column) = self.table.columns.iter().rposition(has_amounts) {
            let cell = self.table.cells.remove(column);
            let marked = move |row| match cell(row) {
                Value::Amount(amount, unit) if is_partial(row) => Value::AtLeast(amount, unit),
                value => value,
            };
            self.table.cells.insert(column, Box::new(marked));
        }
        self
    }

    /// Says that the rows descend by the column with this id.
    pub(crate) fn sorted_by(mut self, id: &'static str) -> Self {
        self.table.sorted_by = Some(id);
        self
    }

    /// Says that the rows are in an order of their own, such as that of time.
    pub(crate) fn unranked(mut self) -> Self {
        self.table.is_ranked = false;
        self
    }

    pub(crate) fn keyed(mut self, key: impl Fn(&Data, usize) -> RowKey + 'a) -> Self {
        self.table.key = Some(Box::new(self.per_row(key)));
        self
    }

    pub(crate) fn coloured(mut self, colour: impl Fn(&Data, usize) -> u8 + 'a) -> Self {
        self.table.colour = Some(Box::new(self.per_row(colour)));
        self
    }

    /// See [`Nesting::Parents`].
    pub(crate) fn nested(
        mut self,
        parent: impl Fn(&Data, usize) -> Option<usize> + 'a,
        starts_open: impl Fn(&Data, usize) -> bool + 'a,
    ) -> Self {
        let (parent, starts_open) =
            (Box::new(self.per_row(parent)), Box::new(self.per_row(starts_open)));
        self.table.nesting = Nesting::Parents { parent, starts_open };
        self
    }

    /// See [`Nesting::Unfolding`].
    pub(crate) fn unfolding(
        mut self,
        children: impl Fn(&Data, Option<usize>) -> Vec<usize> + 'a,
        starts_open: impl Fn(&Data, usize) -> bool + 'a,
    ) -> Self {
        let data = self.data.clone();
        let children = Box::new(move |parent| children(&data, parent));
        let starts_open = Box::new(self.per_row(starts_open));
        self.table.nesting = Nesting::Unfolding { children, starts_open };
        self
    }

    /// The table.
    pub fn finish(self) -> Table<'a> {
        self.table
    }

    fn per_row<T, F: Fn(&Data, usize) -> T + 'a>(
        &self,
        of_row: F,
    ) -> impl Fn(usize) -> T + use<'a, Data, T, F> {
        let data = self.data.clone();
        move |at| of_row(&data, at)
    }
}

fn in_unit<Data, F: Fn(&Data, usize) -> Option<u64>>(
    unit: &Unit,
    amount: F,
) -> impl Fn(&Data, usize) -> Value + use<Data, F> {
    let unit = Rc::new(unit.clone());
    move |data, at| {
        amount(data, at).map_or(Value::Missing, |value| Value::Amount(value, unit.clone()))
    }
}
