//! The passes, by name and as a tree, and their slowest calls.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::rc::Rc;

use hashbrown::HashMap;
use perfolio_bundle::{PassCounter, Unit};

use super::calltree::OPEN_SHARE;
use super::input::Input;
use super::spread::variation_by_name;
use crate::diff::Topic;
use crate::sorting::OrderByKey;
use crate::table::{Column, ColumnType, Place, RowKey, Table, TableBuilder, Value, Whole};
use crate::view::Colours;
use crate::{Distribution, PassRow, PassTable};

/// A tree with no more rows than this starts all open.
const SMALL_TREE: usize = 40;

/// One row per pass name.
pub(super) fn by_name<'a>(input: &Input<'a>) -> Table<'a> {
    with_rows(input, input.results.passes(input, false), |passes| &passes.flat).finish()
}

/// One row per place of a pass among the others.
pub(super) fn tree<'a>(input: &Input<'a>) -> Table<'a> {
    let starts_open = |passes: &PassTable, at: usize| {
        let heavy = passes.total_ns.unwrap_or(0) as f64 * OPEN_SHARE;
        passes.tree.len() <= SMALL_TREE || passes.tree[at].total_ns as f64 >= heavy
    };
    with_rows(input, input.results.passes(input, true), |passes| &passes.tree)
        .nested(|passes, at| passes.tree[at].parent, starts_open)
        .finish()
}

fn with_rows<'a>(
    input: &Input<'a>,
    passes: Rc<PassTable>,
    rows: fn(&PassTable) -> &[PassRow],
) -> TableBuilder<'a, PassTable> {
    let (session, bytes) = (input.session, &Unit::new("bytes"));
    let whole = Whole { unit: &Unit::nanoseconds(), amount: passes.total_ns };
    let of_calls = |id: &str, label: &str| Column::new(id, label).only_in(&[Place::Report]);
    let duration = move |figure: fn(Distribution) -> u64| {
        move |passes: &PassTable, at: usize| {
            passes.details(session, &rows(passes)[at]).durations.map(figure)
        }
    };
    let variation = variation(input, passes.clone());
    let table = TableBuilder::new("Passes", rows(&passes).len(), passes.clone())
        .name("Pass", move |passes, at| rows(passes)[at].name.clone())
        .part(Column::new("total", "Total"), None, whole, move |passes, at| {
            Some(rows(passes)[at].total_ns)
        })
        .share(
            Column::new("total-spread", "Total ±").minor().not_in_report(),
            move |passes, at| variation(&rows(passes)[at]),
        )
        .time(Column::new("self", "Self").lesser(), move |passes, at| rows(passes)[at].self_ns)
        .time(Column::new("on-cpu", "On CPU").in_report_as("CPU").lesser(), move |passes, at| {
            rows(passes)[at].cpu_ns
        });
    with_counters(table, &passes, rows)
        .time(Column::new("waiting", "Waiting").minor(), move |passes, at| {
            rows(passes)[at].waiting_ns
        })
        .time(Column::new("wall-share", "Wall share").minor(), move |passes, at| {
            rows(passes)[at].wall_share_ns
        })
        .amount(Column::new("allocated", "Allocated").lesser(), bytes, move |passes, at| {
            rows(passes)[at].allocated_bytes
        })
        .column(
            Column::new("growth", "Net growth").lesser(),
            ColumnType::Amount(bytes.clone()),
            move |passes, at| {
                let growth = rows(passes)[at].growth_bytes();
                Value::mean(growth.map(|bytes| bytes as f64), &Unit::new("bytes"))
            },
        )
        .count(Column::new("calls", "Calls").minor(), move |passes, at| rows(passes)[at].calls)
        .share(Column::new("in-spans", "In spans").lesser(), move |passes, at| {
            passes.share_in_spans(session, &rows(passes)[at])
        })
        .time(of_calls("median", "Median"), duration(|of| of.p50))
        .time(of_calls("p99", "p99"), duration(|of| of.p99))
        .time(of_calls("max", "Max"), duration(|of| of.max))
        .keyed(move |passes, at| {
            RowKey::Path(PassRow::path(rows(passes), at).into_iter().map(Into::into).collect())
        })
        .coloured(move |passes, at| Colours::of_name(&rows(passes)[at].name))
        .sorted_by("total")
}

/// Adds a column for each counter that the passes have of their own. Their CPU time has one already.
fn with_counters<'a>(
    mut table: TableBuilder<'a, PassTable>,
    passes: &PassTable,
    rows: fn(&PassTable) -> &[PassRow],
) -> TableBuilder<'a, PassTable> {
    let has = |counter| rows(passes).iter().any(|row| row.count(counter).is_some());
    if has(PassCounter::Instructions) {
        let of =
            move |passes: &PassTable, at: usize| rows(passes)[at].count(PassCounter::Instructions);
        table = table
            .count(Column::new("instructions", "Instructions"), move |passes, at| {
                Some(of(passes, at)?.total)
            })
            .count(
                Column::new("self-instructions", "Self instructions").minor(),
                move |passes, at| Some(of(passes, at)?.own),
            )
            .column(Column::new("ipc", "IPC").lesser(), ColumnType::Mixed, move |passes, at| {
                rows(passes)[at].ipc().map_or(Value::Missing, Value::Ratio)
            });
    }
    for (counter, label) in [
        (PassCounter::Cycles, "Cycles"),
        (PassCounter::CacheMisses, "Cache misses"),
        (PassCounter::BranchMisses, "Branch misses"),
        (PassCounter::PageFaults, "Page faults"),
    ] {
        if has(counter) {
            table = table.count(Column::new(counter.event(), label).minor(), move |passes, at| {
                Some(rows(passes)[at].count(counter)?.total)
            });
        }
    }
    table
}

/// How much a row's total varies over repeats. That is known by name, so it fits a place in the tree
/// only if the pass has all its time there.
fn variation<'a>(
    input: &Input<'a>,
    passes: Rc<PassTable>,
) -> impl Fn(&PassRow) -> Option<f64> + use<'a> {
    let by_name = variation_by_name(input, Topic::Passes);
    let totals = LazyCell::new(move || {
        passes.flat.iter().map(|row| (row.name.clone(), row.total_ns)).collect::<HashMap<_, _>>()
    });
    move |row| by_name(&row.name).filter(|_| totals.get(&row.name) == Some(&row.total_ns))
}

/// The longest calls that name their subject.
pub(super) fn slowest_calls<'a>(input: &Input<'a>) -> Table<'a> {
    struct Call {
        duration_ns: u64,
        pass: String,
        subject: String,
    }
    let passes = input.results.passes(input, false);
    let mut calls = Vec::new();
    let slowest = passes.selected_slowest(input.session, &input.selection);
    for (row, of_row) in passes.flat.iter().zip(slowest) {
        for call in of_row {
            if let Some(subject) = call.subject {
                calls.push(Call { duration_ns: call.duration_ns, pass: row.name.clone(), subject });
            }
        }
    }
    drop(passes);
    calls.order_by_key(|call| Reverse(call.duration_ns));
    TableBuilder::of_rows("Slowest calls", calls)
        .name("Subject", |calls, at| calls[at].subject.clone())
        .time(Column::new("time", "Time"), |calls, at| Some(calls[at].duration_ns))
        .text(Column::new("pass", "Pass"), |calls, at| Some(calls[at].pass.clone()))
        .sorted_by("time")
        .finish()
}
