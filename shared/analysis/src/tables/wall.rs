//! What holds up the wall clock: the idle stretches, the waits, and the lives of the processes.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use perfolio_bundle::{Process, Unit};

use super::input::Input;
use crate::sorting::OrderByKey;
use crate::table::{Column, Table, TableBuilder};
use crate::threads::process_name;
use crate::{function_behind, wall};

/// The stretches that left CPUs idle, in time order.
pub(super) fn stretches<'a>(input: &Input<'a>) -> Table<'a> {
    let run = input.session.typical_run(&input.selection).map(|(_, run)| &run.wall);
    let in_words = run.into_iter().flat_map(|clock| {
        let stretches = wall::idle_stretches(clock, &input.selection).into_iter();
        stretches.map(|stretch| (wall::in_words(clock, stretch), stretch.duration_ns))
    });
    TableBuilder::of_rows("Stretches with idle CPUs", in_words.collect::<Vec<_>>())
        .name("Stretch", |rows, at| rows[at].0.clone())
        .time(Column::new("elapsed", "Elapsed"), |rows, at| Some(rows[at].1))
        .unranked()
        .finish()
}

/// A profile of waits, by who waited where and for what. Threads wait side by side, so there is no total.
pub(super) fn waits<'a>(input: &Input<'a>) -> Table<'a> {
    let (session, tables) = (input.session, input.session.tables());
    let mut by_stack: HashMap<_, u64> = HashMap::new();
    session.samples(input.profile, &input.selection, &mut |run, sample| {
        let process =
            sample.thread.map(|it| process_name(&session.bundle().runs()[run].threads[it.index()]));
        *by_stack.entry((process, sample.stack)).or_default() += sample.weight;
    });
    let mut sums: BTreeMap<_, u64> = BTreeMap::new();
    for ((process, stack), weight) in by_stack {
        let reason = wall::reason(stack, tables).map(|frame| tables.frame_name(frame));
        *sums.entry((process, reason, function_behind(stack, tables))).or_default() += weight;
    }
    let mut rows = Vec::from_iter(sums);
    rows.order_by_key(|(_, weight)| std::cmp::Reverse(*weight));
    TableBuilder::of_rows(format!("Waits in {}", input.profile_name()), rows)
        .name("Process", |rows, at| rows[at].0.0.unwrap_or("no thread").into())
        .amount(Column::new("total", "Total"), &input.unit(), |rows, at| Some(rows[at].1))
        .partial_if(move |_, _| session.is_folded())
        .text(Column::new("reason", "Reason"), |rows, at| {
            Some(rows[at].0.1?.trim_matches(['[', ']']).into())
        })
        .text(Column::new("function", "Function").lesser(), |rows, at| rows[at].0.2.clone())
        .sorted_by("total")
        .finish()
}

/// Every process, in the order of their starts.
pub(super) fn lives<'a>(input: &Input<'a>) -> Table<'a> {
    with_lives("Processes in order of start", processes(input).iter().collect())
}

/// The chain of processes that ended last.
pub(super) fn critical_path<'a>(input: &Input<'a>) -> Table<'a> {
    let steps: Vec<_> = processes(input).iter().filter(|process| process.is_critical).collect();
    let (count, notable) = (steps.len(), wall::notable_processes(steps));
    match count - notable.len() {
        0 => with_lives("Likely critical path", notable),
        short => {
            with_lives(&format!("Likely critical path, without the {short} shortest"), notable)
        }
    }
}

fn processes<'a>(input: &Input<'a>) -> &'a [Process] {
    input.session.typical_run(&input.selection).map_or(&[], |(_, run)| &run.wall.processes)
}

fn with_lives<'a>(title: &str, processes: Vec<&'a Process>) -> Table<'a> {
    TableBuilder::of_rows(title, processes)
        .name("Process", |rows, at| format!("{} ({})", rows[at].name, rows[at].pid))
        .time(Column::new("from", "From"), |rows, at| Some(rows[at].start_ns))
        .time(Column::new("elapsed", "Elapsed"), |rows, at| Some(rows[at].duration_ns))
        .time(Column::new("on-cpu", "On CPU").in_report_as("CPU").lesser(), |rows, at| {
            rows[at].cpu_ns
        })
        .time(Column::new("wall-share", "Wall share").lesser(), |rows, at| rows[at].wall_share_ns)
        .amount(
            Column::new("peak-memory", "Peak memory").minor(),
            &Unit::new("bytes"),
            |rows, at| rows[at].max_rss_bytes,
        )
        .unranked()
        .finish()
}
