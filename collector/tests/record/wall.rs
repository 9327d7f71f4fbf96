//! The stacks of waits, the wall clock's share, and the lives of processes.

use serde_json::Value;

use crate::harness::{Stage, as_each_user, as_root, stderr, succeed};
use crate::recorded::assert_near;
use crate::report::{Report, named, number};

const MS: u64 = 1_000_000;
const SAMPLERS: [&str; 2] = ["--sampler perf", "--sampler trace"];

/// The weight of the stacks of a profile that hold all these frames.
fn weight_under(stage: &Stage, profile: &str, frames: &[&str]) -> u64 {
    let export = format!("perfolio export run.perfolio --format folded --profile {profile}");
    let folded = succeed(&mut stage.shell(&export));
    let lines = folded.lines().filter_map(|line| line.rsplit_once(' '));
    let chosen = lines
        .filter(|(stack, _)| frames.iter().all(|it| stack.split(';').any(|frame| frame == *it)));
    chosen.map(|(_, weight)| weight.parse::<u64>().expect("a weight")).sum()
}

/// A busy machine makes a wait longer, and makes the collector miss some of the shortest.
#[track_caller]
fn assert_about(found_ns: u64, expected_ms: u64) {
    let allowed = expected_ms * MS * 7 / 10..expected_ms * MS * 3 / 2;
    assert!(allowed.contains(&found_ns), "{found_ns} ns is not about {expected_ms} ms");
}

#[test]
fn each_wait_is_under_its_own_function_with_its_call_and_its_kind() {
    as_each_user(|stage| {
        // With frame pointers, the unwinder must find one that the kernel does not show.
        for (flags, sampler) in
            ["", "-O0 -fno-omit-frame-pointer"].into_iter().zip(SAMPLERS).chain([("", SAMPLERS[1])])
        {
            stage.build("waits", flags);
            let report = Report::record(stage, &format!("{sampler} ./waits kinds"));
            for (function, call, kind, expected_ms) in [
                ("wait_for_lock", "[futex]", "[waiting for a lock]", 600),
                ("wait_for_child", "[wait4]", "[waiting for a child]", 300),
                ("read_pipe", "[read]", "[waiting for a pipe]", 200),
            ] {
                let frames = ["main", function, call, kind, "[sleeping]"];
                assert_about(weight_under(stage, "off-cpu", &frames), expected_ms);
            }
            // A collector that gets no CPU in time misses naps, and must then show them as missed.
            let naps = ["main", "take_naps", "[clock_nanosleep]", "[waiting for a timer]"];
            let caught_ns = weight_under(stage, "off-cpu", &naps);
            let missed_ns = report.under("off-cpu", "[too short to catch]")
                + report.under("off-cpu", "[stack not caught]");
            assert!(caught_ns > 0);
            assert!(
                caught_ns < 400 * MS && caught_ns + missed_ns > 140 * MS,
                "{caught_ns} {missed_ns}"
            );
            let both = ["[sleeping]", "[preempted]"].map(|marker| report.under("off-cpu", marker));
            assert_eq!(both.iter().sum::<u64>(), report.total("off-cpu"));
            // The thread that holds the lock is what the other waits for.
            assert_about(report.under("wall-share", "hold_lock"), 600);
            assert!(report.under("wall-share", "wait_for_lock") < 100 * MS);
        }
    });
}

#[test]
fn the_wall_share_sums_to_the_wall_time_and_passes_idle_workers_over() {
    as_each_user(|stage| {
        stage.build("waits", "");
        for sampler in SAMPLERS {
            let report = Report::record(stage, &format!("{sampler} ./waits shares"));
            assert_eq!(report.total("wall-share"), number(&report.0["duration_ns"]));
            for (function, expected_ms) in
                [("side_by_side", 500), ("alone", 500), ("hold_things_up", 400)]
            {
                assert_about(report.under("wall-share", function), expected_ms);
            }
            assert!(report.under("wall-share", "idle_worker") < 100 * MS);
        }
    });
}

#[test]
fn a_thousand_sleeping_threads_all_get_their_stack() {
    as_root(|stage| {
        stage.build("waits", "");
        let report = Report::record(stage, "./waits crowd 300");
        assert_near(
            report.under("off-cpu", "idle_worker"),
            report.under("off-cpu", "[sleeping]"),
            0.1,
        );
    });
}

const MAKEFILE: &str = "all: a/util.o b/util.o
serial:
\tsleep 1; true
%.o: %.c serial
\tsh slow.sh $< && cc -c $< -o $@
";

#[test]
fn a_build_has_its_processes_its_critical_path_and_its_idle_stretch() {
    as_each_user(|stage| {
        std::fs::write(stage.path("Makefile"), MAKEFILE).unwrap();
        let sources =
            "mkdir a b; echo 'int x;' | tee a/util.c b/util.c; echo 'sleep 0.3; true' >slow.sh";
        succeed(&mut stage.shell(sources));
        for sampler in SAMPLERS {
            let said = stderr(&stage.run(&format!("perfolio record {sampler} make -B -j2")));
            let first_lines: Vec<&str> = said.lines().skip(1).take(3).collect();
            assert!(first_lines[0].contains("Nothing ran for 1."), "{said}");
            assert!(
                first_lines
                    .concat()
                    .contains("nothing running: make > sh > sleep, waiting for a timer"),
                "{said}"
            );
            assert!(!said.contains("Summed over"), "{said}");

            let report = Report::read(stage, "");
            let processes = report.0["processes"].as_array().unwrap();
            let end_ns =
                |process: &Value| number(&process["start_ns"]) + number(&process["duration_ns"]);
            assert_eq!(
                (&processes[0]["name"], &processes[0]["parent"]),
                (&"make".into(), &Value::Null)
            );
            assert_near(end_ns(&processes[0]), number(&report.0["duration_ns"]), 0.1);
            for child in &processes[1..] {
                let parent =
                    processes.iter().find(|it| it["pid"] == child["parent"]).expect("a parent");
                assert!(number(&parent["start_ns"]) <= number(&child["start_ns"]), "{child}");
                assert!(end_ns(child) <= end_ns(parent) + 20 * MS, "{child}");
            }
            let sleep = named(&report.0["processes"], "sleep").unwrap();
            assert_about(number(&sleep["duration_ns"]), 1000);
            assert_about(number(&sleep["wall_share_ns"]), 1000);
            assert!(
                sleep["critical"] == true && number(&sleep["max_rss_bytes"]) > 100_000,
                "{sleep}"
            );
        }
    });
}

#[test]
fn two_files_of_one_name_stay_apart_and_no_other_folder_is_kept() {
    as_root(|stage| {
        let files =
            "mkdir -p x/a x/b; echo 'sleep 0.3; true' | tee x/a/util.sh x/b/util.sh x/main.sh";
        succeed(&mut stage.shell(files));
        let report = Report::record(
            stage,
            "sh -c 'sh x/main.sh & sh x/a/util.sh & cd x/b; sh util.sh; wait'",
        );
        for name in ["sh a/util.sh", "sh b/util.sh", "sh main.sh"] {
            assert!(named(&report.0["processes"], name).is_some(), "{}", report.0["processes"]);
        }
    });
}

#[test]
fn a_summary_gives_repeats_per_run_names_no_function_from_a_handful_and_tells_of_counters_once() {
    as_root(|stage| {
        let said = stderr(&stage.run("perfolio record --repeat 3 sleep 0.2"));
        assert!(said.contains(" a run · CPU time") && said.contains("Wall time 2"), "{said}");
        assert!(said.contains("too few samples") && !said.contains("is the hottest"), "{said}");
        let has_counters = stage.bundle().unavailable("cycles").is_none();
        assert_eq!(said.matches("Not counted: cycles").count(), usize::from(!has_counters));
        let later =
            stage.run("perfolio report run.perfolio; perfolio export run.perfolio --format folded");
        assert!(
            !(stderr(&later) + &String::from_utf8_lossy(&later.stdout)).contains("Not counted")
        );
    });
}

#[test]
fn a_running_process_is_judged_by_its_own_cpus_and_not_by_the_collectors() {
    as_root(|stage| {
        if !stage.has_hardware("taskset -c 0,1 sh -c 'test $(nproc) = 2'") {
            return;
        }
        for (job, collector, expected) in [("0,1", "0", 2), ("0", "0,1", 1)] {
            succeed(&mut stage.shell(&format!(
                "taskset -c {job} sh -c 'taskset -c {collector} perfolio record -p $$ --duration 0.1; true'"
            )));
            assert_eq!(stage.bundle().run().wall.cpus, expected);
        }
    });
}

#[test]
fn a_wait_is_never_told_of_a_process_that_only_worked() {
    as_root(|stage| {
        stage.build("brief", "");
        let job = "for n in $(seq 12); do ./brief 0 20000; sleep 0.015; done; sleep 0.2";
        let recorded = stage.record(&format!("sh -c '{job}'"));
        let wall = &recorded.run().wall;
        let on_timer = wall.stretches.iter().filter(|stretch| {
            stretch.wait.as_ref().is_some_and(|wait| wait.starts_with("a timer"))
        });
        let name = |position: u32| wall.processes[position as usize].name.as_str();
        let mut sleepers: Vec<_> = on_timer.map(|stretch| stretch.process.map(name)).collect();
        sleepers.dedup();
        assert_eq!(sleepers, [Some("sleep")]);
    });
}
