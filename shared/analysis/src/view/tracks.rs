//! Counters over time.

use perfolio_bundle::{Combine, Counter, Series, Unit};
use serde::{Deserialize, Serialize};

use super::slices::Slices;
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
            true => format!("{} CPUs", units::three_digits(rate / 1e9)),
            false => format!("{}/s", units::measure(rate, &self.unit)),
        }
    }
}

impl Session {
    /// The counters of the first selected run over a range.
    pub fn counter_tracks(
        &self,
        selection: &Selection,
        range: TimeRange,
        slices: usize,
    ) -> Vec<CounterTrack> {
        let is_chosen = |series: &&Series| {
            selection.cpu.is_none() || series.cpu.is_none() || series.cpu == selection.cpu
        };
        let track = |counter: &Counter| {
            let per_cpu = counter.series.iter().filter(is_chosen);
            let rates = per_cpu.map(|series| rates(series, range, slices)).reduce(added)?;
            let (event, unit) = (counter.event.clone(), counter.unit.clone());
            Some(CounterTrack { event, unit, range, rates })
        };
        let events = self.runs(selection).take(1).flat_map(|(_, run)| &run.counters.events);
        events.filter(|counter| counter.combine == Combine::Sum).filter_map(track).collect()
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

fn added(mut sums: Vec<Option<f64>>, more: Vec<Option<f64>>) -> Vec<Option<f64>> {
    for (sum, rate) in sums.iter_mut().zip(more) {
        *sum = rate.map(|rate| rate + sum.unwrap_or(0.0)).or(*sum);
    }
    sums
}
