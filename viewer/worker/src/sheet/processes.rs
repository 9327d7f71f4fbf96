//! The table of runs, programs, processes and threads.

use perfolio_analysis::view::ProcessRow;
use perfolio_analysis::{TimeRange, units};
use perfolio_bundle::Unit;
use perfolio_formats::tables::Cell as Copied;
use perfolio_viewer_protocol::{Cell, ColumnKind, Need, Route, Table};

use super::nesting::nested;
use super::{Field, Line, Sheet, Value};
use crate::document::Document;

/// A row with more than this share says nothing by itself, so it starts open.
const NEARLY_ALL: f64 = 0.9;
/// A gap with less than this share of the axis is too thin to see.
const LEAST_GAP: f32 = 0.005;

pub(super) fn sheet(document: &Document, table: &Table) -> Sheet {
    let (scope, session) = (&table.scope, document.session(&table.scope));
    let processes = session.process_table(document.profile(scope), &scope.selection);
    let rows = &processes.rows;
    let fields = vec![
        Field::name("Process"),
        Field::share("Total", &document.unit(scope), Some(processes.total)),
        Field::number("Elapsed", &Unit::nanoseconds()).need(Need::Lesser),
        Field::new("When", ColumnKind::Time).need(Need::Minor),
    ];
    let axis = session.time_axis(&Default::default()).unwrap_or_default();
    let line = |at: usize| {
        let ProcessRow { name, selection, weight, active, elapsed_ns, .. } = &rows[at];

        let line = Line::new(name, [(*weight).into(), (*elapsed_ns).into(), when(active, axis)]);
        Line { key: Some(Route::of_threads(selection).fragment()), ..line }
    };
    let starts_open = |at: usize| units::share(rows[at].weight, processes.total) > NEARLY_ALL;
    let parents: Vec<_> = rows.iter().map(|row| row.parent).collect();
    nested(table, fields, &parents, &line, &starts_open)
}

fn when(active: &[TimeRange], axis: TimeRange) -> Value {
    let Some((first, last)) = active.first().zip(active.last()) else { return Value::Missing };
    let ends = [first.start_ns, last.end_ns];
    let [from, to] = ends.map(units::duration);
    let place = |time| units::share(time, axis.end_ns) as f32;
    let mut stretches: Vec<_> =
        active.iter().map(|range| place(range.start_ns)..place(range.end_ns)).collect();
    stretches.dedup_by(|next, kept| {
        let touches = next.start - kept.end < LEAST_GAP;
        kept.end = if touches { next.end } else { kept.end };
        touches
    });
    let cell = Cell { title: format!("{from} to {to}"), stretches, ..Cell::default() };
    let copied = ends.map(|end| Copied::amount(end, &Unit::nanoseconds()));
    Value::ready(cell, first.start_ns as f64, copied.into())
}
