//! The collector's side of instruments.

use std::time::{Duration, Instant};

use perfolio_instrument as perfolio;

use crate::harness::{Stage, as_each_user, stderr};
use crate::recorded::{assert_near, weight};

pub(crate) const PROGRAM: &str = "./tests --ignored --exact --quiet instruments::program";

#[inline(never)]
fn compute() {
    let start = Instant::now();
    while start.elapsed() < Duration::from_millis(400) {
        (0..10_000).for_each(|turn| _ = std::hint::black_box(turn));
    }
}

#[test]
#[ignore = "the program that the tests beside it record"]
fn program() {
    static STEP: perfolio::Op = perfolio::Op::new("step");
    {
        let _pass = perfolio::pass("compute");
        compute();
        STEP.add(7);
    }
    perfolio::phase("touch");
    std::hint::black_box((0..2000).map(|_| vec![1u8; 4096]).collect::<Vec<_>>());
    perfolio::phase("rest");
    {
        let _pass = perfolio::pass("sleep");
        std::thread::sleep(Duration::from_millis(200));
    }
    if let Some(file) = std::env::var_os("MARK_UNTIL") {
        while !std::path::Path::new(&file).exists() {
            perfolio::phase("again");
            std::thread::sleep(Duration::from_millis(5));
        }
        perfolio::phase("last");
    }
}

pub(crate) fn bring_program(stage: &Stage) {
    stage.bring(&std::env::current_exe().expect("a path"), "tests");
}

#[test]
fn samples_waits_and_counts_fall_into_their_pass_and_phase() {
    as_each_user(|stage| {
        bring_program(stage);
        let recorded = stage.record(PROGRAM);
        assert_eq!(recorded.phases(), ["START -> touch", "touch -> rest", "rest -> END"]);
        assert!(recorded.count("page-faults", 1) > 400 && recorded.count("page-faults", 2) < 200);

        let in_pass = |sample: &perfolio_bundle::Sample| {
            sample.pass.is_some_and(|pass| recorded.0.tables().names(pass) == ["compute"])
        };
        let in_function = |sample: &perfolio_bundle::Sample| {
            recorded.names(sample).contains(&"record::instruments::compute")
        };
        let both = recorded.share_of(|sample| in_pass(sample) && in_function(sample));
        assert!(both > 0.95 * recorded.share_of(in_pass).max(recorded.share_of(in_function)));

        let pass = recorded
            .run()
            .passes
            .iter()
            .find(|pass| recorded.0.tables().names(pass.path) == ["sleep"])
            .unwrap();
        let slept_in = |name: &str| {
            let is_in = |path| recorded.0.tables().names(path) == [name];
            weight(recorded.waits(&["[sleeping]"]).filter(|wait| wait.pass.is_some_and(is_in)))
        };
        assert_near(slept_in("sleep"), pass.total_ns, 0.1);
        assert!(slept_in("compute") < 20_000_000);
    });
}

#[test]
fn instruments_are_chosen_by_name() {
    as_each_user(|stage| {
        bring_program(stage);
        let recorded = stage.record(&format!("--instruments ops {PROGRAM}"));
        assert_eq!((recorded.run().ops[0].count, recorded.run().passes.len()), (7, 0));
        assert_eq!(recorded.phases(), ["START -> END"]);
    });
}

#[test]
fn without_permission_instruments_phases_and_usage_remain() {
    as_each_user(|stage| {
        bring_program(stage);
        stage.build("forbid", "-DTRACING_TOO");
        let recorded = stage.record_by(&format!("./forbid perfolio record {PROGRAM}"));
        assert_eq!((recorded.run().passes.len(), recorded.phases().len()), (2, 3));
        assert!(recorded.run().info.usage.unwrap().user_ns > 0);
        assert!(recorded.run().profiles.iter().all(|profile| profile.name != "cpu-clock"));
        assert!(recorded.count("page-faults", 1) >= 2000 && recorded.count("task-clock", 0) > 0);
        assert!(recorded.unavailable("cycles").unwrap().contains("forbidden"));
        recorded.assert_notes("No samples: perf_event_open is forbidden");
        recorded.assert_notes("ptrace is forbidden");
        assert!(stderr(&stage.run("./forbid perfolio record -p $$; true")).contains("forbidden"));
    });
}

#[test]
fn marks_never_block_on_a_killed_collector() {
    as_each_user(|stage| {
        bring_program(stage);
        let recorder = stage.spawn(&format!(
            "env MARK_UNTIL=stop perfolio record sh -c '{PROGRAM} && touch finished'"
        ));
        stage.wait_for_file("run.perfolio");
        // Stopped first, so that it dies with a mark waiting.
        recorder.signal("STOP");
        std::thread::sleep(Duration::from_millis(300));
        recorder.signal("KILL");
        std::fs::write(stage.path("stop"), "").unwrap();
        stage.wait_for_file("finished");
        assert!(!stage.bundle().run().passes.is_empty());
    });
}
