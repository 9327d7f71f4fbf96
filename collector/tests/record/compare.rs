//! `perfolio compare`. Nothing here depends on how long a run takes.

use std::fs;

use serde_json::Value;

use crate::harness::{Stage, as_each_user, as_root, stderr, succeed, wait_until};
use crate::recorded::Recorded;

fn json(stage: &Stage, arguments: &str) -> Value {
    let output = succeed(&mut stage.shell(&format!("perfolio {arguments} --format json")));
    serde_json::from_str(&output).expect("nothing but JSON is printed")
}

fn read(stage: &Stage, name: &str) -> String {
    fs::read_to_string(stage.path(name)).unwrap_or_default()
}

#[test]
fn pairs_run_in_balanced_order_after_the_warm_up_and_are_saved_as_one_comparison() {
    as_root(|stage| {
        let commands = "'printf a | tee -a log' 'printf b | tee -a log'";
        let flags = "--runs 4 --warmup 2 --prepare 'printf . >>log' --label commit=7";
        let result = json(stage, &format!("compare {flags} {commands}"));
        let log = read(stage, "log");
        assert_eq!((&log[..8], log.len()), (".a.b.a.b", 24), "{log}");
        for two_pairs in [&log[8..16], &log[16..]] {
            assert!([".a.b.b.a", ".b.a.a.b"].contains(&two_pairs), "{log}");
        }
        assert_eq!((&result["runs_before"], &result["runs_after"]), (&4.into(), &4.into()));
        assert_eq!(json(stage, "diff compare.perfolio"), result);
        let after = json(stage, "report compare.perfolio --run side=after");
        assert_eq!(after["runs"].as_array().map(Vec::len), Some(4));
        assert_eq!(after["runs"][0]["label"], "printf commit=7 side=after");
        for (flag, adds_up) in [("", true), ("--run side=after", false)] {
            let export = stage.run(&format!("perfolio export compare.perfolio {flag} -o a.folded"));
            assert_eq!(stderr(&export).contains("both sides"), adds_up, "{}", stderr(&export));
        }
    });
}

#[test]
fn together_both_run_at_once_on_the_same_one_cpu() {
    as_each_user(|stage| {
        // Opening a named pipe waits for the other end, so neither could finish alone.
        let cpus = "grep Cpus_allowed_list /proc/self/status";
        let commands = format!("'{cpus} >pipe' '{{ timeout 80 cat pipe; {cpus}; }} >cpus'");
        succeed(&mut stage.shell("mkfifo pipe"));
        for sampler in ["perf", "trace"] {
            let flags = format!("--together --runs 2 --warmup 0 --sampler {sampler}");
            let result = json(stage, &format!("compare {flags} {commands}"));
            let cpus = read(stage, "cpus");
            let lines: Vec<_> = cpus.lines().collect();
            assert!(lines[0] == lines[1] && !lines[0].contains([',', '-']), "{cpus}");
            let totals = result["tables"][0]["rows"].as_array().expect("there are totals");
            let has = |name: &str| totals.iter().any(|row| row["name"] == name);
            assert!(has("CPU time") && !has("wall time"), "{result}");
        }
    });
}

#[test]
fn a_command_that_fails_stops_it_with_its_output() {
    as_root(|stage| {
        for (arguments, words) in [
            ("true 'echo out; echo err >&2; exit 3'", "exit status 3. It printed:\nout\nerr"),
            ("--together --warmup 0 'kill -9 $$' true", "signal 9, and printed nothing"),
            ("--prepare 'echo unprepared; false' true true", "It printed:\nunprepared"),
            ("--together --warmup 0 true ./missing", "cannot run ./missing"),
            ("true ' '", "a command is empty"),
        ] {
            let output = stage.run(&format!("perfolio compare --runs 3 {arguments}"));
            assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{arguments}");
            assert!(stderr(&output).contains(words), "{}", stderr(&output));
            assert!(!stage.path("compare.perfolio").exists());
        }
    });
}

#[test]
fn an_interrupt_keeps_the_pairs_that_were_done() {
    as_root(|stage| {
        // The fourth run of the second command goes on until it is stopped.
        let second = "'printf b >>log; test $(wc -c <log) -lt 4 || exec sleep 600'";
        for flags in ["", "--together"] {
            fs::write(stage.path("log"), "").expect("the folder is writable");
            let mut running = stage
                .spawn(&format!("perfolio compare {flags} --warmup 0 --runs 9 true {second} >out"));
            wait_until("the fourth pair", || read(stage, "log").len() == 4);
            running.signal("INT");
            assert_eq!(running.status(), Some(0));
            assert!(read(stage, "out").contains("stopped early"));
            let sides = Recorded::read(&stage.path("compare.perfolio")).0.compared_sides();
            assert_eq!(sides.map(|sides| sides.map(|side| side.runs().len())), Some([3, 3]));
        }
    });
}
