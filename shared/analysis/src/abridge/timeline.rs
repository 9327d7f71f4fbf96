//! Coarser times, fewer spans and shorter counter series.

use std::cmp::Reverse;

use perfolio_bundle::{Combine, Counters, Point, Run, Span, Spans};

use super::Copier;
use super::rows::{Fate, Kept};
use super::threads::Threads;
use crate::counters::combine;
use crate::selection::RunFilter;
use crate::view::Order;
use crate::{Selection, TimeRange};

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
        let mut spans: Vec<Span> =
            run.spans.iter().filter(|span| threads.is_apart(span.thread)).collect();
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
            phase.readings.order_by_key(|reading| reading.counter);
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
