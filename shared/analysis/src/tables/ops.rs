//! Op histograms, the procedures that run the ops, and the guest code behind a host function.

use std::cmp::Reverse;
use std::rc::Rc;

use perfolio_bundle::{Partial, Unit};

use super::input::Input;
use crate::ops::by_time;
use crate::sorting::OrderByKey;
use crate::table::{Column, ColumnType, RowKey, Table, TableBuilder, Value, Whole};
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
    counts(input, "Op", rows)
}

/// The procedures that run the op that is the input's item, or all.
pub(super) fn procedures<'a>(input: &Input<'a>) -> Table<'a> {
    let all = input.session.ops(&input.selection);
    let rows = input.item.map_or_else(|| all.procedure_sums(), |op| all.procedures_running(op));
    counts(input, "Procedure", rows)
}

fn counts<'a>(input: &Input<'a>, label: &str, rows: Vec<OpRow>) -> Table<'a> {
    let total = rows.iter().map(|row| row.count).sum();
    let total_ns = total_time(&rows);
    let mut title = format!("{label}s: {}", units::count(total));
    title.extend(total_ns.map(|time_ns| format!(", and {} sampled", units::duration(time_ns))));
    let count = Column::new("count", "Count");
    let count = if total_ns.is_some() { count.lesser() } else { count };
    let whole = Whole { unit: &Unit::count(), amount: Some(total) };
    let table = TableBuilder::of_rows(title, by_time(rows))
        .name(label, |rows, at| rows[at].name.clone())
        .part(count, Some("share"), whole, |rows, at| Some(rows[at].count));
    if total_ns.is_none() {
        return table.sorted_by("count").finish();
    }
    let whole = Whole { unit: &Unit::nanoseconds(), amount: total_ns };
    let time = Column::new("time", "Time").self_weight();
    let table = table.part(time, Some("time %"), whole, |rows, at| rows[at].time_ns);
    let is_folded = input.session.is_folded();
    // An op is in a stack once at most, so its time is whole if its total as a function is.
    let (session, are_all_ops) = (input.session, label == "Op" && input.item.is_none());
    let is_whole = move |name: &str| {
        are_all_ops
            && session
                .function_named(name)
                .is_some_and(|op| !session.is_partial(op, Partial::TOTAL))
    };
    let table = table.partial_if(move |rows, at| is_folded && !is_whole(&rows[at].name));
    with_time_per_op(input, table, |row| row).sorted_by("time").finish()
}

/// `None` if there are no rows, or they have no times.
fn total_time(rows: &[OpRow]) -> Option<u64> {
    rows.first()?;
    rows.iter().map(|row| row.time_ns).sum()
}

/// Counts are those of whole runs, so a part of the time cannot be divided by them. In a
/// link, the times may be such parts.
fn with_time_per_op<'a, Row: 'a>(
    input: &Input,
    table: TableBuilder<'a, Vec<Row>>,
    op: fn(&Row) -> &OpRow,
) -> TableBuilder<'a, Vec<Row>> {
    if !input.selection.facets().is_empty() || input.session.is_folded() {
        return table;
    }
    let unit = Rc::new(Unit::nanoseconds());
    let holds = ColumnType::Amount(Unit::nanoseconds());
    table.column(Column::new("each", "Per op").lesser(), holds, move |rows, at| {
        match *op(&rows[at]) {
            // An op that no sample hit took too little time to be measured.
            OpRow { count: count @ 1.., time_ns: Some(time_ns @ 1..), .. } => {
                Value::Mean(time_ns as f64 / count as f64, unit.clone())
            }
            _ => Value::Missing,
        }
    })
}

/// One row for each op of each procedure.
pub(super) fn per_procedure<'a>(input: &Input<'a>) -> Table<'a> {
    struct Row {
        procedure: String,
        all_ops: u64,
        op: OpRow,
    }
    let mut procedures = input.session.ops(&input.selection).procedures;
    procedures.order_by_key(|procedure| Reverse(procedure.time_ns));
    let has_times = procedures.iter().any(|procedure| procedure.time_ns.is_some());
    let mut rows = Vec::new();
    for procedure in procedures {
        for op in by_time(procedure.ops) {
            rows.push(Row { procedure: procedure.name.clone(), all_ops: procedure.total, op });
        }
    }
    let mut table = TableBuilder::of_rows("Ops per procedure", rows)
        .name("Procedure", |rows, at| rows[at].procedure.clone())
        .count(Column::new("all-ops", "All ops"), |rows, at| Some(rows[at].all_ops))
        .count(Column::new("count", "Count"), |rows, at| Some(rows[at].op.count))
        .share(Column::new("share", "Share"), |rows, at| {
            Some(units::share(rows[at].op.count, rows[at].all_ops))
        });
    if has_times {
        table = table.time(Column::new("time", "Time"), |rows, at| rows[at].op.time_ns);
        let is_folded = input.session.is_folded();
        table = table.partial_if(move |_, _| is_folded);
        table = with_time_per_op(input, table, |row| &row.op);
    }
    table.text(Column::new("op", "Op"), |rows, at| Some(rows[at].op.name.clone())).finish()
}

/// The procedures and ops under which the host function that is the input's item ran.
pub(super) fn guest_code<'a>(input: &Input<'a>) -> Table<'a> {
    let times = input.session.guest_times(&input.selection, input.item.or(Some("")));
    let mut rows: Vec<((&str, &str), u64)> = times.into_iter().flatten().collect();
    rows.order_by_key(|&(names, time_ns)| (Reverse(time_ns), names));
    let total_ns = rows.iter().map(|(_, time_ns)| time_ns).sum();
    let whole = Whole { unit: &Unit::nanoseconds(), amount: Some(total_ns) };
    let is_folded = input.session.is_folded();
    TableBuilder::of_rows("Guest code", rows)
        .name("For guest code", |rows, at| format!("{} · {}", rows[at].0.0, rows[at].0.1))
        .part(Column::new("time", "Time"), Some("time %"), whole, |rows, at| Some(rows[at].1))
        .partial_if(move |_, _| is_folded)
        .keyed(|rows, at| RowKey::Path(vec![rows[at].0.0.into(), rows[at].0.1.into()]))
        .sorted_by("time")
        .finish()
}
