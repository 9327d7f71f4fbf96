//! A run over time at a glance: its activity, its phases and its counters.

use perfolio_bundle::{Combine, Counter, ProfileKind, Run, Series, Unit};
use serde::{Deserialize, Serialize};

use crate::{Selection, Session, TimeRange};

/// The thin timeline above every view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Strip {
    /// The length of the axis: that of the longest selected run.
    pub duration_ns: u64,
    /// The activity in equal slices of the axis, with the busiest at 1.
    pub activity: Vec<f32>,
    /// The part of it inside the selected pass, process, thread and CPU, on the same scale.
    pub selected: Vec<f32>,
    /// The phases of the first selected run, when it has more than one.
    pub phases: Vec<PhaseBand>,
}

/// One phase on a time axis.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PhaseBand {
    /// Its name.
    pub name: String,
    /// When it ran.
    pub range: TimeRange,
}

/// One event over time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CounterTrack {
    /// The event's name.
    pub event: String,
    /// The unit of its values.
    pub unit: Unit,
    /// Per CPU (`None` for all), its rate per second in equal slices; `None` where not counted.
    pub rates: Vec<(Option<u32>, Vec<Option<f64>>)>,
}

/// Equal slices of a range, over which weights are spread.
struct Slices {
    range: TimeRange,
    sums: Vec<f64>,
}

impl Slices {
    fn new(range: TimeRange, count: usize) -> Self {
        Self { range, sums: vec![0.0; count.max(1)] }
    }

    fn add(&mut self, during: TimeRange, weight: f64) {
        let scale = self.sums.len() as f64 / self.range.duration_ns().max(1) as f64;
        let place = |time: u64| (time as f64 - self.range.start_ns as f64) * scale;
        let (from, to) =
            (place(during.start_ns), place(during.end_ns.max(during.start_ns.saturating_add(1))));
        for slice in from.max(0.0) as usize..(to.ceil().max(0.0) as usize).min(self.sums.len()) {
            let inside = to.min(slice as f64 + 1.0) - from.max(slice as f64);
            self.sums[slice] += if to > from { weight * inside / (to - from) } else { weight };
        }
    }
}

/// The end of everything that a run has a time for; `None` when that is nothing.
pub(super) fn time_axis(run: &Run) -> Option<u64> {
    let samples = run
        .profiles
        .iter()
        .flat_map(|profile| profile.samples.iter())
        .filter_map(|sample| sample.time_ns);
    let series = run.counters.events.iter().flat_map(|counter| &counter.series);
    let points = series.filter_map(|series| series.points.last()).map(|point| point.end_ns);
    let last = samples
        .map(|time| time.saturating_add(1))
        .chain(run.spans.iter().map(|span| span.end_ns()))
        .chain(points)
        .max()?;
    Some(last.max(run.info.duration_ns.unwrap_or(0)))
}

pub(super) fn phase_bands(run: &Run) -> Vec<PhaseBand> {
    let phases = run.counters.phases.iter().filter(|_| run.counters.phases.len() > 1);
    phases
        .filter_map(|phase| {
            Some(PhaseBand {
                name: phase.name.clone(),
                range: TimeRange::lasting(phase.start_ns?, phase.duration_ns?),
            })
        })
        .collect()
}

impl Session {
    /// The strip for the selected runs; `None` when they have no times.
    pub fn strip(&self, selection: &Selection, slices: usize) -> Option<Strip> {
        let duration_ns = self.runs(selection).filter_map(|(_, run)| time_axis(run)).max()?;
        let axis = TimeRange::lasting(0, duration_ns);
        let all = self.activity(
            &Selection { run: selection.run.clone(), ..Selection::default() },
            axis,
            slices,
        );
        let selected = self.activity(
            &Selection { time: None, phase: None, ..selection.clone() },
            axis,
            slices,
        );
        let peak = all.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let scaled = |sums: Vec<f64>| sums.into_iter().map(|sum| (sum / peak) as f32).collect();
        let phases =
            self.runs(selection).next().map(|(_, run)| phase_bands(run)).unwrap_or_default();
        Some(Strip { duration_ns, activity: scaled(all), selected: scaled(selected), phases })
    }

    /// The counters of the first selected run over a range, for the selected CPU or each one.
    pub fn counter_tracks(
        &self,
        selection: &Selection,
        range: TimeRange,
        slices: usize,
    ) -> Vec<CounterTrack> {
        let chosen = |series: &&Series| {
            selection.cpu.is_none() || series.cpu.is_none() || series.cpu == selection.cpu
        };
        let track = |counter: &Counter| CounterTrack {
            event: counter.event.clone(),
            unit: counter.unit.clone(),
            rates: counter
                .series
                .iter()
                .filter(chosen)
                .map(|series| (series.cpu, rates(series, range, slices)))
                .collect(),
        };
        let events = self.runs(selection).take(1).flat_map(|(_, run)| &run.counters.events);
        events
            .filter(|counter| counter.combine == Combine::Sum)
            .map(track)
            .filter(|track| !track.rates.is_empty())
            .collect()
    }

    /// From single samples where there are some, else from spans, else from the first counter.
    fn activity(&self, selection: &Selection, axis: TimeRange, count: usize) -> Vec<f64> {
        let mut slices = Slices::new(axis, count);
        let timed = self
            .profiles()
            .iter()
            .position(|info| info.samples.is_some() && info.kind != ProfileKind::Waiting);
        if let Some(profile) = timed {
            let lasts = self.profiles()[profile].unit.is_time();
            self.samples(profile, selection, &mut |_, sample| {
                if let Some(time) = sample.time_ns {
                    slices.add(
                        TimeRange::lasting(time, if lasts { sample.weight } else { 0 }),
                        sample.weight as f64,
                    );
                }
            });
            return slices.sums;
        }
        let inside = self.inside_pass(&selection.pass);
        for (_, run) in self.runs(selection) {
            let filter = crate::selection::RunFilter::new(run, selection);
            let series = run.counters.events.iter().find(|counter| !counter.series.is_empty());
            for (during, value) in
                series.iter().flat_map(|counter| &counter.series).flat_map(intervals)
            {
                slices.add(during, value as f64);
            }
            for span in run
                .spans
                .iter()
                .filter(|span| series.is_none() && filter.has_thread(Some(span.thread)))
            {
                if inside.as_ref().is_none_or(|inside| inside[span.path.index()]) {
                    slices.add(
                        TimeRange::lasting(span.start_ns, span.duration_ns),
                        span.duration_ns as f64,
                    );
                }
            }
        }
        slices.sums
    }
}

/// The intervals in which a series was counted, with their counts.
fn intervals(series: &Series) -> impl Iterator<Item = (TimeRange, u64)> + '_ {
    let starts = std::iter::once(0).chain(series.points.iter().map(|point| point.end_ns));
    starts.zip(&series.points).filter_map(|(start_ns, point)| {
        Some((TimeRange { start_ns, end_ns: point.end_ns }, point.value?))
    })
}

fn rates(series: &Series, range: TimeRange, count: usize) -> Vec<Option<f64>> {
    let (mut values, mut counted) = (Slices::new(range, count), Slices::new(range, count));
    for (during, value) in intervals(series) {
        values.add(during, value as f64);
        counted.add(during, during.duration_ns() as f64);
    }
    values
        .sums
        .into_iter()
        .zip(counted.sums)
        .map(|(value, ns)| (ns > 0.0).then(|| value / ns * 1e9))
        .collect()
}
