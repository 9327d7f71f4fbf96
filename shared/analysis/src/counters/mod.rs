//! Counters per phase and CPU.

mod ratios;

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{Combine, Counter, Phase, Reading, Unit};
use serde::{Deserialize, Serialize};

pub use self::ratios::Ratio;
pub(crate) use self::ratios::{IPC, perf_name};
use crate::selection::{means_phase, numbered_phases, one_phase};
use crate::sorting::OrderByKey;
use crate::{Facet, Selection, Session};

/// The selected phases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CounterTable {
    /// The phases in time order. The n-th phases of one name in several runs are one row.
    pub phases: Vec<PhaseRow>,
    /// All phases together. It lists every event of the table.
    pub whole: PhaseRow,
    /// The CPUs that have readings, ascending.
    pub cpus: Vec<u32>,
    /// The selection's facets that counters cannot be selected by.
    pub ignored: Vec<Facet>,
}

/// One phase.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PhaseRow {
    /// Its name.
    pub name: String,
    /// What a [`Selection::phase`] holds to select it alone.
    pub key: String,
    /// When it began, in the first run that has it.
    pub start_ns: Option<u64>,
    /// How long it lasted, in all runs together.
    pub duration_ns: Option<u64>,
    /// The events read in it, and those that could not be counted at all.
    pub counters: Vec<CounterValue>,
    /// The ratios whose two events were counted.
    pub ratios: Vec<Ratio>,
}

/// One event in one phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CounterValue {
    /// The event's name.
    pub event: String,
    /// The unit of its values.
    pub unit: Unit,
    /// Its value over the selected CPUs; `None` when not counted.
    pub total: Option<u64>,
    /// Its value on each selected CPU, ascending.
    pub per_cpu: Vec<(u32, Option<u64>)>,
    /// For a value scaled for multiplexing, the least share of the time in which it was counted.
    pub coverage: Option<f32>,
    /// Why it could not be counted.
    pub unavailable: Option<String>,
}

/// The values as one; `None` when none was counted or their sum does not fit.
pub(crate) fn combine(how: Combine, values: impl Iterator<Item = Option<u64>>) -> Option<u64> {
    let values: Vec<u64> = values.flatten().collect();
    let sum = || values.iter().map(|value| u128::from(*value)).reduce(|a, b| a + b);
    match how {
        Combine::Sum => sum()?.try_into().ok(),
        Combine::Max => values.iter().max().copied(),
        Combine::Min => values.iter().min().copied(),
        Combine::Mean => (sum()? / values.len() as u128).try_into().ok(),
    }
}

/// The readings of one row, by the event's position in the table.
#[derive(Default)]
struct Gathered<'a> {
    row: PhaseRow,
    durations: Vec<Option<u64>>,
    readings: BTreeMap<usize, Vec<&'a Reading>>,
}

impl<'a> Gathered<'a> {
    fn named(name: &str, start_ns: Option<u64>) -> Self {
        Self {
            row: PhaseRow { name: name.into(), key: name.into(), start_ns, ..PhaseRow::default() },
            ..Self::default()
        }
    }

    fn add(&mut self, phase: &'a Phase, positions: &[usize], cpu: Option<u32>) {
        self.durations.push(phase.duration_ns);
        for reading in &phase.readings {
            let readings = self.readings.entry(positions[reading.counter as usize]).or_default();
            if cpu.is_none() || reading.cpu == cpu {
                readings.push(reading);
            }
        }
    }

    fn finish(mut self, events: &[&Counter], unavailable: &[usize]) -> PhaseRow {
        for position in unavailable {
            self.readings.entry(*position).or_default();
        }
        self.row.counters = self
            .readings
            .iter()
            .map(|(position, readings)| value(events[*position], readings))
            .collect();
        self.row.duration_ns = combine(Combine::Sum, self.durations.into_iter());
        self.row.ratios = ratios::of(&self.row);
        self.row
    }
}

fn value(counter: &Counter, readings: &[&Reading]) -> CounterValue {
    let mut by_cpu: BTreeMap<u32, Vec<Option<u64>>> = BTreeMap::new();
    for reading in readings {
        if let Some(cpu) = reading.cpu {
            by_cpu.entry(cpu).or_default().push(reading.value);
        }
    }
    let total = combine(counter.combine, readings.iter().map(|reading| reading.value));
    CounterValue {
        event: counter.event.clone(),
        unit: counter.unit.clone(),
        total,
        per_cpu: by_cpu
            .into_iter()
            .map(|(cpu, values)| (cpu, combine(counter.combine, values.into_iter())))
            .collect(),
        coverage: readings
            .iter()
            .filter_map(|reading| reading.coverage)
            .filter(|share| *share < 1.0)
            .reduce(f32::min),
        unavailable: counter.unavailable.clone().filter(|_| total.is_none()),
    }
}

impl Session {
    /// The counters of the selected runs, phase and CPU.
    pub fn counters(&self, selection: &Selection) -> CounterTable {
        let phases = || self.runs(selection).flat_map(|(_, run)| &run.counters.phases);
        let mut cpus: Vec<u32> =
            phases().flat_map(|phase| &phase.readings).filter_map(|reading| reading.cpu).collect();
        cpus.order_by(Ord::cmp);
        cpus.dedup();
        let supported: &[Facet] =
            if cpus.is_empty() { &[Facet::Phase] } else { &[Facet::Phase, Facet::Cpu] };
        let (limited, ignored) = selection.limited_to(supported);

        let (mut events, mut event_positions) = (Vec::new(), HashMap::new());
        let (mut rows, mut row_positions) = (Vec::new(), HashMap::new());
        let mut repeated = HashSet::new();
        let mut whole = Gathered::named(Phase::WHOLE_RUN, Some(0));
        for (_, run) in self.runs(selection) {
            let positions: Vec<usize> = (run.counters.events.iter())
                .map(|counter| {
                    *event_positions
                        .entry((&counter.event, &counter.unit))
                        .or_insert_with(|| push(&mut events, counter))
                })
                .collect();
            for (phase, number) in numbered_phases(run) {
                if number == 2 {
                    repeated.insert(&phase.name);
                }
                if limited
                    .phase
                    .as_ref()
                    .is_some_and(|text| !means_phase(text, &phase.name, number))
                {
                    continue;
                }
                let new_row = || push(&mut rows, Gathered::named(&phase.name, phase.start_ns));
                let row = *row_positions.entry((&phase.name, number)).or_insert_with(new_row);
                rows[row].add(phase, &positions, limited.cpu);
                whole.add(phase, &positions, limited.cpu);
            }
        }
        for ((name, number), row) in
            row_positions.into_iter().filter(|it| repeated.contains(it.0.0))
        {
            rows[row].row.key = one_phase(name, number);
        }
        let unavailable: Vec<usize> =
            (0..events.len()).filter(|at| events[*at].unavailable.is_some()).collect();
        let phases = rows.into_iter().map(|row| row.finish(&events, &unavailable)).collect();
        CounterTable { phases, whole: whole.finish(&events, &unavailable), cpus, ignored }
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
