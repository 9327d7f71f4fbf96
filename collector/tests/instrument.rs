//! Instrumented programs under `perfolio record`, as `perfolio report` shows them.
//!
//! Each test is its own program: it records a second run of this binary.
#![cfg(target_os = "linux")]
#![allow(unsafe_code)]

use std::hint::black_box;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use perfolio_instrument::{Callsite, Op, callsite, guest, is_enabled, pass, phase};
use serde_json::{Value, json};

struct Recorded(tempfile::TempDir);

impl Recorded {
    fn by(arguments: &[&str], status: i32) -> Self {
        let recorded = Self(tempfile::tempdir().expect("a directory"));
        let mut command = Command::new(env!("CARGO_BIN_EXE_perfolio"));
        command.arg(arguments[0]).arg("-o").arg(recorded.file()).args(&arguments[1..]);
        let output = command.output().expect("perfolio runs");
        assert_eq!(
            output.status.code(),
            Some(status),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        recorded
    }

    /// Records `program`, which must end with `status`.
    fn program(status: i32, program: impl FnOnce()) -> Self {
        if is_enabled() {
            program();
            std::process::exit(0);
        }
        let (binary, thread) = (std::env::current_exe().expect("a path"), std::thread::current());
        let (binary, test) =
            (binary.to_str().expect("text"), thread.name().expect("the test's name"));
        Self::by(&["record", "--", binary, test, "--exact"], status)
    }

    fn file(&self) -> PathBuf {
        self.0.path().join("run.perfolio")
    }

    fn report(&self, options: &[&str]) -> Value {
        let mut command = Command::new(env!("CARGO_BIN_EXE_perfolio"));
        let output =
            command.args(["report", "--format", "json"]).arg(self.file()).args(options).output();
        serde_json::from_slice(&output.expect("perfolio runs").stdout).expect("JSON")
    }
}

fn rows(list: &Value) -> &[Value] {
    list.as_array().expect("a list")
}

fn find<'a>(list: &'a Value, key: &str, end: &str) -> &'a Value {
    let matches = |row: &&Value| row[key].as_str().is_some_and(|name| name.ends_with(end));
    rows(list).iter().find(matches).unwrap_or_else(|| panic!("no {end} in {list}"))
}

fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

#[test]
fn counts_hold_across_eight_threads_a_fork_and_a_kill() {
    fn work(rounds: u32) {
        static ADD: Op = Op::new("add");
        static SITE: Callsite = Callsite::new("main", 7, 1);
        for round in 0..rounds {
            let _pass = pass("work");
            guest::push("main");
            ADD.add(2);
            guest::pop();
            SITE.begin();
            (0..3).filter(|_| round % 10 == 0).for_each(|_| callsite::evaluate(0));
            callsite::end();
        }
    }
    let recorded = Recorded::program(128 + libc::SIGKILL, || {
        work(10);
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| work(10_000)))));
        // SAFETY: the child runs only instruments, and no call takes a pointer that is not null.
        unsafe {
            libc::waitpid(libc::fork(), std::ptr::null_mut(), 0);
            work(100);
            let _open = pass("open");
            libc::raise(libc::SIGKILL);
        }
    });
    let report = recorded.report(&[]);
    assert_eq!(find(&report["passes"], "name", "work")["calls"], 80_210);
    assert_eq!(find(&report["passes"], "name", "open")["calls"], 2);
    assert_eq!(find(&report["procedures"], "name", "main")["total"], 160_420);
    assert_eq!(find(&report["profiles"], "name", "guest: ops")["total"], 160_420);
    let site = &report["callsites"][0];
    assert_eq!((&site["calls"], &site["lazy_candidates"]), (&json!(80_210), &json!([0])));
    assert_eq!((&site["unique_evals"], &site["total_evals"]), (&json!([8021]), &json!([24_063])));
}

#[inline(never)]
fn function_a() -> u32 {
    (0..3000).fold(1, |sum, step| black_box(sum ^ step))
}

#[inline(never)]
fn function_b() -> u32 {
    (0..3000).fold(2, |sum, step| black_box(sum + step))
}

/// The passes are far shorter than the time between two samples.
#[test]
fn the_samples_of_a_pass_are_in_its_function() {
    let recorded = Recorded::program(0, || {
        for _ in 0..20_000 {
            for (name, function) in [("a", function_a as fn() -> u32), ("b", function_b)] {
                let (_pass, start) = (pass(name), Instant::now());
                while start.elapsed() < Duration::from_micros(25) {
                    (0..if cfg!(debug_assertions) { 2 } else { 40 })
                        .for_each(|_| _ = black_box(function()));
                }
            }
        }
    });
    for (name, function) in [("a", "function_a"), ("b", "function_b")] {
        let profile = &recorded.report(&["--pass", name])["profiles"][0];
        let inside = number(&find(&profile["functions"], "name", function)["total"]);
        assert!(inside >= 0.95 * number(&profile["total"]), "{inside} of {}", profile["total"]);
    }
}

#[test]
fn page_faults_show_in_the_phase_that_made_them() {
    let recorded = Recorded::program(0, || {
        // SAFETY: the call takes no pointer.
        unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1, 0, 0, 0) };
        phase("touch");
        let mut memory = vec![0u8; 2000 << 16];
        memory.iter_mut().step_by(1 << 16).for_each(|byte| *byte = 1);
        black_box(&memory);
        phase("rest");
    });
    let report = recorded.report(&[]);
    let faults = |phase| {
        let counters = &find(&report["phases"], "name", phase)["counters"];
        number(&find(counters, "event", "page-faults")["total"])
    };
    assert!((2000.0..2100.0).contains(&faults("touch -> rest")), "{}", faults("touch -> rest"));
    assert!(faults("rest -> END") < 200.0);
}

#[test]
fn the_demo_fills_every_view() {
    let recorded = Recorded::by(&["demo", "--no-open"], 0);
    let report = recorded.report(&[]);
    assert_eq!(find(&report["passes"], "name", "compile module")["calls"], 13);
    assert_eq!(rows(&report["phases"]).len(), 4);
    assert_eq!(rows(&report["ops"]).len(), 14);
    let cycles: f64 = rows(&report["procedures"]).iter().map(|row| number(&row["total"])).sum();
    assert_eq!(number(&find(&report["profiles"], "name", "guest: cycles")["total"]), cycles);
    let lazy =
        rows(&report["callsites"]).iter().filter(|site| site["lazy_candidates"] == json!([1]));
    assert_eq!(lazy.map(|site| &site["caller"]).collect::<Vec<_>>(), ["digest"]);

    let bundle =
        perfolio_bundle::Bundle::from_bytes(&std::fs::read(recorded.file()).unwrap()).unwrap();
    assert_eq!((bundle.runs()[0].metrics.len(), bundle.sources().len()), (3, 1));
    assert!(bundle.runs()[0].spans.iter().any(|span| span.subject.is_some()));
}
