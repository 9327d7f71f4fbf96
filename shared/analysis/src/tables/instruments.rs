//! The instruments that a program named itself.

use super::input::Input;
use crate::table::{Column, ColumnType, Table, TableBuilder, Value};
use crate::{Distribution, MetricRow};

pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let of_values = |figure: fn(&Distribution) -> u64| {
        move |rows: &Vec<MetricRow>, at: usize| {
            Value::amount(rows[at].distribution.as_ref().map(figure), &rows[at].unit)
        }
    };
    TableBuilder::of_rows("Instruments", input.session.metrics(&input.selection))
        .name("Instrument", |rows, at| rows[at].name.clone())
        .column(Column::new("total", "Total"), ColumnType::Mixed, |rows, at| {
            Value::amount(Some(rows[at].total), &rows[at].unit)
        })
        .count(Column::new("values", "Values"), |rows, at| {
            Some(rows[at].distribution.as_ref()?.count)
        })
        .column(Column::new("min", "Min"), ColumnType::Mixed, of_values(|of| of.min))
        .column(Column::new("median", "Median"), ColumnType::Mixed, of_values(|of| of.p50))
        .column(Column::new("p99", "p99"), ColumnType::Mixed, of_values(|of| of.p99))
        .column(Column::new("max", "Max"), ColumnType::Mixed, of_values(|of| of.max))
        .finish()
}
