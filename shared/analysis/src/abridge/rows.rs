//! Folding light passes, ops and callsites.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use perfolio_bundle::{
    Callsite, FrameKind, Histogram, Instance, Metric, MetricValue, OpCount, PassTimes, Run, StackId,
};

use super::threads::Threads;
use super::{Copier, OTHER, View};
use crate::passes::times::keep_slowest;
use crate::view::Order;
use crate::{Selection, Session};

/// From this much room per row on, a pass keeps its histogram and its slowest calls.
const ROOM_FOR_DURATIONS: usize = 8;

/// Each process that stays apart has its own copy of the stacks that it shares with others.
const MOST_PROCESSES: usize = 12;

/// The rows that stay, chosen over all runs so that their sums are exact.
pub(super) struct Kept {
    passes: HashSet<String>,
    processes: HashSet<String>,
    ops: HashSet<String>,
    procedures: HashSet<String>,
    callsites: HashSet<(String, i64)>,
}

impl Kept {
    pub(super) fn new(session: &Session, view: &View, detail: usize) -> Self {
        let all = Selection::default();
        let heaviest = |names: &mut dyn Iterator<Item = String>, count: usize| {
            names
                .take(count)
                .chain(view.pinned.iter().chain(&view.selection.pass).cloned())
                .collect::<HashSet<_>>()
        };
        let (passes, ops) = (session.passes(&all), session.ops(&all));
        let mut kept_passes =
            heaviest(&mut passes.flat.into_iter().map(|row| row.name), 2 + detail / 2);
        // A pass is only reached through those around it.
        for row in passes.tree.iter().rev() {
            if let Some(parent) = row.parent.filter(|_| kept_passes.contains(&row.name)) {
                kept_passes.insert(passes.tree[parent].name.clone());
            }
        }
        Self {
            passes: kept_passes,
            processes: (session.processes(0, &all).into_iter())
                .take((detail / 16).min(MOST_PROCESSES))
                .map(|part| part.name)
                .collect(),
            ops: heaviest(&mut ops.ops.into_iter().map(|row| row.name), 2 + detail / 4),
            procedures: heaviest(
                &mut ops.procedures.into_iter().map(|row| row.name),
                1 + detail / 8,
            ),
            callsites: session
                .callsites(&all)
                .rows
                .into_iter()
                .take(1 + detail / 8)
                .map(|row| (row.caller, row.id))
                .collect(),
        }
    }

    pub(super) fn has_process(&self, name: &str) -> bool {
        self.processes.contains(name)
    }
}

/// What became of a pass path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fate {
    Whole,
    /// Its innermost pass is now `[other]`.
    Folded,
    /// It lies inside a folded pass, whose total covers it.
    Inside,
}

impl Copier<'_> {
    pub(super) fn pass_path(&mut self, path: StackId, kept: &Kept) -> (StackId, Fate) {
        let tables = self.session.tables();
        let (mut whole, mut fate, mut at) = (path, Fate::Whole, path);
        while let Some((parent, frame)) = tables.split(at) {
            if !kept.passes.contains(tables.frame_name(frame)) {
                (whole, fate) = (parent, if at == path { Fate::Folded } else { Fate::Inside });
            }
            at = parent;
        }
        let whole = self.rewriter.stack(whole);
        if fate == Fate::Whole {
            return (whole, fate);
        }
        let other = self.rewriter.builder().named_frame(OTHER, FrameKind::Pass);
        (self.rewriter.builder().push(whole, other), fate)
    }

    pub(super) fn passes(
        &mut self,
        run: &Run,
        kept: &Kept,
        threads: &mut Threads,
        room: usize,
    ) -> Vec<PassTimes> {
        let mut rows = Vec::new();
        for old in &run.passes {
            let (path, fate) = self.pass_path(old.path, kept);
            let total_ns = if fate == Fate::Inside { 0 } else { old.total_ns };
            rows.push(PassTimes {
                path,
                thread: threads.copy(old.thread),
                total_ns,
                ..old.clone()
            });
        }
        let mut rows = add_up(rows);
        let room_per_row = room / rows.len().max(1);
        for row in &mut rows {
            row.durations.take_if(|_| room_per_row < ROOM_FOR_DURATIONS);
            row.slowest.truncate(2 * room_per_row / ROOM_FOR_DURATIONS);
            for call in &mut row.slowest {
                call.subject = call.subject.map(|subject| self.rewriter.string(subject));
            }
        }
        rows
    }

    pub(super) fn ops(&mut self, run: &Run, kept: &Kept) -> Vec<OpCount> {
        let tables = self.session.tables();
        let mut name = |id, kept: &HashSet<String>| {
            self.rewriter.builder().string(
                Some(tables.string(id)).filter(|name| kept.contains(*name)).unwrap_or(OTHER),
            )
        };
        let mut sums = BTreeMap::new();
        for row in &run.ops {
            *sums
                .entry((
                    row.procedure.map(|id| name(id, &kept.procedures)),
                    name(row.op, &kept.ops),
                ))
                .or_insert(0) += row.count;
        }
        sums.into_iter().map(|((procedure, op), count)| OpCount { procedure, op, count }).collect()
    }

    pub(super) fn callsites(&mut self, run: &Run, kept: &Kept) -> Vec<Callsite> {
        let is_kept = |site: &&Callsite| {
            kept.callsites
                .contains(&(self.session.tables().string(site.caller).to_owned(), site.id))
        };
        let (whole, folded): (Vec<&Callsite>, Vec<&Callsite>) =
            run.callsites.iter().partition(is_kept);
        let mut rows: Vec<Callsite> = whole
            .into_iter()
            .map(|site| Callsite { caller: self.rewriter.string(site.caller), ..site.clone() })
            .collect();
        if let Some(calls) = folded.iter().map(|site| site.calls).reduce(u64::saturating_add) {
            let caller = self.rewriter.builder().string(OTHER);
            rows.push(Callsite {
                caller,
                id: 0,
                calls,
                unique_evals: Vec::new(),
                total_evals: Vec::new(),
            });
        }
        rows
    }
}

/// A histogram with more buckets than there is room for keeps only its sum.
pub(super) fn metric(old: &Metric, room: usize) -> Metric {
    match &old.value {
        MetricValue::Histogram(values) if values.buckets.len() > room / 2 => {
            Metric { value: MetricValue::Counter(values.sum), ..old.clone() }
        }
        _ => old.clone(),
    }
}

/// One row per path and thread.
pub(super) fn add_up(mut rows: Vec<PassTimes>) -> Vec<PassTimes> {
    rows.order_by_key(|row| (row.path, row.thread));
    rows.dedup_by(|row, sum| {
        let is_same = (row.path, row.thread) == (sum.path, sum.thread);
        if is_same {
            sum.calls = sum.calls.zip(row.calls).map(|(a, b)| a + b);
            sum.self_ns = sum.self_ns.zip(row.self_ns).map(|(a, b)| a + b);
            sum.total_ns += row.total_ns;
            sum.unfinished += row.unfinished;
            row.durations.iter().for_each(|durations| {
                sum.durations.get_or_insert_with(Histogram::default).merge(durations)
            });
            row.slowest.iter().for_each(|call| {
                keep_slowest(&mut sum.slowest, *call, |call: &Instance| call.duration_ns)
            });
        }
        is_same
    });
    rows
}
