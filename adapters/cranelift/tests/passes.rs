//! Real Cranelift, on two threads.

#[allow(dead_code, reason = "its main is not called")]
#[path = "../examples/compile.rs"]
mod example;

use std::process::Command;

use perfolio_test_skip::{Missing, skip};
use serde_json::Value;

/// A thread that is preempted between the two timers makes them differ, so it may take a few runs.
#[test]
fn totals_agree_with_cranelifts_own_table() {
    perfolio_instrument::enable();
    let shares = (0..10).map(|_| share_missing_from_our_totals());
    assert!(shares.inspect(|share| println!("{share} missing")).any(|share| share < 0.1));
}

fn share_missing_from_our_totals() -> f64 {
    let table = example::compile_on_two_threads(40).expect("code").to_string();
    let ours = perfolio_instrument::take().passes();
    let rows: Vec<&str> = table.lines().skip(3).take_while(|line| !line.starts_with('=')).collect();
    assert_eq!(rows.len(), ours.len());
    let mut missing = 0.0;
    for row in rows {
        let (total, name) = (row[..8].trim().parse::<f64>().expect("seconds"), row[18..].trim());
        let own = ours.iter().find(|pass| pass.name == name).expect(name).total_time.as_secs_f64();
        // Our timer runs inside theirs, whose table is rounded to milliseconds.
        assert!(own <= total + 0.0005, "{name}: {own} against {total}");
        missing += total - own;
    }
    let allocation = ours.iter().find(|pass| pass.name == "Register allocation");
    assert_eq!(allocation.map(|pass| pass.calls), Some(40));
    missing / ours[0].total_time.as_secs_f64()
}

/// `scripts/test-adapters` names the `perfolio` program in `PERFOLIO`.
#[test]
fn register_allocation_shows_the_allocators_functions() {
    let Some(perfolio) = std::env::var_os("PERFOLIO") else {
        return skip(Missing::Setup, "PERFOLIO is not set");
    };
    let example = std::env::current_exe().unwrap().with_file_name("../examples/compile");
    let bundle = format!("{}/cranelift.perfolio", env!("CARGO_TARGET_TMPDIR"));
    let run = |command: &mut Command| {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    };
    run(Command::new(&perfolio).args(["record", "-o", &bundle, "--"]).arg(example).arg("60"));
    let report = |pass: &[&str]| run(Command::new(&perfolio).args(["report", &bundle]).args(pass));
    assert!(String::from_utf8_lossy(&report(&[])).contains("_loops"), "no subject is shown");

    let json = report(&["--format", "json", "--pass", "Register allocation"]);
    let profile = &serde_json::from_slice::<Value>(&json).unwrap()["profiles"][0];
    let functions = profile["functions"].as_array().unwrap().iter();
    let allocator = functions.filter(|row| row["name"].as_str().unwrap().contains("regalloc2"));
    let inside = allocator.filter_map(|row| row["total"].as_f64()).fold(0.0, f64::max);
    assert!(inside >= 0.9 * profile["total"].as_f64().unwrap() && inside > 0.0, "{profile}");
}
