//! A comparison's rows as a table.

use perfolio_analysis::diff::DiffRow;
use perfolio_analysis::units;

use super::{Cell, Table};

/// Before, after and change. Normalised, the values are shares of their table's whole.
pub fn diff_table<'a>(
    title: &str,
    rows: impl IntoIterator<Item = &'a DiffRow>,
    normalised: bool,
) -> Table {
    let rows = rows.into_iter().map(|row| {
        let values = match row.shares {
            [None, None] => absolute(row),
            shares if normalised => shares_of(shares),
            _ => absolute(row),
        };
        let verdict = row.verdict.map_or(Cell::Missing, |verdict| Cell::text(verdict.label()));
        values.into_iter().chain([interval(row), verdict, Cell::text(&row.name)]).collect()
    });
    Table::new(
        title,
        &["before", "after", "change", "relative", "95% interval", "verdict", "name"],
        rows,
    )
}

fn absolute(row: &DiffRow) -> [Cell; 4] {
    let measure = |value: Option<f64>| {
        value.map_or(Cell::Missing, |value| Cell::Measure(value, row.unit.clone()))
    };
    [
        measure(row.before),
        measure(row.after),
        row.change.map_or(Cell::Missing, |change| Cell::Difference(change, row.unit.clone())),
        relative(row.before, row.after, row.relative),
    ]
}

fn shares_of([before, after]: [Option<f64>; 2]) -> [Cell; 4] {
    let change = before.zip(after).map(|(before, after)| after - before);
    let [before, after] = [before, after].map(|share| share.filter(|share| *share > 0.0));
    let [before_cell, after_cell] =
        [before, after].map(|share| share.map_or(Cell::Missing, Cell::Share));
    let ratio = change.zip(before).map(|(change, before)| change / before);
    [
        before_cell,
        after_cell,
        change.map_or(Cell::Missing, Cell::Change),
        relative(before, after, ratio),
    ]
}

fn relative(before: Option<f64>, after: Option<f64>, relative: Option<f64>) -> Cell {
    match (before, after) {
        (None, Some(_)) => Cell::text("new"),
        (Some(_), None) => Cell::text("gone"),
        _ => relative.map_or(Cell::Missing, Cell::Change),
    }
}

fn interval(row: &DiffRow) -> Cell {
    let bound = |change: f64| match row.before.filter(|before| *before > 0.0) {
        Some(before) => units::change(change / before),
        None => units::difference(change, &row.unit),
    };
    row.interval.map_or(Cell::Missing, |(low, high)| {
        Cell::Text(format!("{} to {}", bound(low), bound(high)))
    })
}
