//! Who spent a profile's weight.

use hashbrown::HashMap;

use super::input::Input;
use crate::table::{Column, ColumnType, Place, RowKey, Table, TableBuilder, Value, Whole};
use crate::{OTHER, Part, Selection, units};

/// A row with more than this share says nothing by itself, so it starts open.
const NEARLY_ALL: f64 = 0.9;

/// One row for all processes of one name.
pub(super) fn by_name<'a>(input: &Input<'a>) -> Table<'a> {
    let mut total = 0;
    input.session.samples(input.profile, &input.selection, &mut |_, sample| total += sample.weight);
    let whole = Whole { unit: &input.unit(), amount: Some(total) };
    let rows = input.session.processes(input.profile, &input.selection);
    let parts = other_wall_share(input).map(|at| input.session.processes(at, &input.selection));
    let shares: Option<HashMap<_, _>> =
        parts.map(|parts| parts.into_iter().map(|it| (it.name, it.weight)).collect());
    // A link may have kept a name in one run, and folded it in another.
    let named: u64 = rows.iter().filter(|row| row.name != OTHER).map(|row| row.weight).sum();
    let mut runs = input.session.runs(&input.selection).map(|(_, run)| run.info.abridged);
    let is_partial = named < total && runs.next() == Some(true) && runs.next().is_some();
    let is_partial = move |rows: &Vec<Part>, at: usize| is_partial && rows[at].name != OTHER;
    TableBuilder::of_rows(format!("Processes, {}", input.profile_name()), rows)
        .name("Name", |rows, at| rows[at].name.clone())
        .part(Column::new("total", "Total"), Some("share"), whole, |rows, at| Some(rows[at].weight))
        .partial_if(is_partial)
        .time(Column::new("wall-share", "Wall share"), move |rows, at| {
            Some(shares.as_ref()?.get(&rows[at].name).copied().unwrap_or(0))
        })
        .partial_if(is_partial)
        .count(Column::new("processes", "Processes"), |rows, at| rows[at].members)
        .sorted_by("total")
        .finish()
}

/// Runs, programs, their processes and their threads, with when each ran.
pub(super) fn tree<'a>(input: &Input<'a>) -> Table<'a> {
    let processes = input.session.process_table(input.profile, &input.selection);
    let total = processes.total;
    let whole = Whole { unit: &input.unit(), amount: Some(total) };
    let axis = input.session.time_axis(&Selection::default()).unwrap_or_default();
    let when = Column::new("when", "When").minor().only_in(&[Place::Page]);
    let in_text = |id, label| Column::new(id, label).only_in(&[Place::Report, Place::Copy]);
    TableBuilder::of_rows("Processes", processes.rows)
        .name("Process", |rows, at| rows[at].name.clone())
        .part(Column::new("total", "Total"), Some("share"), whole, |rows, at| Some(rows[at].weight))
        .time(Column::new("wall-share", "Wall share").lesser(), |rows, at| rows[at].wall_share_ns)
        .time(Column::new("elapsed", "Elapsed").lesser(), |rows, at| rows[at].elapsed_ns)
        .column(when, ColumnType::Activity(axis), |rows, at| match &rows[at].active[..] {
            [] => Value::Missing,
            active => Value::Activity(active.to_vec()),
        })
        .time(in_text("from", "From"), |rows, at| Some(rows[at].active.first()?.start_ns))
        .time(in_text("to", "To"), |rows, at| Some(rows[at].active.last()?.end_ns))
        .keyed(|rows, at| RowKey::Threads(rows[at].selection.clone()))
        .nested(
            |rows, at| rows[at].parent,
            move |rows, at| units::share(rows[at].weight, total) > NEARLY_ALL,
        )
        .sorted_by("total")
        .finish()
}

/// The profile `wall-share`, unless it is the one that the table shows anyway.
fn other_wall_share(input: &Input) -> Option<usize> {
    input.session.wall_share().filter(|profile| *profile != input.profile)
}
