use perfolio_bundle::{Combine, Exit};
use serde_json::json;

use crate::support::{assert_refused, import, text};

const HEADER: &str =
    "phase_id;phase_name;phase_duration_ms;metric_name;metric_value;metric_unit;timestamp";

#[test]
fn the_run_is_described() {
    let imported = import(text("seed-tools/joule-procfs.json"));
    let run = imported.run();
    assert_eq!(
        (run.info.exit, run.info.started_unix_ms),
        (Some(Exit::Code(3)), Some(1_798_199_587_246))
    );
    assert_eq!(
        [0, 1, 10].map(|event| run.counters.events[event].combine),
        [Combine::Max, Combine::Min, Combine::Sum]
    );
}

#[test]
fn old_timestamps_are_milliseconds_and_energy_is_microjoules() {
    let phase = |timestamp: u64, value: f64, unit| json!({"start_token": "A", "end_token": "B", "timestamp": timestamp, "duration_ms": 18, "metrics": [{"name": "GPU-0", "value": value, "unit": unit}]});
    let imported = import(json!({"token_pattern": "", "phases": [phase(1_770_000_000_000, 1.5, "mJ"), phase(1_770_000_000_020, 7.0, "µJ")]}).to_string());
    assert_eq!(imported.run().counters.phases[1].start_ns, Some(20_000_000));
    assert_eq!(imported.counter(0, "GPU-0")["total"], 1500);
    assert_eq!(imported.counter(0, "GPU-0")["unit"], "microjoules");
}

#[test]
fn a_spreadsheet_may_sort_rows_and_round_numbers() {
    let file = format!(
        "{HEADER}\n1;B -> END;5;CORE-0;1,23457E+11;\u{b5}J;1,7982E+15\n0;START -> B;2;CORE-0;2,5;\u{b5}J;1,7982E+15\n"
    );
    let latin1: Vec<u8> = file.chars().map(|character| character as u8).collect();
    let imported = import(latin1);
    assert_eq!(imported.counter(0, "CORE-0")["total"], 2.5);
    assert_eq!(imported.run().counters.phases[1].start_ns, Some(2_000_000));
    imported.assert_warnings(&["spreadsheet has rounded", "Latin-1"]);
}

#[test]
fn iterations_are_repeats_and_a_command_may_span_lines() {
    let imported = import(format!(
        "iteration_id;{HEADER};command\n0;0;A -> B;1;x;1;count;;\"sh -c 'a;\nb'\"\n1;0;A -> B;1;x;2;count;;\"sh -c 'a;\nb'\"\n"
    ));
    assert_eq!(
        imported.session.bundle().runs().iter().map(|run| run.info.repeat).collect::<Vec<_>>(),
        [Some(0), Some(1)]
    );
}

#[test]
fn bad_values_are_refused_with_their_line() {
    assert_eq!(
        import(format!("{HEADER}\n0;A -> B;1;x;1,234,567;count;\n")).counter(0, "x")["total"],
        1_234_567
    );
    assert_refused(format!("{HEADER}\n0;A -> B;1;x;1,234;count;\n"), &["line 2", "thousands"]);
    assert_refused(format!("{HEADER}\n0;A -> B;1;x;12"), &["line 2", "metric_unit"]);
}

#[test]
fn a_no_break_space_makes_no_new_phase_and_an_exit_code_may_have_decimals() {
    let imported = import(format!(
        "{HEADER};exit_code\n0;A -> B;1;x;1;count;;3.0\n0;A\u{a0}-> B;1;y;1;count;;3.0\n"
    ));
    assert_eq!(imported.run().counters.phases.len(), 1);
    assert_eq!(imported.run().info.exit, Some(Exit::Code(3)));
}

#[test]
fn a_point_that_may_mark_thousands_is_never_read_in_silence() {
    let file = |rows: &[&str]| {
        let rows: Vec<String> = rows.iter().map(|row| format!("0;A -> B;1;{row};\n")).collect();
        format!("{HEADER}\n{}", rows.concat())
    };
    for unit in ["count", "B", "\u{b5}J"] {
        assert_refused(
            file(&[&format!("x;800.581;{unit}")]),
            &["line 2", "`800.581`", "thousands"],
        );
    }
    assert_refused(format!("{HEADER}\n0;A -> B;1.200;x;1;count;\n"), &["phase_duration_ms"]);
    import(file(&["x;800.581;W"])).assert_warnings(&["may mark thousands"]);
    for telling in ["y;61.037.627;count", "y;2,5;W"] {
        assert_refused(file(&["x;800.581;W", telling]), &["line 2", "thousands"]);
    }
    let with_decimal_point = import(file(&["x;800.581;W", "y;2.5;W"]));
    assert_eq!(with_decimal_point.counter(0, "x")["total"], 800.581);
    with_decimal_point.assert_warnings(&[]);
}

#[test]
fn a_total_that_lacks_a_phase_says_so() {
    import(format!("{HEADER}\n0;A -> B;1;x;5;count;\n1;B -> C;1;x;;count;\n"))
        .assert_warnings(&["The total of x is too low"]);
}
