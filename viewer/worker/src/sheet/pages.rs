//! The visible rows of a table, a screenful at a time or as a copy.

use std::ops::Range;

use perfolio_analysis::table::{Column, ColumnType, Place, RowKey, Table, Value};
use perfolio_analysis::units;
use perfolio_analysis::view::Pattern;
use perfolio_formats::tables::Printout;
use perfolio_viewer_protocol::{Branch, PATH_SEPARATOR, Route, Row, Rows, Sort, TableQuery};

use super::cells::{cell, heading};
use super::lines::{Branches, Line, MOST_COPIED, arrange, own_order, wanted_order};

/// The values of a table's visible rows. A table borrows its session, and this does not, so it can
/// be kept while the user scrolls.
pub(crate) struct Sheet {
    columns: Vec<SheetColumn>,
    rows: Vec<SheetRow>,
    /// The order that the rows are in.
    sort: Option<Sort>,
}

struct SheetColumn {
    column: Column,
    /// One for each row.
    values: Vec<Value>,
    /// For each row, what stands beside its value, such as a share; empty when nothing does.
    asides: Vec<Value>,
    /// The amount that fills a bar.
    largest: u64,
}

struct SheetRow {
    /// Needed only where names repeat.
    key: Option<String>,
    colour: Option<u8>,
    branch: Option<Branch>,
}

impl Sheet {
    pub(crate) fn new(table: &Table, query: &TableQuery) -> Self {
        let lines = arrange(table, query, Branches::AsToggled);
        let mut columns: Vec<SheetColumn> = Vec::new();
        for at in table.columns_in(Place::Page) {
            let column = table.columns()[at].clone();
            let values: Vec<Value> = lines.iter().map(|line| table.value(line.row, at)).collect();
            match columns.last_mut() {
                Some(before) if column.is_aside => before.asides = values,
                _ => {
                    let largest = largest_part(table, at, &lines);
                    columns.push(SheetColumn { column, values, asides: Vec::new(), largest });
                }
            }
        }
        // What was measured in no row gets no column. A filter does not change the columns.
        let all_rows = || lines.iter().map(|line| line.row).chain(0..table.row_count());
        let is_measured = |column: &SheetColumn| {
            let at = table.columns().iter().position(|known| *known == column.column).unwrap_or(0);
            all_rows().next().is_none()
                || column.asides.iter().any(|aside| *aside != Value::Missing)
                || all_rows().any(|row| table.value(row, at) != Value::Missing)
        };
        columns.retain(is_measured);
        let row = |line: &Line| SheetRow {
            key: table.key(line.row).map(key_text),
            colour: table.colour(line.row),
            branch: line.branch,
        };
        let order = wanted_order(table, query).or(own_order(table));
        let sort =
            order.map(|(at, ascending)| Sort { column: table.columns()[at].id.clone(), ascending });
        Self { columns, rows: lines.iter().map(row).collect(), sort }
    }

    /// The rows at these positions. A table that has shrunk beneath the screen still fills it.
    pub(crate) fn page(&self, range: Range<u32>) -> Rows {
        let count = self.rows.len() as u32;
        let first = range.start.min(count.saturating_sub(range.len() as u32));
        Rows {
            columns: self.columns.iter().map(|column| heading(&column.column)).collect(),
            sort: self.sort.clone(),
            count,
            first,
            rows: (first as usize..self.rows.len())
                .take(range.len())
                .map(|at| self.row(at))
                .collect(),
        }
    }

    /// The position of the row with this key.
    pub(crate) fn find(&self, key: &str) -> Option<u32> {
        (0..self.rows.len()).find(|at| self.key(*at) == key).map(|at| at as u32)
    }

    /// The key of the first row whose name matches a filter; empty if there is none.
    pub(crate) fn first_match(&self, filter: &str) -> &str {
        let pattern = Pattern::plain(filter);
        (0..self.rows.len())
            .find(|at| pattern.matches(self.name(*at)))
            .map_or("", |at| self.key(at))
    }

    fn name(&self, at: usize) -> &str {
        match self.columns.first().map(|names| &names.values[at]) {
            Some(Value::Text(name)) => name,
            _ => "",
        }
    }

    fn key(&self, at: usize) -> &str {
        self.rows[at].key.as_deref().unwrap_or(self.name(at))
    }

    fn row(&self, at: usize) -> Row {
        let mut cells = Vec::new();
        for column in &self.columns {
            let mut cell = cell(&column.column, &column.values[at], column.largest);
            if let Some(aside) = column.asides.get(at).filter(|aside| **aside != Value::Missing) {
                cell.percent = aside.readable();
            }
            cells.push(cell);
        }
        let SheetRow { colour, branch, .. } = self.rows[at];
        Row { key: self.key(at).into(), name: self.name(at).into(), colour, branch, cells }
    }
}

/// The largest amount of a column with bars, among the rows that are visible or filtered out.
fn largest_part(table: &Table, column: usize, lines: &[Line]) -> u64 {
    if !matches!(table.columns()[column].holds, ColumnType::Part(_)) {
        return 0;
    }
    let mut largest = 0;
    for row in lines.iter().map(|line| line.row).chain(0..table.row_count()) {
        if let Value::Amount(amount, _) | Value::AtLeast(amount, _) = table.value(row, column) {
            largest = largest.max(amount);
        }
    }
    largest
}

fn key_text(key: RowKey) -> String {
    match key {
        RowKey::Text(text) => text,
        RowKey::Path(names) => names.join(PATH_SEPARATOR),
        RowKey::Threads(selection) => Route::of_threads(&selection).fragment(),
    }
}

/// All rows that match the filter, as CSV or Markdown. Those of a tree also get their depth.
pub(crate) fn copy(
    mut table: Table,
    query: &TableQuery,
    as_markdown: bool,
) -> Result<String, String> {
    let lines = arrange(&table, query, Branches::AllOpen);
    if lines.len() > MOST_COPIED && lines[0].branch.is_some() {
        let most = units::count(MOST_COPIED as u64);
        return Err(format!(
            "The tree has more than {most} rows. Filter it, or export folded stacks."
        ));
    }
    let depths: std::collections::BTreeMap<usize, u32> =
        lines.iter().filter_map(|line| Some((line.row, line.branch?.depth))).collect();
    if !depths.is_empty() {
        let depth = move |row| Value::Count(depths[&row].into());
        table.add_column(Column::new("depth", "Depth"), ColumnType::Count, depth);
    }
    let rows = lines.iter().map(|line| line.row).collect();
    let printout = Printout::for_copy(&table, rows).without_empty_columns();
    Ok(if as_markdown { printout.markdown().to_string() } else { printout.csv().to_string() })
}
