//! Counters and memory over time.

use perfolio_bundle::{Combine, Counter, Level, ProcessMemory, Series, Unit};
use serde::{Deserialize, Serialize};

use super::slices::Slices;
use crate::sorting::OrderByKey;
use crate::{Selection, Session, TimeRange, units};

/// One event over time, summed over the selected CPUs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CounterTrack {
    /// The event's name.
    pub event: String,
    /// The unit of its values.
    pub unit: Unit,
    /// The time that it covers.
    pub range: TimeRange,
    /// Its rate per second in equal slices of that time; `None` where not counted.
    pub rates: Vec<Option<f64>>,
    /// Whether those are no rates, but the most memory that there was in each slice.
    pub is_level: bool,
}

impl CounterTrack {
    /// The highest rate.
    pub fn peak(&self) -> f64 {
        self.rates.iter().flatten().copied().fold(0.0, f64::max)
    }

    /// The rate at an instant.
    pub fn rate_at(&self, time_ns: u64) -> Option<f64> {
        let offset = time_ns.checked_sub(self.range.start_ns)?;
        let share = units::share(offset, self.range.duration_ns());
        *self.rates.get((share * self.rates.len() as f64) as usize)?
    }

    /// A rate with its unit. CPU time per second is a number of busy CPUs.
    pub fn describe(&self, rate: f64) -> String {
        match self.unit.is_time() {
            _ if self.is_level => units::measure(rate, &self.unit),
            true => format!("{} CPUs", units::three_digits(rate / 1e9)),
            false => format!("{}/s", units::measure(rate, &self.unit)),
        }
    }
}

impl Session {
    /// The counters of the run that a timeline shows, over a range. Those that were not counted in it
    /// are left out.
    pub fn counter_tracks(
        &self,
        selection: &Selection,
        range: TimeRange,
        slices: usize,
    ) -> Vec<CounterTrack> {
        let shown = self.run_on_timeline(selection).map(|(at, ..)| self.run_labels()[at].clone());
        let selection = &Selection { run: shown.or(selection.run.clone()), ..selection.clone() };
        let is_chosen = |series: &&Series| {
            selection.cpu.is_none() || series.cpu.is_none() || series.cpu == selection.cpu
        };
        let track = |counter: &Counter| {
            let per_cpu = counter.series.iter().filter(is_chosen);
            let rates = per_cpu.map(|series| rates(series, range, slices)).reduce(added)?;
            rates.iter().flatten().next()?;
            let (event, unit) = (counter.event.clone(), counter.unit.clone());
            Some(CounterTrack { event, unit, range, rates, is_level: false })
        };
        let events = self.runs(selection).take(1).flat_map(|(_, run)| &run.counters.events);
        let mut tracks = self.memory_tracks(selection, range, slices);
        tracks.extend(events.filter(|counter| counter.combine == Combine::Sum).filter_map(track));
        tracks
    }

    /// The heap and the resident size of the selected processes together.
    fn memory_tracks(
        &self,
        selection: &Selection,
        range: TimeRange,
        slices: usize,
    ) -> Vec<CounterTrack> {
        let mut processes = self.process_memory(selection);
        let first = self.runs(selection).next().map(|(index, _)| index);
        processes.retain(|(run, _, _)| Some(*run) == first);
        let track = |event: &str, curve: fn(&ProcessMemory) -> &[Level]| {
            let rates = highest(processes.iter().map(|(_, _, it)| curve(it)), range, slices)?;
            let (event, unit) = (event.into(), Unit::new("bytes"));
            Some(CounterTrack { event, unit, range, rates, is_level: true })
        };
        track("heap", |it| &it.heap)
            .into_iter()
            .chain(track("resident", |it| &it.resident))
            .collect()
    }
}

/// The intervals in which a series was counted, with their counts.
pub(super) fn intervals(series: &Series) -> impl Iterator<Item = (TimeRange, u64)> + '_ {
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
    let rate = |(value, ns): (f64, f64)| (ns > 0.0).then(|| value / ns * 1e9);
    values.sums.into_iter().zip(counted.sums).map(rate).collect()
}

/// For each slice, the highest that the sum of some curves gets in it; `None` if all are empty.
fn highest<'a>(
    curves: impl Iterator<Item = &'a [Level]>,
    range: TimeRange,
    count: usize,
) -> Option<Vec<Option<f64>>> {
    let mut changes = Vec::new();
    for curve in curves {
        let before = [0].into_iter().chain(curve.iter().map(|level| level.bytes));
        changes.extend(
            curve.iter().zip(before).map(|(level, before)| {
                (level.time_ns, i128::from(level.bytes) - i128::from(before))
            }),
        );
    }
    changes.order_by(Ord::cmp);
    let mut changes = changes.into_iter().peekable();
    changes.peek()?;
    let mut sum = 0;
    let mut most_before = |end_ns: f64| {
        let mut most = sum;
        while let Some((_, change)) = changes.next_if(|(time_ns, _)| (*time_ns as f64) < end_ns) {
            sum += change;
            most = most.max(sum);
        }
        Some(most as f64)
    };
    let (start_ns, slice_ns) = (range.start_ns as f64, range.duration_ns() as f64 / count as f64);
    most_before(start_ns);
    Some((1..=count).map(|slice| most_before(start_ns + slice as f64 * slice_ns)).collect())
}

fn added(mut sums: Vec<Option<f64>>, more: Vec<Option<f64>>) -> Vec<Option<f64>> {
    for (sum, rate) in sums.iter_mut().zip(more) {
        *sum = rate.map(|rate| rate + sum.unwrap_or(0.0)).or(*sum);
    }
    sums
}
