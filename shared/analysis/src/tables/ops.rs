//! Op histograms, and the procedures that run the ops.

use perfolio_bundle::Unit;

use super::input::Input;
use crate::table::{Column, Table, TableBuilder, Whole};
use crate::{OpRow, units};

/// The ops of the procedure that is the input's item, or all.
pub(super) fn table<'a>(input: &Input<'a>) -> Table<'a> {
    let all = input.session.ops(&input.selection);
    let rows = match input.item {
        None => all.ops,
        Some(name) => all
            .procedures
            .into_iter()
            .find(|row| row.name == name)
            .map_or(Vec::new(), |row| row.ops),
    };
    counts("Op", rows)
}

/// The procedures that run the op that is the input's item, or all.
pub(super) fn procedures<'a>(input: &Input<'a>) -> Table<'a> {
    let all = input.session.ops(&input.selection);
    let rows = match input.item {
        None => all
            .procedures
            .into_iter()
            .map(|row| OpRow { name: row.name, count: row.total })
            .collect(),
        Some(op) => all.procedures_running(op),
    };
    counts("Procedure", rows)
}

fn counts<'a>(label: &str, rows: Vec<OpRow>) -> Table<'a> {
    let total = rows.iter().map(|row| row.count).sum();
    let whole = Whole { unit: &Unit::count(), amount: Some(total) };
    TableBuilder::of_rows(format!("{label}s: {}", units::count(total)), rows)
        .name(label, |rows, at| rows[at].name.clone())
        .part(Column::new("count", "Count"), Some("share"), whole, |rows, at| Some(rows[at].count))
        .sorted_by("count")
        .finish()
}

/// One row for each op of each procedure.
pub(super) fn per_procedure<'a>(input: &Input<'a>) -> Table<'a> {
    struct Row {
        procedure: String,
        all_ops: u64,
        op: OpRow,
    }
    let mut rows = Vec::new();
    for procedure in input.session.ops(&input.selection).procedures {
        for op in procedure.ops {
            rows.push(Row { procedure: procedure.name.clone(), all_ops: procedure.total, op });
        }
    }
    TableBuilder::of_rows("Ops per procedure", rows)
        .name("Procedure", |rows, at| rows[at].procedure.clone())
        .count(Column::new("all-ops", "All ops"), |rows, at| Some(rows[at].all_ops))
        .count(Column::new("count", "Count"), |rows, at| Some(rows[at].op.count))
        .share(Column::new("share", "Share"), |rows, at| {
            Some(units::share(rows[at].op.count, rows[at].all_ops))
        })
        .text(Column::new("op", "Op"), |rows, at| Some(rows[at].op.name.clone()))
        .finish()
}
