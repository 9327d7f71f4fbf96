//! Replayed readings, for the hardware that a test machine may lack.

use perfolio_bundle::{Counter, Phase, Run, Unit};

use super::switches::Switches;
use super::*;
use crate::powercap;
use crate::stream::{Event, Kind};
use crate::sysfs::Sysfs;
use crate::task::Task;

const MS: u64 = 1_000_000;

fn ledger(kinds: &[(GaugeKind, Option<f64>)], start: Snapshot) -> Ledger {
    let gauge = |(counter, &(kind, factor))| Gauge { counter, cpu: Some(0), kind, factor };
    let counters = vec![Counter::new("event", Unit::count()); kinds.len()];
    Ledger::new(counters, kinds.iter().enumerate().map(gauge).collect(), start)
}

/// Each count is a value, and the milliseconds enabled and running.
fn snapshot(time_ms: u64, counts: &[(u64, u64, u64)]) -> Snapshot {
    let count = |&(value, enabled, running): &(u64, u64, u64)| {
        Some(Count { value, enabled_ns: enabled * MS, running_ns: running * MS })
    };
    Snapshot { time_ns: time_ms * MS, counts: counts.iter().map(count).collect() }
}

fn finished(ledger: &Ledger, end: &Snapshot) -> Run {
    let mut run = Run::default();
    ledger.fill(&mut run, end);
    run
}

fn readings(run: &Run, gauge: usize) -> Vec<(Option<u64>, Option<f32>)> {
    let reading = |phase: &Phase| (phase.readings[gauge].value, phase.readings[gauge].coverage);
    run.counters.phases.iter().map(reading).collect()
}

#[test]
fn each_phase_is_scaled_against_the_tasks_clock_on_that_cpu() {
    let kinds = [(GaugeKind::Exact, None), (GaugeKind::OfTask { clock: 0 }, None)];
    let mut ledger = ledger(&kinds, snapshot(0, &[(0, 0, 0); 2]));
    ledger.mark("elsewhere".into(), snapshot(182, &[(91, 182, 91), (1000, 182, 91)]));
    ledger.mark("shared".into(), snapshot(282, &[(191, 282, 191), (1500, 282, 116)]));
    ledger.mark("crowded out".into(), snapshot(300, &[(209, 300, 209), (1500, 300, 116)]));
    let run = finished(&ledger, &snapshot(400, &[(209, 400, 209), (1500, 400, 116)]));
    let expected =
        [(Some(1000), None), (Some(2000), Some(0.25)), (None, Some(0.0)), (Some(0), None)];
    assert_eq!(readings(&run, 1), expected);
    assert_eq!(run.counters.phases[1].name, "elsewhere -> shared");
}

#[test]
fn scaling_does_not_overflow() {
    let ledger = ledger(&[(GaugeKind::OfCpu, None)], snapshot(0, &[(0, 0, 0)]));
    let run = finished(&ledger, &snapshot(8_000_000, &[(1 << 60, 8_000_000, 4_000_000)]));
    assert_eq!(readings(&run, 0), [(Some(1 << 61), Some(0.5))]);
    assert_eq!(run.counters.phases[0].name, Phase::WHOLE_RUN);
}

#[test]
fn a_wrap_is_counted_and_a_reset_or_an_absence_is_unknown() {
    let mut ledger = ledger(&[(GaugeKind::Exact, None)], snapshot(0, &[(u64::MAX - 5, 0, 0)]));
    ledger.mark("wrapped".into(), snapshot(1, &[(10, 0, 0)]));
    ledger.mark("reset".into(), snapshot(2, &[(3, 0, 0)]));
    ledger.mark("absent".into(), Snapshot { time_ns: 3 * MS, counts: vec![None] });
    let run = finished(&ledger, &snapshot(4, &[(7, 0, 0)]));
    assert_eq!(readings(&run, 0), [(Some(16), None), (None, None), (None, None), (Some(7), None)]);
}

#[test]
fn energy_of_the_power_pmu_is_scaled_to_microjoules() {
    let kinds = [(GaugeKind::OfCpu, Some(1e6 / 2f64.powi(32)))];
    let mut ledger = ledger(&kinds, snapshot(0, &[(0, 0, 0)]));
    ledger.mark("idle".into(), snapshot(100, &[(1 << 31, 100, 100)]));
    let run = finished(&ledger, &snapshot(200, &[(7 << 31, 200, 200)]));
    assert_eq!(readings(&run, 0), [(Some(500_000), None), (Some(3_000_000), None)]);
}

#[test]
fn a_long_series_stays_short_and_keeps_its_sum() {
    let mut ledger = ledger(&[(GaugeKind::Exact, None)], snapshot(0, &[(0, 0, 0)]));
    (1..100_000).for_each(|tick| ledger.tick(snapshot(tick * 20, &[(tick * 3, 0, 0)])));
    let run = finished(&ledger, &snapshot(2_000_000, &[(300_000, 0, 0)]));
    let points = &run.counters.events[0].series[0].points;
    assert!((256..=513).contains(&points.len()), "{}", points.len());
    assert_eq!(points.iter().map(|point| point.value.unwrap()).sum::<u64>(), 300_000);
}

#[test]
fn switch_records_give_switches_and_migrations_per_cpu() {
    let kinds = [(GaugeKind::Switches, None), (GaugeKind::Migrations, None)];
    let (ledger, mut switches) =
        (ledger(&kinds, snapshot(0, &[(0, 0, 0); 2])), Switches::default());
    for cpu in [0, 0, 1, 0] {
        for kind in [Kind::SwitchIn, Kind::SwitchOut { preempted: false }] {
            switches
                .handle(&Event { cpu: Some(cpu), ..Event::<()>::new(0, Task::leader(7), kind) });
        }
    }
    let mut end = Snapshot { time_ns: 1, counts: vec![None; 2] };
    switches.complete(&ledger, &mut end);
    assert_eq!(end.counts, [Some(Count::exact(3)), Some(Count::exact(1))]);
}

#[test]
fn powercap_packages_wrap_one_by_one() {
    let mut files = Vec::new();
    for zone in ["intel-rapl:0", "intel-rapl:1", "intel-rapl-mmio:0"] {
        for (name, text) in
            [("name", "package-0"), ("max_energy_range_uj", "1000"), ("energy_uj", "900")]
        {
            files.push((format!("class/powercap/{zone}/{name}"), text));
        }
    }
    let (sysfs, _directory) = Sysfs::fixture(&files);
    let zones = powercap::zones(&sysfs);
    let mut meter = powercap::Meter::open(&zones).unwrap();
    std::fs::write(sysfs.path("class/powercap/intel-rapl:0/energy_uj"), "50").unwrap();
    std::fs::write(sysfs.path("class/powercap/intel-rapl:1/energy_uj"), "910").unwrap();
    assert_eq!((zones.len(), meter.read()), (2, Some(160)));
}

#[test]
fn the_core_zone_is_taken_only_where_it_covers_all_cores() {
    for (vendor, zones) in [("0000", 1), ("0002", 0), ("0009", 0)] {
        let (sysfs, _directory) = Sysfs::fixture(&[
            ("devices/system/cpu/modalias", &*format!("cpu:type:x86,ven{vendor}fam0019mod0001")),
            ("class/powercap/intel-rapl:0:0/name", "core"),
            ("class/powercap/intel-rapl:0:0/max_energy_range_uj", "1000"),
        ]);
        assert_eq!(powercap::zones(&sysfs).len(), zones, "{vendor}");
    }
}
