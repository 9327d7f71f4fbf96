//! Running processes, the whole system, containers, and hosts that forbid recording.

use crate::harness::{Running, Stage, as_each_user, as_root, stderr, succeed};
use crate::recorded::weight;

/// Starts `scenes serve`, and waits until its threads run.
fn serve(stage: &Stage, program: &str) -> Running {
    let mut server = stage.spawn(program);
    assert_eq!(server.read_line(), "ready\n");
    server
}

#[test]
fn attaching_covers_existing_threads_and_leaves_the_process_unharmed() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let mut server = serve(stage, "./scenes serve 3");
        let recorded = stage.record(&format!("-p {} --duration 1", server.pid()));
        recorded.assert_mostly(&["worker", "busy"]);
        let run = recorded.run();
        let mut sampled: Vec<_> = recorded
            .profile()
            .samples
            .iter()
            .map(|sample| &run.threads[sample.thread.unwrap().index()])
            .collect();
        sampled.sort_by_key(|thread| thread.tid);
        sampled.dedup();
        assert_eq!(
            sampled.iter().map(|thread| [&*thread.name, &thread.process]).collect::<Vec<_>>(),
            [["worker", "scenes"]; 3]
        );
        assert_eq!(run.info.command, ["./scenes", "serve", "3"]);
        assert!(
            weight(recorded.waits(&["[sleeping]"])) >= 1_000_000_000,
            "the main thread slept throughout"
        );
        server.close_input();
        assert_eq!(server.status(), Some(0));
    });
}

#[test]
fn attaching_covers_children_that_exist_already() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let shell = serve(stage, "sh -c 'sh -c \"./scenes serve 1; true\"; true'");
        let recorded = stage.record(&format!("-p {} --duration 0.5", shell.pid()));
        recorded.assert_mostly(&["worker", "busy"]);
        let mut names: Vec<_> =
            recorded.run().threads.iter().map(|thread| &thread.process).collect();
        names.sort();
        assert_eq!(names, ["scenes", "scenes", "sh", "sh"]);
    });
}

#[test]
fn attaching_ends_with_an_interrupt_or_with_the_process() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let mut server = serve(stage, "./scenes serve 1");
        for interrupt in [true, false] {
            let mut recorder = stage.spawn(&format!("perfolio record -p {}", server.pid()));
            stage.wait_for_file("run.perfolio");
            if interrupt {
                recorder.signal("INT")
            } else {
                server.close_input()
            }
            assert_eq!(recorder.status(), Some(0));
            stage.bundle().assert_mostly(&["busy"]);
            std::fs::remove_file(stage.path("run.perfolio")).unwrap();
        }
        assert!(
            stderr(&stage.run("perfolio record -p 2000000000"))
                .contains("there is no process 2000000000")
        );
    });
}

#[test]
fn a_binary_deleted_before_attaching_is_still_named() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let server = serve(stage, "./scenes serve 1");
        stage
            .record_by(&format!("rm scenes; perfolio record -p {} --duration 0.5", server.pid()))
            .assert_mostly(&["worker", "busy"]);
    });
}

#[test]
fn the_whole_system_is_recorded_or_refused_with_the_reason() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let server = serve(stage, "./scenes serve 1");
        let output = stage.run("perfolio record -a --duration 1");
        if !stage.is_root && !output.status.success() {
            assert_eq!(output.status.code(), Some(2));
            return assert!(stderr(&output).contains("perf_event_paranoid"), "{}", stderr(&output));
        }
        let recorded = stage.bundle();
        let is_ours = |sample: &perfolio_bundle::Sample| {
            recorded.run().threads[sample.thread.unwrap().index()].pid == Some(server.pid().into())
        };
        let named =
            recorded.share_of(|sample| is_ours(sample) && recorded.names(sample).contains(&"busy"));
        assert!(named > 0.9 * recorded.share_of(is_ours));
    });
}

#[test]
fn a_process_in_other_namespaces_is_named_from_its_own_files() {
    as_each_user(|stage| {
        let contain = "unshare --user --map-root-user --mount --pid --fork --mount-proc";
        if !stage.can(&format!("mkdir inside && {contain} mount -t tmpfs none inside")) {
            return;
        }
        stage.build("split", "-g");
        let script =
            "mount -t tmpfs none inside; cp split inside/only-here; inside/only-here 400; true";
        stage.record(&format!("{contain} sh -c '{script}'")).assert_mostly(&["main", "churn"]);

        if stage.can("node --version") {
            stage.workload("hot.js");
            let script = "mount -t tmpfs none /tmp; node --perf-basic-prof --no-logfile-per-isolate --logfile=/dev/null -";
            let recorded = stage.record(&format!("{contain} sh -c 'cd /; {script}' < hot.js"));
            assert!(
                recorded.share_of(|sample| recorded
                    .names(sample)
                    .iter()
                    .any(|name| name.contains("hotLoop")))
                    > 0.5
            );
        }
    });
}

#[test]
fn doctor_says_what_works_and_what_would_help() {
    as_each_user(|stage| {
        let verdict = |report: &str, subject: &str| {
            let line = report.lines().find_map(|line| line.strip_prefix(subject)).unwrap();
            line.trim_start().starts_with("yes")
        };
        let report = succeed(&mut stage.shell("perfolio doctor"));
        assert!(verdict(&report, "Stacks and waits by perf_event"));
        let works = stage.run("perfolio record -a --no-sample --duration 0.01").status.success();
        assert_eq!(verdict(&report, "Whole system"), works);
        assert_eq!(report.contains("perf_event_paranoid=0"), !works);

        stage.build("forbid", "");
        let report = succeed(&mut stage.shell("./forbid perfolio doctor"));
        assert!(
            verdict(&report, "Instruments and phases")
                && !verdict(&report, "Stacks and waits by perf_event")
        );
        assert!(report.contains("--cap-add PERFMON"));
        assert!(succeed(&mut stage.shell("perfolio doctor --events")).contains("\npage-faults\n"));
    });
}

#[test]
fn another_users_process_is_refused() {
    as_root(|stage| {
        let sleeper = stage.spawn("sleep 90");
        let plain = "setpriv --reuid 65534 --regid 65534 --clear-groups";
        let output =
            stage.run(&format!("chmod 777 . && {plain} ./perfolio record -p {}", sleeper.pid()));
        assert_eq!(output.status.code(), Some(2));
        assert!(
            stderr(&output).contains(&format!(
                "cannot record process {}: it is another user's",
                sleeper.pid()
            )),
            "{}",
            stderr(&output)
        );
    });
}

#[test]
fn a_process_whose_first_thread_has_ended_has_its_names() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let mut server = stage.spawn("./scenes orphans 1");
        server.read_line();
        let has_ended =
            || stage.run(&format!("grep zombie /proc/{}/status", server.pid())).status.success();
        crate::harness::wait_until("the first thread to end", has_ended);
        // Only the running process still has the file.
        std::fs::remove_file(stage.path("scenes")).unwrap();
        let recorded = stage.record(&format!("-p {} --duration 0.5", server.pid()));
        recorded.assert_mostly(&["worker", "busy"]);
        assert_eq!(recorded.run().info.command[1], "orphans");
    });
}
