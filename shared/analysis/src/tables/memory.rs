//! Who holds memory, and how much each process had.

use perfolio_bundle::Unit;

use super::input::Input;
use crate::sorting::OrderByKey;
use crate::table::{Column, Table, TableBuilder, Whole};
use crate::threads::process_label;
use crate::units;
use crate::view::short_name;

/// A profile's weight by its first caller outside the allocators and the containers.
pub(super) fn holders<'a>(input: &Input<'a>) -> Table<'a> {
    let (session, outline, unit) = (input.session, input.top_down(), input.unit());
    let total = outline.borrow().tree().total();
    let rows = outline.borrow().tree().holders(session);
    let whole = Whole { unit: &unit, amount: Some(total) };
    let title =
        format!("Holders in {}: {}", input.profile_name(), units::amount_with_unit(total, &unit));
    TableBuilder::of_rows(title, rows)
        .name("Holder", move |rows, at| session.label(rows[at].function).into())
        .part(Column::new("self", "Amount").self_weight(), Some("share"), whole, |rows, at| {
            Some(rows[at].weight)
        })
        .partial_if(|rows, at| rows[at].is_partial)
        .text(Column::new("through", "Mostly through").minor(), move |rows, at| {
            rows[at]
                .through
                .filter(|_| !session.is_folded())
                .map(|function| short_name(session.function_name(function)))
        })
        .sorted_by("self")
        .finish()
}

/// Each process whose heap or resident size is known.
pub(super) fn by_process<'a>(input: &Input<'a>) -> Table<'a> {
    let (session, bytes) = (input.session, &Unit::new("bytes"));
    let mut rows = session.process_memory(&input.selection);
    rows.retain(|(_, _, process)| process.peak.is_some() || !process.resident.is_empty());
    rows.order_by_key(|(_, _, process)| std::cmp::Reverse(process.max_resident_bytes));
    let has_runs = session.runs(&input.selection).count() > 1;
    TableBuilder::of_rows("Memory by process", rows)
        .name("Process", |rows, at| process_label(&rows[at].1.threads[rows[at].2.thread.index()]))
        .amount(Column::new("total", "Resident"), bytes, |rows, at| rows[at].2.max_resident_bytes)
        .amount(Column::new("files", "In files").minor(), bytes, |rows, at| rows[at].2.file_bytes)
        .amount(Column::new("heap", "Heap peak"), bytes, |rows, at| Some(rows[at].2.peak?.bytes))
        .amount(Column::new("error", "Error").minor(), bytes, |rows, at| {
            Some(rows[at].2.peak?.error_bytes)
        })
        .time(Column::new("at", "At").lesser(), |rows, at| Some(rows[at].2.peak?.time_ns))
        .text(Column::new("pass", "In pass").lesser(), move |rows, at| {
            let (_, pass) = session.tables().split(rows[at].2.peak?.pass?)?;
            Some(session.tables().frame_name(pass).into())
        })
        .text(Column::new("run", "Run").minor(), move |rows, at| {
            has_runs.then(|| session.run_labels()[rows[at].0].clone())
        })
        .sorted_by("total")
        .finish()
}
