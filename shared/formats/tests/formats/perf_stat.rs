use serde_json::json;

use crate::support::{assert_refused, import, text};

/// The sum of one column over the lines that hold all the `words`.
fn sum(file: &str, words: &[&str], delimiter: char, column: usize) -> u64 {
    let lines = file.lines().filter(|line| words.iter().all(|word| line.contains(word)));
    lines
        .map(|line| {
            line.split(delimiter)
                .nth(column)
                .and_then(|cell| cell.parse::<f64>().ok())
                .expect("it is a number") as u64
        })
        .sum()
}

#[test]
fn whole_repeated_and_per_core() {
    for (name, delimiter, column) in [("whole", ',', 0), ("repeated", ',', 0), ("per-core", ';', 2)]
    {
        let file = text(&format!("real/{name}.perfstat.csv"));
        let imported = import(&file);
        assert_eq!(
            imported.counter(0, "page-faults")["total"],
            sum(&file, &["page-faults"], delimiter, column),
            "{name}"
        );
        assert_eq!(imported.counter(0, "task-clock")["unit"], "nanoseconds");
        imported.assert_warnings(&[]);
    }
}

#[test]
fn intervals_add_up_to_the_summary_which_is_not_counted_again() {
    for (name, words, delimiter, column) in [
        ("csv", ["summary", "CPU0", "page-faults"], ',', 2),
        ("json", ["{\"cpu\" : \"0\"", "", "page-faults"], '"', 7),
    ] {
        let file = text(&format!("real/intervals.perfstat.{name}"));
        let imported = import(&file);
        assert_eq!(
            imported.counter(0, "page-faults")["per_cpu"]["0"],
            sum(&file, &words, delimiter, column),
            "{name}"
        );
        let points = &imported.run().counters.events[1].series[0].points;
        assert!(
            points.len() > 1
                && points.last().map(|point| point.end_ns) == imported.run().info.duration_ns
        );
    }
}

#[test]
fn multiplexing_raw_events_energy_and_further_metrics() {
    let imported = import(
        "900,,cpu/event=0x3c,umask=0/,500,50.00,,\n,,,,,0.3,stalled cycles per insn\n1.25,Joules,power/energy-pkg/,9,100.00,,\n",
    );
    assert_eq!(imported.counter(0, "cpu/event=0x3c,umask=0/")["total"], 900);
    assert_eq!(imported.counter(0, "power/energy-pkg/")["total"], 1_250_000);
    assert_eq!(imported.run().counters.phases[0].readings[0].coverage, Some(0.5));
    imported.assert_warnings(&[]);
}

#[test]
fn appended_runs_and_repeated_events_are_not_confused() {
    let run = "# started on Monday\n\n5,,cycles,1,100.00,,\n7,,cycles,1,100.00,,\n";
    assert_eq!(import(run).counter(0, "cycles")["total"], 5);
    let repeats: Vec<_> =
        import(run.repeat(2)).session.bundle().runs().iter().map(|run| run.info.repeat).collect();
    assert_eq!(repeats, [Some(0), Some(1)]);
}

#[test]
fn json_with_decimal_commas_or_spread_over_lines() {
    let record = json!([{"counter-value": "12.5", "unit": "msec", "event": "task-clock"}]);
    for file in [format!("{record:#}"), r#"{"counter-value" : "12,500000", "unit" : "msec", "event" : "task-clock", "pcnt-running" : 100,00, "#.into()] {
        assert_eq!(import(file).counter(0, "task-clock")["total"], 12_500_000);
    }
}

#[test]
fn what_cannot_be_read_safely_is_refused() {
    assert_refused("830,,page-faults,12500000,100,00,66,K/sec\n", &["line 1", "LC_ALL=C"]);
}

#[test]
fn thousands_separators_are_read_where_they_are_certain() {
    assert_eq!(
        import("1.234.567;;cycles;13 031 128;100;;\n").counter(0, "cycles")["total"],
        1_234_567
    );
    assert_refused("1.234;;cycles;13.031.128;100;;\n", &["line 1", "thousands"]);
}

#[test]
fn a_clock_with_no_unit_is_in_nanoseconds_unless_it_has_a_fraction() {
    for value in ["1523000", "1.523000"] {
        let imported = import(format!("{value},,task-clock,1523000,100.00,0.5,CPUs utilized\n"));
        assert_eq!(imported.counter(0, "task-clock")["total"], 1_523_000);
    }
}
