//! Folding light passes, and keeping fewer of their single calls.

use std::cmp::Reverse;

use perfolio_bundle::{PassTimes, Span, Spans};

use super::copier::{PathFolding, RunCopier};
use crate::passes::times::keep_slowest;
use crate::selection::RunFilter;
use crate::sorting::OrderByKey;
use crate::{Selection, TimeRange};

/// From this much room per row on, a pass keeps its histogram and its slowest calls.
const ROOM_FOR_DURATIONS: usize = 8;

/// A timeline on screen has this many spans at any detail.
const LEAST_SPANS: usize = 8;

pub(super) fn totals(copier: &mut RunCopier, old_rows: &[PassTimes]) -> Vec<PassTimes> {
    let mut rows = Vec::new();
    for old in old_rows {
        let PassTimes {
            path,
            thread,
            calls,
            total_ns,
            self_ns,
            unfinished,
            ref durations,
            ref slowest,
            // The row itself is given to the ranking, below.
            subjects: _,
        } = *old;
        let (path, folding) = copier.pass_path(path);
        let subjects = match copier.kept.subjects {
            Some((ranked, detail)) if folding == PathFolding::Unchanged => {
                ranked.copy(copier.tables, old, detail, copier.rewriter)
            }
            _ => Vec::new(),
        };
        rows.push(PassTimes {
            path,
            thread: copier.threads.copy(thread),
            calls,
            total_ns: if folding == PathFolding::AtOuterPass { 0 } else { total_ns },
            self_ns,
            unfinished,
            durations: durations.clone(),
            // Their subjects are copied below, once it is known which calls stay.
            slowest: slowest.clone(),
            subjects,
        });
    }
    let mut rows = add_up(rows);
    let room_per_row = copier.room / rows.len().max(1);
    for row in &mut rows {
        if room_per_row < ROOM_FOR_DURATIONS {
            row.durations = None;
        }
        row.slowest.truncate(2 * room_per_row / ROOM_FOR_DURATIONS);
        for call in &mut row.slowest {
            *call = copier.rewriter.instance(*call);
        }
    }
    rows
}

/// One row per path and thread.
pub(super) fn add_up(mut rows: Vec<PassTimes>) -> Vec<PassTimes> {
    rows.order_by_key(|row| (row.path, row.thread));
    let mut sums: Vec<PassTimes> = Vec::new();
    for row in rows {
        match sums.last_mut() {
            Some(sum) if (sum.path, sum.thread) == (row.path, row.thread) => add_row(sum, row),
            _ => sums.push(row),
        }
    }
    sums.iter_mut().for_each(PassTimes::add_up_equal_subjects);
    sums
}

fn add_row(sum: &mut PassTimes, row: PassTimes) {
    let PassTimes {
        path: _,
        thread: _,
        calls,
        total_ns,
        self_ns,
        unfinished,
        durations,
        slowest,
        subjects,
    } = row;
    sum.calls = sum.calls.zip(calls).map(|(a, b)| a + b);
    sum.total_ns += total_ns;
    sum.self_ns = sum.self_ns.zip(self_ns).map(|(a, b)| a + b);
    sum.unfinished += unfinished;
    sum.subjects.extend(subjects);
    if let Some(durations) = durations {
        sum.durations.get_or_insert_default().merge(&durations);
    }
    for call in slowest {
        keep_slowest(&mut sum.slowest, call, |call| call.duration_ns);
    }
}

/// The longest spans, those of the selected subject and the visible time first. Only a thread that
/// stays apart keeps any, because the spans of merged threads would cross.
pub(super) fn spans(copier: &mut RunCopier, old: &Spans) -> Spans {
    let time = copier.window.or(copier.selection.time);
    let filter = RunFilter::new(copier.old, &Selection { time, ..copier.selection.clone() });
    let mut chosen: Vec<Span> =
        old.iter().filter(|span| copier.threads.is_apart(span.thread)).collect();
    chosen.order_by_cached_key(|span| {
        let selected_ns = filter.overlap(TimeRange::lasting(span.start_ns, span.duration_ns));
        let has_subject = copier.selected_subject.is_some_and(|of| of.has(span.path, span.subject));
        Reverse((has_subject, selected_ns, span.duration_ns))
    });
    chosen.truncate(if filter.restricts_time() {
        copier.room + usize::from(copier.window.is_some()) * LEAST_SPANS
    } else {
        copier.room / 2
    });
    chosen.order_by_key(|span| span.start_ns);

    let mut spans = Spans::default();
    for Span { path, thread, start_ns, duration_ns, subject, unfinished } in chosen {
        let (path, folding) = copier.pass_path(path);
        if let Some(thread) = copier.threads.copy(Some(thread))
            && folding != PathFolding::AtOuterPass
        {
            let subject = subject.map(|subject| copier.rewriter.string(subject));
            spans.push(Span { path, thread, start_ns, duration_ns, subject, unfinished });
        }
    }
    spans.dropped = old.dropped.saturating_add((old.len() - spans.len()) as u64);
    spans
}
