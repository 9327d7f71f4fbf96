//! A run over time at a glance: its activity and its phases.

use perfolio_bundle::Run;
use serde::{Deserialize, Serialize};

use super::slices::Slices;
use super::tracks::intervals;
use crate::selection::{RunFilter, means_phase, numbered_phases};
use crate::subjects::calls::SubjectFilter;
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
    /// Its number from 1 among the phases of its name.
    number: u32,
}

impl PhaseBand {
    /// Whether the text of a [`Selection::phase`] means it.
    pub fn is_selected_by(&self, text: &str) -> bool {
        means_phase(text, &self.name, self.number)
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
        .chain(run.folding.iter().flat_map(|it| &it.moments).map(|moment| moment.start_ns))
        .max()?;
    Some(last.max(run.info.duration_ns.unwrap_or(0)))
}

pub(super) fn phase_bands(run: &Run) -> Vec<PhaseBand> {
    let phases = numbered_phases(run).filter(|_| run.counters.phases.len() > 1);
    phases
        .filter_map(|(phase, number)| {
            Some(PhaseBand {
                number,
                name: phase.name.clone(),
                range: TimeRange::lasting(phase.start_ns?, phase.duration_ns?),
            })
        })
        .collect()
}

impl Session {
    /// From 0 to the end of the longest selected run; `None` when they have no times.
    pub fn time_axis(&self, selection: &Selection) -> Option<TimeRange> {
        let longest = self.runs(selection).filter_map(|(_, run)| time_axis(run)).max()?;
        Some(TimeRange::lasting(0, longest))
    }

    /// From the start to the end of the selected time and phase, in the run that a timeline shows.
    pub fn selected_time(&self, selection: &Selection) -> Option<TimeRange> {
        let (_, run, duration_ns) = self.run_on_timeline(selection)?;
        let filter = RunFilter::new(run, selection);
        let parts = filter.parts_of(TimeRange::lasting(0, duration_ns));
        parts.reduce(|first, last| TimeRange { end_ns: last.end_ns, ..first })
    }

    /// The run that a timeline shows, with its position and its length.
    pub(super) fn run_on_timeline(&self, selection: &Selection) -> Option<(usize, &Run, u64)> {
        let timed =
            || self.runs(selection).filter_map(|(at, run)| Some((at, run, time_axis(run)?)));
        timed()
            .find(|(_, run, _)| RunFilter::new(run, selection).has_any_thread())
            .or_else(|| timed().next())
    }

    /// The strip for the selected runs; `None` when they have no times.
    pub fn strip(&self, selection: &Selection, slices: usize) -> Option<Strip> {
        let axis = self.time_axis(selection)?;
        let duration_ns = axis.duration_ns();
        let all = self.activity(&selection.runs_only(), axis, slices);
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

    /// From single samples where there are some, else from spans, else from the first counter.
    fn activity(&self, selection: &Selection, axis: TimeRange, count: usize) -> Vec<f64> {
        let mut slices = Slices::new(axis, count);
        let timed = self
            .profiles()
            .iter()
            .position(|info| info.samples.is_some() && !info.meaning().samples_are_waits);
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
        let subject = SubjectFilter::new(self, selection);
        for (_, run) in self.runs(selection) {
            let filter = RunFilter::new(run, selection);
            let calls = subject.as_ref().map(|subject| subject.calls(run));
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
                if inside.as_ref().is_none_or(|inside| inside[span.path.index()])
                    && calls.as_ref().is_none_or(|calls| calls.has_span(&span))
                {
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
