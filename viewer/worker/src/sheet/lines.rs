//! Which rows of a table are visible, and in which order.

use perfolio_analysis::table::{Nesting, Table, Value};
use perfolio_analysis::view::{Pattern, digest};
use perfolio_viewer_protocol::{Branch, TableQuery};

/// One visible row.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// Its number in the table.
    pub(super) row: usize,
    /// Its place, if the table is shown as a tree.
    pub(super) branch: Option<Branch>,
}

/// An inverted tree can be far larger than its profile, so a copy of a tree ends after this many rows.
pub(super) const MOST_COPIED: usize = 500_000;

/// Which rows of a tree show the rows inside them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Branches {
    AsToggled,
    AllOpen,
}

/// A column's position in the table, and whether it ascends.
pub(super) type SortOrder = (usize, bool);

pub(super) fn column_with_id(table: &Table, id: &str) -> Option<usize> {
    table.columns().iter().position(|column| column.id == id)
}

/// The order that the user asked for, unless the table has no such column.
pub(super) fn wanted_order(table: &Table, query: &TableQuery) -> Option<SortOrder> {
    let sort = query.sort.as_ref()?;
    Some((column_with_id(table, &sort.column)?, sort.ascending))
}

/// The order that the table says its rows are in.
pub(super) fn own_order(table: &Table) -> Option<SortOrder> {
    Some((column_with_id(table, table.sorted_by?)?, false))
}

/// The visible rows. A filter makes a tree flat, unless the tree applies the filter itself.
pub(super) fn arrange(table: &Table, query: &TableQuery, branches: Branches) -> Vec<Line> {
    let mut rows: Vec<usize> = (0..table.row_count()).collect();
    match &table.nesting {
        Nesting::Flat => {}
        Nesting::Unfolding { children, starts_open } => {
            return unfold(table, query, branches, children, starts_open);
        }
        Nesting::Parents { parent, starts_open } => {
            if query.filter.is_empty() && rows.iter().any(|row| parent(*row).is_some()) {
                // The outermost rows come first, and then the children of each row.
                let list = |parent: Option<usize>| parent.map_or(0, |row| row + 1);
                let mut children = vec![Vec::new(); rows.len() + 1];
                for row in rows {
                    children[list(parent(row))].push(row);
                }
                return unfold(
                    table,
                    query,
                    branches,
                    &|parent| children[list(parent)].clone(),
                    starts_open,
                );
            }
            rows = sorted(table, rows, own_order(table));
        }
    }
    if !query.filter.is_empty() {
        let pattern = Pattern::plain(&query.filter);
        rows.retain(|row| pattern.matches(&table.name(*row)));
    }
    let rows = sorted(table, rows, wanted_order(table, query));
    rows.into_iter().map(|row| Line { row, branch: None }).collect()
}

/// The rows of a tree that lie in open branches, in preorder.
fn unfold(
    table: &Table,
    query: &TableQuery,
    branches: Branches,
    children: &dyn Fn(Option<usize>) -> Vec<usize>,
    starts_open: &dyn Fn(usize) -> bool,
) -> Vec<Line> {
    let order = wanted_order(table, query);
    let mut lines = Vec::new();
    // Rows still to visit, the next one last, each with the id and the depth of its parent's children.
    let mut pending = Vec::new();
    pending.extend(sorted(table, children(None), order).into_iter().rev().map(|row| (row, 0, 0)));
    while let Some((row, parent_id, depth)) = pending.pop()
        && (branches == Branches::AsToggled || lines.len() <= MOST_COPIED)
    {
        let id: u32 = digest(&format!("{parent_id:x};{}", table.name(row)));
        let toggled = query.toggled.iter().find(|entry| entry.0 == id);
        let is_open = branches == Branches::AllOpen
            || toggled.map_or_else(|| starts_open(row), |entry| entry.1);
        let inside = children(Some(row));
        let open = (!inside.is_empty()).then_some(is_open);
        lines.push(Line { row, branch: Some(Branch { id, depth, open }) });
        if is_open {
            pending.extend(
                sorted(table, inside, order).into_iter().rev().map(|row| (row, id, depth + 1)),
            );
        }
    }
    lines
}

/// Equal rows keep their order.
fn sorted(table: &Table, rows: Vec<usize>, order: Option<SortOrder>) -> Vec<usize> {
    let Some((column, ascending)) = order else { return rows };
    let mut keyed: Vec<(Value, usize)> =
        rows.into_iter().map(|row| (table.value(row, column), row)).collect();
    keyed.sort_by(|a, b| a.0.compare(&b.0, ascending));
    keyed.into_iter().map(|(_, row)| row).collect()
}
