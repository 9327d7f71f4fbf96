//! Counters per phase and CPU. What was not measured is never 0.

use perfolio_analysis::{Facet, PhaseRow, Selection, Session};
use perfolio_bundle::*;

use crate::model::*;

fn counted(events: Vec<Counter>, phases: Vec<(&str, u64, Vec<Reading>)>) -> Run {
    let phase = |(name, lasts, readings)| Phase { readings, ..phase(name, 0, lasts) };
    let counters = Counters { events, phases: phases.into_iter().map(phase).collect() };
    Run { counters, ..Run::default() }
}

fn event(name: &str) -> Counter {
    Counter::new(name, Unit::count())
}

fn per_cpu(counter: u32, values: [Option<u64>; 2]) -> Vec<Reading> {
    values.into_iter().zip(0..).map(|(value, cpu)| reading(counter, Some(cpu), value)).collect()
}

fn totals(row: &PhaseRow) -> Vec<(&str, Option<u64>)> {
    row.counters.iter().map(|value| (value.event.as_str(), value.total)).collect()
}

fn ratios(row: &PhaseRow) -> Vec<(&str, f64)> {
    row.ratios.iter().map(|ratio| (ratio.name.as_str(), ratio.value)).collect()
}

fn two_phases() -> Session {
    let unavailable = Counter { unavailable: Some("no PMU".into()), ..event("cycles") };
    let events =
        vec![Counter::new("task-clock", Unit::nanoseconds()), event("faults"), unavailable];
    let lex = [per_cpu(0, [Some(100), Some(50)]), per_cpu(1, [Some(0), None])].concat();
    let emit = [per_cpu(0, [Some(10), Some(40)]), per_cpu(1, [None, None])].concat();
    open(Builder::new(), vec![counted(events, vec![("lex", 100, lex), ("emit", 300, emit)])])
}

#[test]
fn a_count_of_zero_is_told_from_no_count() {
    let table = two_phases().counters(&all());
    let row = |clock, faults| [("task-clock", Some(clock)), ("faults", faults), ("cycles", None)];
    assert_eq!(totals(&table.phases[0]), row(150, Some(0)));
    assert_eq!(totals(&table.phases[1]), row(50, None));
    assert_eq!(totals(&table.whole), row(200, Some(0)));
    assert_eq!(table.whole.counters[0].per_cpu, [(0, Some(110)), (1, Some(90))]);
    assert_eq!(table.whole.counters[1].per_cpu, [(0, Some(0)), (1, None)]);
    assert_eq!(table.whole.counters[2].unavailable.as_deref(), Some("no PMU"));
    assert_eq!((table.whole.duration_ns, &table.cpus), (Some(400), &vec![0, 1]));
    assert_eq!(ratios(&table.phases[0]), [("CPUs busy", 1.5)]);
}

#[test]
fn a_selected_cpu_restricts_them_and_a_time_range_cannot() {
    let table = two_phases().counters(&Selection { cpu: Some(1), ..between(0, 5) });
    assert_eq!(
        totals(&table.whole),
        [("task-clock", Some(90)), ("faults", None), ("cycles", None)]
    );
    assert_eq!((table.cpus, table.ignored), (vec![0, 1], vec![Facet::Time]));
}

#[test]
fn ratios_need_both_events_under_any_spelling() {
    let ratios_of = |values: &[(&str, Option<u64>)]| {
        let events = values.iter().map(|(name, _)| event(name)).collect();
        let readings = values.iter().zip(0..).map(|((_, value), at)| reading(at, None, *value));
        let run = counted(events, vec![("all", 1, readings.collect())]);
        open(Builder::new(), vec![run]).counters(&all()).whole
    };
    let spelled = [
        ("instructions:u", Some(3000)),
        ("CPU_CYCLES", Some(2000)),
        ("branch-instructions", Some(400)),
        ("branch-misses", Some(6)),
    ];
    assert_eq!(
        ratios(&ratios_of(&spelled)),
        [("IPC", 1.5), ("branch miss rate", 0.015), ("branch misses per 1k instructions", 2.0)]
    );
    let hybrid = [
        ("cpu_core/instructions/", Some(3000)),
        ("cpu_atom/instructions:u/", Some(1000)),
        ("cpu_core/cycles/u", Some(1000)),
        ("cpu_atom/cycles/", Some(1000)),
        ("cpu_core/branch-misses/", Some(6)),
    ];
    assert_eq!(
        ratios(&ratios_of(&hybrid)),
        [("IPC", 2.0), ("branch misses per 1k instructions", 2.0)]
    );
    for cycles in [None, Some(0)] {
        assert_eq!(ratios_of(&[("instructions", Some(3000)), ("cycles", cycles)]).ratios, []);
    }
}

#[test]
fn each_event_combines_in_its_own_way_and_keeps_its_least_coverage() {
    let ways =
        [("s", Combine::Sum), ("hi", Combine::Max), ("lo", Combine::Min), ("m", Combine::Mean)];
    let events = ways.map(|(name, combine)| Counter { combine, ..event(name) });
    let mut readings: Vec<_> = (0..4).flat_map(|at| per_cpu(at, [Some(10), Some(30)])).collect();
    for (reading, share) in readings.iter_mut().zip([0.5, 0.25, 1.0]) {
        reading.coverage = Some(share);
    }
    let run = counted(events.into(), vec![("all", 1, readings)]);
    let whole = open(Builder::new(), vec![run]).counters(&all()).whole;
    assert_eq!(
        totals(&whole),
        [("s", Some(40)), ("hi", Some(30)), ("lo", Some(10)), ("m", Some(20))]
    );
    assert_eq!((whole.counters[0].coverage, whole.counters[1].coverage), (Some(0.25), None));
}

#[test]
fn the_nth_phases_of_one_name_add_up_across_runs_whatever_the_order_of_events() {
    let faults = |at, value| vec![reading(at, None, Some(value))];
    let first = counted(
        vec![event("faults"), event("other")],
        vec![("loop", 1, faults(0, 1)), ("loop", 2, faults(0, 2))],
    );
    let second = counted(vec![event("other"), event("faults")], vec![("loop", 10, faults(1, 10))]);
    let table = open(Builder::new(), vec![first, second]).counters(&all());
    let rows: Vec<_> = table.phases.iter().map(|row| (row.duration_ns, totals(row))).collect();
    assert_eq!(
        rows,
        [(Some(11), vec![("faults", Some(11))]), (Some(2), vec![("faults", Some(2))])]
    );
}

#[test]
fn a_sum_that_does_not_fit_is_unknown_and_not_a_wrong_number() {
    let phases = [u64::MAX, 1, 5].map(|value| ("p", value, vec![reading(0, None, Some(value))]));
    let run = counted(vec![event("faults")], phases.into());
    let whole = open(Builder::new(), vec![run]).counters(&all()).whole;
    assert_eq!((whole.duration_ns, totals(&whole)), (None, vec![("faults", None)]));
}
