//! The sampler for hosts that refuse `perf_event`.

mod harmless;

use crate::harness::{Stage, as_each_user, as_root, stderr, succeed};
use crate::instruments::{PROGRAM, bring_program};
use crate::recorded::{Recorded, assert_near, weight};

/// Far more often than by default, so that a stop falls into every moment of a program.
const EAGERLY: &str = "perfolio record --sampler trace -F 5000";

/// Records as in a default container, with no flag.
fn record_forbidden(stage: &Stage, arguments: &str) -> Recorded {
    stage.build("forbid", "");
    stage.record_by(&format!("./forbid perfolio record {arguments}"))
}

fn assert_total_is_the_cpu_time(recorded: &Recorded) {
    assert_near(recorded.total(), recorded.charged_ns(), 0.1);
}

#[test]
fn a_split_of_75_to_25_is_found_without_perf_event() {
    as_each_user(|stage| {
        stage.build("split", "");
        let recorded = record_forbidden(stage, "./split 2000");
        recorded.assert_notes("Sampled by tracing at 127 Hz, in place of perf_event");
        assert_eq!(recorded.profile().name, "cpu-clock");
        let shares = ["three_quarters", "one_quarter"].map(|name| recorded.share(&["main", name]));
        assert!((shares[0] - 0.75).abs() < 0.05 && (shares[1] - 0.25).abs() < 0.05, "{shares:?}");
        assert!(recorded.share(&["main"]) > 0.95 && recorded.share(&["clock_gettime"]) < 0.15);
        assert_total_is_the_cpu_time(&recorded);
        // On a busy machine the tracer itself is kept waiting.
        assert!(weight(recorded.unsampled()) < recorded.total() / 3);
    });
}

#[test]
fn threads_and_children_are_followed_and_named() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        stage.build("split", "");
        let job = "./scenes threads 50; ./split 400 & ./scenes processes 100; wait";
        let recorded = record_forbidden(stage, &format!("sh -c '{job}'"));
        let threads = &recorded.run().threads;
        assert!(threads.iter().any(|thread| thread.process == "split"), "{threads:?}");
        assert!(threads.iter().any(|thread| thread.process == "scenes"), "{threads:?}");
        assert!(recorded.share(&["main", "three_quarters"]) > 0.1);
        assert_total_is_the_cpu_time(&recorded);
    });
}

#[test]
fn samples_join_passes_and_phases_have_counters() {
    as_each_user(|stage| {
        bring_program(stage);
        let recorded = record_forbidden(stage, PROGRAM);
        let in_function =
            |sample: &_| recorded.names(sample).iter().any(|name| name.ends_with("::compute"));
        let in_pass = recorded.share_of(|sample| {
            let passes = sample.pass.map(|pass| recorded.0.tables().names(pass));
            in_function(sample) && passes == Some(vec!["compute"])
        });
        assert!(in_pass > 0.0 && in_pass > 0.95 * recorded.share_of(in_function), "{in_pass}");
        assert!(recorded.count("task-clock", 0) > recorded.count("task-clock", 2));
        assert!((2000..4000).contains(&recorded.count("page-faults", 1)));
        assert!(recorded.count("context-switches", 2) > 0);
    });
}

#[test]
fn a_running_process_is_traced_and_goes_on() {
    as_root(|stage| {
        stage.build("scenes", "");
        let mut server = stage.spawn("./scenes serve 2");
        server.read_line();
        let recorded = record_forbidden(stage, &format!("-p {} --duration 1", server.pid()));
        recorded.assert_mostly(&["worker", "busy"]);
        assert!(weight(recorded.profile().samples.iter()) < 2_200_000_000);
        server.close_input();
        assert_eq!(server.status(), Some(0));
    });
}

#[test]
fn the_choice_of_sampler_is_honoured_and_told() {
    as_each_user(|stage| {
        let recorded = record_forbidden(stage, "--sampler perf true");
        recorded.assert_notes("No samples: perf_event_open is forbidden");
        assert!(recorded.run().profiles.is_empty());
        stage
            .record("--sampler trace -e page-faults true")
            .assert_notes("cannot be sampled by tracing");
        let refused = stage.run("perfolio record --sampler trace -a");
        assert!(stderr(&refused).contains("tracing follows only a command or a process"));

        let sampler = |doctor: &str| {
            let report = succeed(&mut stage.shell(doctor));
            report.lines().find(|line| line.starts_with("Sampler")).unwrap().to_owned()
        };
        assert!(sampler("perfolio doctor").ends_with("yes  perf_event"));
        assert!(sampler("./forbid perfolio doctor").contains("yes  tracing"));
        stage.build("forbid", "-DTRACING_TOO");
        assert!(sampler("./forbid perfolio doctor").ends_with("ptrace is forbidden here"));
    });
}

#[test]
fn a_set_user_id_child_keeps_its_privilege_and_is_left_unsampled() {
    as_root(|stage| {
        stage.build("fragile", "");
        let plain = "setpriv --reuid 65534 --regid 65534 --clear-groups";
        succeed(&mut stage.shell("cp fragile privileged && chmod 4755 privileged && chmod 777 ."));
        if stage.can(&format!("{plain} ./privileged is_root 0")) {
            let recorded = stage.record_by(&format!("{plain} {EAGERLY} ./fragile privilege 3000"));
            recorded.assert_notes("Left unsampled: privileged (may not be traced");
            assert_total_is_the_cpu_time(&recorded);
        }
    });
}

#[test]
fn leak_sanitizer_finds_its_leak_and_is_left_unsampled() {
    as_each_user(|stage| {
        for flags in ["-fsanitize=leak", "-fsanitize=address", "-fsanitize=address -static-libasan"]
        {
            stage.build("fragile", flags);
            let plain = stage.run("./fragile leaks 0");
            let output = stage.run(&format!("{EAGERLY} ./fragile leaks 0"));
            assert_eq!(output.status, plain.status, "{}", stderr(&output));
            assert!(stderr(&output).contains("detected memory leaks"), "{}", stderr(&output));
            stage.bundle().assert_notes("Left unsampled: fragile (LeakSanitizer");
        }
    });
}

#[test]
fn gdb_debugs_its_program_and_is_sampled_itself() {
    as_each_user(|stage| {
        if !stage.can("gdb --version") {
            return;
        }
        stage.build("split", "-g");
        let gdb = "gdb -nx -batch -ex 'break one_quarter' -ex run -ex bt -ex continue ./split";
        let printed = succeed(&mut stage.shell(&format!("{EAGERLY} {gdb}")));
        assert!(printed.contains("#0  one_quarter") && printed.contains("in main"), "{printed}");
        let recorded = stage.bundle();
        recorded.assert_notes("split (started by a debugger");
        assert!(recorded.share(&["__libc_start_main"]) > 0.0);
    });
}
