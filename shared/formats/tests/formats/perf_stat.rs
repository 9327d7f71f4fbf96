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

#[test]
fn a_total_that_lacks_a_part_says_so_unless_that_part_slept() {
    let file = |counted: &str, missing: &str, percent: &str| {
        import(format!(
            "{counted},7,,cycles,9,100.00,,\n{missing},<not counted>,,cycles,0,{percent},,\n"
        ))
    };
    file("CPU0", "CPU1", "0.00")
        .assert_warnings(&["cycles is too low: it lacks 1 part with no count (`CPU1`)"]);
    file("S0-D0-C0,2", "S0-D0-C1,2", "100.00").assert_warnings(&["`S0-D0-C1`"]);
    file("cc-7", "cc-8", "0.00").assert_warnings(&["`cc-8`"]);
    file("1.000000000", "2.000000000", "0.00").assert_warnings(&["the interval up to 2.00 s"]);
    file("cc-7", "cc-8", "100.00").assert_warnings(&[]);
    file("1.000000000", "2.000000000", "100.00").assert_warnings(&[]);
}

#[test]
fn an_event_on_two_kinds_of_core_gets_one_total() {
    let total = |file: &str| import(file).counter(0, "cycles")["total"].clone();
    // perf followed a program, and scaled each count up to all of its time.
    let program = "7000,,cpu_core/cycles/,99,99.00,,\n5000,,cpu_atom/cycles/,1,1.00,,\n";
    assert_eq!(total(program), 6930 + 50);
    assert_eq!(import(program).counter(0, "cpu_atom/cycles/")["total"], 5000);
    assert_eq!(total(&program.replace("99.00", "100.00").replace(",1.00", ",100.00")), 12_000);
    let intervals = ["1.000000000,", "2.000000000,"]
        .map(|time| program.lines().map(|line| format!("{time}{line}\n")).collect::<String>());
    assert_eq!(total(&intervals.concat()), 2 * 6980);

    let per_cpu = import(
        "CPU0,70,,cpu_core/cycles/,9,100.00,,\nCPU1,<not counted>,,cpu_core/cycles/,0,100.00,,\n\
         CPU1,50,,cpu_atom/cycles/,9,100.00,,\n",
    );
    assert_eq!(per_cpu.counter(0, "cycles")["per_cpu"], json!({"0": 70, "1": 50}));
    per_cpu.assert_warnings(&[]);
    let table = " Performance counter stats for 'system wide':\n\n  70      cpu_core/cycles/   (50.00%)\n  50      cpu_atom/cycles/   (50.00%)\n";
    assert_eq!(total(table), 120);
}

#[test]
fn a_point_in_whole_nanoseconds_may_mark_thousands() {
    assert_refused("800.581;ns;duration_time;800581;100.00;;\n", &["`800.581`", "thousands"]);
}
