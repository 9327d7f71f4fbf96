//! How much each value varies over repeated runs.

use std::cell::LazyCell;

use super::input::Input;
use crate::diff::{Spread, Topic};
use crate::sorting::OrderByKey;
use crate::table::{Column, ColumnType, Table, TableBuilder, Value};

/// The spread in the topic whose key is the input's item.
pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let tables = input.results.spread(input);
    let found = tables.iter().find(|table| {
        Some(table.topic.key()) == input.item && table.topic.goes_with(input.profile)
    });
    let (title, mut rows) =
        found.map(|table| (table.title.clone(), table.rows.clone())).unwrap_or_default();
    rows.order_by(|a, b| b.mean.total_cmp(&a.mean));
    let in_unit = |figure: fn(&Spread) -> Option<f64>| {
        move |rows: &Vec<Spread>, at: usize| Value::mean(figure(&rows[at]), &rows[at].unit)
    };
    let least = in_unit(|row| Some(row.least));
    let most = in_unit(|row| Some(row.most));
    TableBuilder::of_rows(title, rows)
        .name("Name", |rows, at| rows[at].name.clone())
        .column(Column::new("mean", "Mean"), ColumnType::Mixed, in_unit(|row| Some(row.mean)))
        .column(
            Column::new("deviation", "Deviation").lesser(),
            ColumnType::Mixed,
            in_unit(|row| Some(row.deviation)),
        )
        .share(Column::new("spread-of-mean", "± of mean"), |rows, at| rows[at].variation())
        .column(Column::new("least", "Least").lesser(), ColumnType::Mixed, least)
        .column(Column::new("most", "Most").lesser(), ColumnType::Mixed, most)
        .sorted_by("mean")
        .finish()
}

/// For a column of another table: by name, the standard deviation over repeats as a share of the
/// mean. The repeats are measured when the first cell is asked for.
pub(super) fn variation_by_name<'a>(
    input: &Input<'a>,
    topic: Topic,
) -> impl Fn(&str) -> Option<f64> + use<'a> {
    let applies = input.selection.run.is_none() && input.transforms.is_empty();
    let input = input.clone();
    let tables = LazyCell::new(move || applies.then(|| input.results.spread(&input)));
    move |name| {
        let rows = &tables.as_ref()?.iter().find(|table| table.topic == topic)?.rows;
        rows[rows.binary_search_by(|row| row.name.as_str().cmp(name)).ok()?].variation()
    }
}
