//! Coarser times, fewer threads, fewer spans and shorter counter series.

use std::cmp::Reverse;

use perfolio_bundle::{Combine, Counters, Point, Run, Span, Spans, Thread, ThreadId};

use super::rows::{Fate, Kept};
use super::{Copier, OTHER};
use crate::counters::combine;
use crate::selection::RunFilter;
use crate::{Selection, TimeRange};

/// Threads are told apart when there is this much room for each.
const ROOM_PER_THREAD: usize = 100;
const ROOM_PER_POINT: usize = 32;

/// The instants that times are rounded down to: the bounds of the phases and of the selection.
pub(super) struct Cuts(Vec<u64>);

impl Cuts {
    pub(super) fn new(run: &Run, selection: &Selection, timeless: bool) -> Self {
        let phases = run
            .counters
            .phases
            .iter()
            .filter_map(|phase| Some(TimeRange::lasting(phase.start_ns?, phase.duration_ns?)));
        let mut cuts: Vec<u64> = phases
            .chain(selection.time)
            .flat_map(|range| [range.start_ns, range.end_ns])
            .chain([0])
            .collect();
        cuts.sort_unstable();
        cuts.dedup();
        cuts.retain(|_| !timeless);
        Self(cuts)
    }

    pub(super) fn round(&self, time: u64) -> Option<u64> {
        self.0[..self.0.partition_point(|cut| *cut <= time)].last().copied()
    }

    /// A wait as one part per stretch between cuts. The parts add up to its weight.
    pub(super) fn split(
        &self,
        wait: TimeRange,
        weight: u64,
    ) -> impl Iterator<Item = (Option<u64>, u64)> {
        let inside = &self.0[self.0.partition_point(|cut| *cut <= wait.start_ns)..];
        let inside = &inside[..inside.partition_point(|cut| *cut < wait.end_ns)];
        let offsets = move || inside.iter().map(move |cut| cut - wait.start_ns);
        let times =
            std::iter::once(self.round(wait.start_ns)).chain(inside.iter().map(|cut| Some(*cut)));
        times.zip(
            std::iter::once(0)
                .chain(offsets())
                .zip(offsets().chain([weight]))
                .map(|(from, to)| to - from),
        )
    }
}

/// The threads that stay apart; the others become one.
pub(super) struct Threads<'a> {
    old: &'a [Thread],
    apart: Vec<bool>,
    merged: bool,
    /// The new id of each old thread, and last that of the rest.
    ids: Vec<Option<ThreadId>>,
    new: Vec<Thread>,
}

impl<'a> Threads<'a> {
    pub(super) fn new(run: &'a Run, selection: &Selection, room: usize, merged: bool) -> Self {
        let filter = RunFilter::new(run, selection);
        let fits = run.threads.len() <= 1 || run.threads.len() * ROOM_PER_THREAD <= room;
        let chosen = selection.process.is_some() || selection.thread.is_some();
        let apart = (0..run.threads.len() as u32)
            .map(|id| fits || (chosen && filter.has_thread(Some(ThreadId(id)))))
            .collect();
        Self {
            old: &run.threads,
            apart,
            merged,
            ids: vec![None; run.threads.len() + 1],
            new: Vec::new(),
        }
    }

    /// Whether the run is about to be joined with others, and so keeps no threads or times.
    pub(super) fn are_merged(&self) -> bool {
        self.merged
    }

    pub(super) fn copy(&mut self, thread: Option<ThreadId>) -> Option<ThreadId> {
        let old = thread.filter(|_| !self.merged)?.index();
        let slot = if self.apart[old] { old } else { self.old.len() };
        Some(*self.ids[slot].get_or_insert_with(|| {
            let rest = || Thread { name: OTHER.into(), process: OTHER.into(), ..Thread::default() };
            self.new.push(self.old.get(slot).cloned().unwrap_or_else(rest));
            ThreadId(self.new.len() as u32 - 1)
        }))
    }

    pub(super) fn finish(self) -> Vec<Thread> {
        self.new
    }
}

impl Copier<'_> {
    /// The longest spans, those in the selected time first. Their threads stay apart, or they would cross.
    pub(super) fn spans(
        &mut self,
        run: &Run,
        kept: &Kept,
        threads: &mut Threads,
        room: usize,
    ) -> Spans {
        let filter = RunFilter::new(run, &self.view.selection);
        let mut spans: Vec<Span> = run
            .spans
            .iter()
            .filter(|span| !threads.merged && threads.apart[span.thread.index()])
            .collect();
        spans.sort_by_key(|span| {
            Reverse((
                filter.overlap(TimeRange::lasting(span.start_ns, span.duration_ns)),
                span.duration_ns,
            ))
        });
        spans.truncate(if filter.restricts_time() { room } else { room / 2 });
        spans.sort_by_key(|span| span.start_ns);
        let copy = |span: Span| {
            let (path, fate) = self.pass_path(span.path, kept);
            let thread = threads.copy(Some(span.thread)).filter(|_| fate != Fate::Inside)?;
            Some(Span {
                path,
                thread,
                subject: span.subject.map(|subject| self.rewriter.string(subject)),
                ..span
            })
        };
        let mut copied: Spans = spans.into_iter().filter_map(copy).collect();
        copied.dropped = run.spans.dropped.saturating_add((run.spans.len() - copied.len()) as u64);
        copied
    }
}

/// Every phase's totals, with the split by CPU and the series as far as there is room.
pub(super) fn counters(old: &Counters, selection: &Selection, room: usize) -> Counters {
    let mut counters = old.clone();
    let series_count =
        counters.events.iter().map(|counter| counter.series.len()).sum::<usize>().max(1);
    let points = 4 * room / ROOM_PER_POINT / series_count;
    for counter in &mut counters.events {
        counter.series.retain(|_| points >= 8 && counter.combine == Combine::Sum);
        for series in &mut counter.series {
            let join = |run: &[Point]| Point {
                end_ns: run[run.len() - 1].end_ns,
                value: combine(Combine::Sum, run.iter().map(|point| point.value)),
            };
            series.points = series
                .points
                .chunks(series.points.len().div_ceil(points).max(1))
                .map(join)
                .collect();
        }
    }
    let readings: usize = counters.phases.iter().map(|phase| phase.readings.len()).sum();
    if selection.cpu.is_none() && readings > 2 * room {
        for phase in &mut counters.phases {
            phase.readings.sort_by_key(|reading| reading.counter);
            let over_cpus = |same: &[perfolio_bundle::Reading]| perfolio_bundle::Reading {
                cpu: None,
                value: combine(
                    old.events[same[0].counter as usize].combine,
                    same.iter().map(|reading| reading.value),
                ),
                coverage: same.iter().filter_map(|reading| reading.coverage).reduce(f32::min),
                ..same[0]
            };
            phase.readings =
                phase.readings.chunk_by(|a, b| a.counter == b.counter).map(over_cpus).collect();
        }
    }
    counters
}
