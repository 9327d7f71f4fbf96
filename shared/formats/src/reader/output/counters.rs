//! Counter values in foreign units, gathered into phases and series.

use indexmap::IndexMap;
use perfolio_bundle::{
    Combine, Counter, Counters, Invalid, MAX_NAME_BYTES, Phase, Point, Reading, Run, Series, Unit,
};

use super::repeated_warning::RepeatedWarning;
use super::unit_conversion::UnitConversion;
use crate::decimal::Decimal;
use crate::error::{Fault, Result, quote};

/// One value of one event, such as `cycles`, as a file gives it.
pub(crate) struct CounterValue<'a> {
    pub(crate) event: &'a str,
    /// The unit as the file spells it, such as `msec`.
    pub(crate) unit: &'a str,
    pub(crate) combine: Combine,
    /// The number, or why there is none.
    pub(crate) count: Result<Decimal, &'a str>,
    pub(crate) cpu: Option<u32>,
    /// The share of the time in which the event was counted, if it had to take turns with others.
    pub(crate) coverage: Option<f32>,
    /// The end of the interval that it covers, in a file that has intervals.
    pub(crate) end_ns: Option<u64>,
}

/// One event's sum over the whole run, and its values over time.
struct EventTotals {
    counter: Counter,
    total: Decimal,
    /// Whether any of its values was a number.
    counted: bool,
    /// The parts that its total lacks.
    gaps: RepeatedWarning,
    /// For each CPU, the end of each interval and the value in it.
    series: IndexMap<Option<u32>, Vec<(u64, Option<Decimal>)>>,
}

/// The sum of one event in one phase on one CPU, and the least coverage of its values.
#[derive(Default)]
struct PhaseSum {
    sum: Option<Decimal>,
    coverage: Option<f32>,
}

/// Gathers a run's counters. Values of the same event, phase and CPU add up.
#[derive(Default)]
pub(crate) struct CounterTotals {
    events: IndexMap<String, EventTotals>,
    /// By phase, event and CPU.
    phase_sums: IndexMap<(usize, usize, Option<u32>), PhaseSum>,
}

/// Adds values that may be unknown. The sum is unknown only if both are.
fn add(sum: Option<Decimal>, value: Option<Decimal>) -> Option<Decimal> {
    // This cannot overflow: the event's total was checked, and no part of it is larger.
    sum.zip(value).and_then(|(sum, value)| sum.checked_add(value)).or(sum).or(value)
}

impl CounterTotals {
    pub(crate) fn add(&mut self, phase: usize, value: &CounterValue<'_>) -> Result<()> {
        if value.event.len() > MAX_NAME_BYTES {
            return Err(Invalid::NameTooLong(value.event.len()).into());
        }
        let conversion = UnitConversion::of(value.unit);
        let count = value.count.ok().map(|count| conversion.convert(count)).transpose()?;
        let entry = self.events.entry(value.event.to_owned());
        let index = entry.index();
        let event = entry.or_insert_with(|| EventTotals::new(value, conversion));
        event.add(value, conversion, count)?;
        let phase_sum = self.phase_sums.entry((phase, index, value.cpu)).or_default();
        phase_sum.sum = add(phase_sum.sum, count);
        phase_sum.coverage =
            [phase_sum.coverage, value.coverage].into_iter().flatten().reduce(f32::min);
        Ok(())
    }

    /// Records that an event, which has been added, was not counted in a part such as one CPU. If it
    /// was in another, its total is too low, and the run gets a warning.
    pub(crate) fn note_gap(&mut self, event: &str, part: impl FnOnce() -> String) {
        if let Some(event) = self.events.get_mut(event) {
            event.gaps.add(part);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Puts the readings into the phases that [`CounterTotals::add`] was given the positions of.
    pub(crate) fn store(self, mut phases: Vec<Phase>, run: &mut Run) {
        for (name, event) in self.events.iter().filter(|(_, event)| event.counted) {
            let lacks = format!("The total of {name} is too low: it lacks");
            event.gaps.warn(run, &lacks, "part", "with no count");
        }
        let events: Vec<Counter> = self.events.into_values().map(EventTotals::finish).collect();
        for ((phase, event, cpu), phase_sum) in self.phase_sums {
            let value = phase_sum.sum.and_then(|sum| sum.scaled(events[event].unit.decimals));
            phases[phase].readings.push(Reading {
                counter: event as u32,
                cpu,
                value,
                coverage: phase_sum.coverage,
            });
        }
        run.counters = Counters { events, phases };
    }
}

impl EventTotals {
    fn new(first: &CounterValue<'_>, conversion: UnitConversion<'_>) -> Self {
        let counter = Counter {
            combine: first.combine,
            unavailable: first.count.err().map(str::to_owned),
            ..Counter::new(first.event, Unit::new(conversion.unit))
        };
        let (gaps, series) = Default::default();
        Self { counter, total: Decimal::ZERO, counted: false, gaps, series }
    }

    fn add(
        &mut self,
        value: &CounterValue<'_>,
        conversion: UnitConversion<'_>,
        count: Option<Decimal>,
    ) -> Result<()> {
        if let Some(count) = count {
            let unit = &mut self.counter.unit;
            if self.counted && unit.name != conversion.unit {
                let (event, before, now) =
                    (quote(value.event), quote(&unit.name), quote(conversion.unit));
                return Err(Fault::malformed(format!(
                    "{event} is in {now} here and in {before} before"
                )));
            }
            conversion.unit.clone_into(&mut unit.name);
            unit.decimals = unit.decimals.max(count.decimals());
            let total = self.total.checked_add(count).filter(|total| total.scaled(0).is_some());
            self.total = total.ok_or(Invalid::Overflow("values of one counter"))?;
            (self.counted, self.counter.unavailable) = (true, None);
        }
        if let Some(end_ns) = value.end_ns {
            let points = self.series.entry(value.cpu).or_default();
            match points.last_mut() {
                Some((last, sum)) if *last == end_ns => *sum = add(*sum, count),
                _ => points.push((end_ns, count)),
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Counter {
        let places = self.total.places_that_fit(self.counter.unit.decimals);
        let point = |(end_ns, count): (u64, Option<Decimal>)| Point {
            end_ns,
            value: count.and_then(|count| count.scaled(places)),
        };
        self.counter.unit.decimals = places;
        for (cpu, points) in self.series {
            self.counter
                .series
                .push(Series { cpu, points: points.into_iter().map(point).collect() });
        }
        self.counter
    }
}
