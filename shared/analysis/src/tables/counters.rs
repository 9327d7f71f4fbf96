//! The counters: a row per phase and event, or a row per phase with a column per event.

use std::collections::BTreeSet;

use perfolio_bundle::Unit;

use super::input::Input;
use crate::table::{Column, ColumnType, Table, TableBuilder, Value, Whole};
use crate::{CounterValue, PhaseRow, Ratio};

/// One figure of one phase: its wall time, an event or a ratio.
struct Figure {
    phase: String,
    name: String,
    total: Value,
    /// For an event, its readings.
    counter: Option<CounterValue>,
}

impl Figure {
    fn on_cpu(&self, cpu: u32) -> Value {
        let Some(counter) = &self.counter else { return Value::Missing };
        let at = counter.per_cpu.binary_search_by_key(&cpu, |(cpu, _)| *cpu);
        Value::amount(at.ok().and_then(|at| counter.per_cpu[at].1), &counter.unit)
    }
}

/// A row per phase and event, with a column per CPU. The input's item is the one event to list.
pub(super) fn by_event<'a>(input: &Input<'a>) -> Table<'a> {
    let phases = input.session.counters(&input.selection).phases;
    let has_one_phase = phases.len() == 1;
    let (mut rows, mut cpus) = (Vec::new(), BTreeSet::new());
    for phase in phases {
        let mut add = |name, total, counter| {
            rows.push(Figure { phase: phase.name.clone(), name, total, counter })
        };
        add("wall time".into(), Value::amount(phase.duration_ns, &Unit::nanoseconds()), None);
        for counter in phase.counters {
            cpus.extend(counter.per_cpu.iter().map(|(cpu, _)| *cpu));
            // The warnings name the unavailable events once, with their reason.
            if counter.unavailable.is_none() || has_one_phase {
                add(
                    counter.event.clone(),
                    Value::amount(counter.total, &counter.unit),
                    Some(counter),
                );
            }
        }
        for Ratio { name, value, is_share } in phase.ratios {
            let total = if is_share {
                Value::Share(value)
            } else {
                Value::mean(Some(value), &Unit::new("ratio"))
            };
            add(name, total, None);
        }
    }
    rows.retain(|row| input.item.is_none_or(|event| row.name == event));
    let mut table = TableBuilder::of_rows("Counters", rows)
        .text(Column::new("phase", "Phase"), |rows, at| Some(rows[at].phase.clone()))
        .text(Column::new("event", "Event"), |rows, at| Some(rows[at].name.clone()))
        .column(Column::new("total", "Total"), ColumnType::Mixed, |rows, at| {
            rows[at].total.clone()
        });
    for cpu in cpus {
        let column = Column::named_by_data(&format!("CPU {cpu}"));
        table = table.column(column, ColumnType::Mixed, move |rows, at| rows[at].on_cpu(cpu));
    }
    table.unranked().finish()
}

/// A row per phase, with a column per ratio and event.
pub(super) fn by_phase<'a>(input: &Input<'a>) -> Table<'a> {
    let counters = input.session.counters(&input.selection);
    let all = input.session.counters(&input.selection.runs_only()).whole;
    let run = Whole { unit: &Unit::nanoseconds(), amount: all.duration_ns };
    let mut table = TableBuilder::of_rows("Phases", counters.phases)
        .name("Phase", |phases, at| phases[at].key.clone())
        .part(Column::new("duration", "Duration"), Some("share"), run, |phases, at| {
            phases[at].duration_ns
        });
    for Ratio { name, is_share, .. } in counters.whole.ratios {
        let column = Column::named_by_data(&name);
        let ratio = move |phase: &PhaseRow| {
            Some(phase.ratios.iter().find(|ratio| ratio.name == name)?.value)
        };
        table = if is_share {
            table.share(column, move |phases, at| ratio(&phases[at]))
        } else {
            table.column(column, ColumnType::Ratio, move |phases, at| {
                ratio(&phases[at]).map_or(Value::Missing, Value::Ratio)
            })
        };
    }
    for CounterValue { event, unit, .. } in counters.whole.counters {
        table = table.amount(Column::named_by_data(&event), &unit.clone(), move |phases, at| {
            phases[at]
                .counters
                .iter()
                .find(|counter| counter.event == event && counter.unit == unit)?
                .total
        });
    }
    table.unranked().finish()
}
