//! Things that go wrong while a recording runs.

use std::fs;
use std::time::Duration;

use perfolio_bundle::Exit;

use crate::harness::{ON_ONE_CPU, as_each_user, stderr, wait_until};
use crate::recorded::{Recorded, assert_near};

#[test]
fn samples_lost_while_the_collector_is_stopped_are_counted_and_shown() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        // With no work after the pause, no record follows the loss to report it.
        for work_after in [0, 300] {
            let script = format!(
                "echo; read _; ./scenes busy 1500; echo; read _; ./scenes busy {work_after}"
            );
            let mut recorder =
                stage.spawn(&format!("perfolio record {ON_ONE_CPU} sh -c '{script}' 2> said"));
            recorder.read_line();
            recorder.signal("STOP");
            recorder.write("\n");
            std::thread::sleep(Duration::from_secs(2));
            recorder.read_line();
            if work_after == 0 {
                recorder.write("\n");
                std::thread::sleep(Duration::from_millis(200));
            }
            recorder.signal("CONT");
            if work_after > 0 {
                recorder.write("\n");
            }
            assert_eq!(recorder.status(), Some(0));
            let recorded = stage.bundle();
            let lost = recorded.profile().quality.lost.unwrap();
            assert!(lost > 1000, "{lost}");
            assert_near(lost + recorded.profile().samples.len() as u64, 1500 + work_after, 0.1);
            assert_near(recorded.total(), recorded.charged_ns(), 0.05);
            assert!(fs::read_to_string(stage.path("said")).unwrap().contains("lost"));
        }
    });
}

#[test]
fn sigterm_ends_the_command_and_gives_a_bundle_even_if_it_is_ignored() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        for (trap, exit) in [("", Some(Exit::Signal(15))), ("trap \"\" TERM;", None)] {
            let mut recorder =
                stage.spawn(&format!("perfolio record sh -c '{trap} exec ./scenes serve 1'"));
            stage.wait_for_file("run.perfolio");
            recorder.signal("TERM");
            assert_eq!(recorder.status(), Some(128 + 15));
            let recorded = stage.bundle();
            assert_eq!(recorded.run().info.exit, exit);
            recorded.assert_mostly(&["busy"]);
            fs::remove_file(stage.path("run.perfolio")).unwrap();
        }
    });
}

#[test]
fn a_killed_collector_leaves_a_checkpoint_beside_an_existing_bundle() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        stage.record("true");
        let before = fs::read(stage.path("run.perfolio")).unwrap();
        let mut recorder =
            stage.spawn("perfolio record --phase-tokens sh -c './scenes serve 1 && echo alive'");
        assert_eq!(recorder.read_line(), "ready\n");
        stage.wait_for_file("run.partial.perfolio");
        recorder.signal("KILL");
        assert_eq!(recorder.status(), None);
        recorder.close_input();
        assert_eq!(recorder.read_line(), "alive\n");

        assert_eq!(fs::read(stage.path("run.perfolio")).unwrap(), before);
        let partial = Recorded::read(&stage.path("run.partial.perfolio"));
        partial.assert_mostly(&["busy"]);
        partial.assert_notes("cut short");
        stage.record(
            "sh -c 'touch begun; until test run.partial.perfolio -nt begun; do sleep 0.1; done'",
        );
        assert!(!stage.path("run.partial.perfolio").exists());
    });
}

#[test]
fn a_full_disk_keeps_the_old_bundle_and_puts_the_new_one_elsewhere() {
    as_each_user(|stage| {
        let private = "unshare --user --map-root-user --mount";
        if !stage.can(&format!("mkdir small && {private} mount -t tmpfs none small")) {
            return;
        }
        stage.build("split", "");
        let fill = "mount -t tmpfs -o size=16k none small; echo old > small/out; cat /dev/zero > small/rest";
        let output = stage.run(&format!("{private} sh -c '{fill}; perfolio record -o small/out ./split 200; echo $?; cat small/out; ls -A small'"));
        assert_eq!(output.stdout, b"2\nold\nout\nrest\n");
        let said = stderr(&output);
        assert!(said.contains("cannot write small/out: No space left"), "{said}");
        let rescued = said.split_whitespace().find(|word| word.contains("rescued-")).unwrap();
        Recorded::read(rescued.as_ref()).assert_mostly(&["main"]);
    });
}

#[test]
fn low_limits_cost_only_what_does_not_fit() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        stage
            .record_by("ulimit -l 0; perfolio record -F 100 ./scenes busy 300")
            .count("task-clock", 0);
        stage
            .record_by("ulimit -l 1024; perfolio record ./scenes busy 300")
            .assert_mostly(&["main", "busy"]);
        let raised = stage.record_by("ulimit -Sn 24; perfolio record ./scenes busy 200");
        raised.assert_mostly(&["main", "busy"]);
        assert!(raised.count("page-faults", 0) > 0);

        let cramped = stage.record_by("ulimit -n 16; perfolio record ./scenes busy 200");
        let events = cramped.run().counters.events.iter();
        let mut reasons = events.filter_map(|counter| counter.unavailable.as_deref());
        assert!(reasons.any(|reason| reason.contains("ulimit -n")));
        assert!(cramped.run().info.usage.unwrap().user_ns > 100_000_000);

        let output = stage.run("ulimit -n 7; perfolio record touch started");
        assert!(
            output.status.code() == Some(2) && stderr(&output).contains("Too many open files"),
            "{}",
            stderr(&output)
        );
        assert!(!stage.path("started").exists());
    });
}

#[test]
fn a_daemon_neither_holds_up_the_recording_nor_is_harmed_by_its_end() {
    as_each_user(|stage| {
        for flags in ["", "--phase-tokens"] {
            let daemon = "(timeout 90 sh -c \"until test -e go; do sleep 0.05; done\"; echo late && rm go) &";
            let recorded = stage.record(&format!("{flags} sh -c '{daemon}' > out 2> said"));
            recorded.assert_notes("processes running");
            fs::write(stage.path("go"), "").unwrap();
            wait_until("the daemon", || {
                !stage.path("go").exists() && fs::read(stage.path("out")).unwrap() == b"late\n"
            });
        }
    });
}

#[test]
fn a_thousand_threads_are_followed_from_the_start_or_attached_to() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let recorded = stage.record("./scenes threads 1000");
        assert_eq!(
            recorded.run().threads.iter().filter(|thread| thread.name == "worker").count(),
            1000
        );
        assert_near(recorded.count("task-clock", 0), recorded.charged_ns(), 0.1);
        assert!(recorded.share(&["worker", "busy"]) > 0.6);

        let mut idle = stage.spawn("./scenes idle 1000");
        idle.read_line();
        if stage.can("test $(ulimit -Hn) -gt $((7200 * $(getconf _NPROCESSORS_ONLN)))") {
            let attached = stage.record_by(&format!(
                "ulimit -Sn 1024; perfolio record -p {} --duration 0.2",
                idle.pid()
            ));
            assert_eq!(attached.run().threads.len(), 1001);
            assert_eq!(attached.unavailable("cpu-migrations"), None);
        }
    });
}

#[test]
fn two_thousand_short_processes_are_followed() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let recorded = stage.record("./scenes processes 2000");
        assert!(recorded.count("task-clock", 0) > 2_000_000_000);
        assert!(recorded.run().threads.len() > 1000 && recorded.share(&["[cut stack]"]) < 0.03);
        assert!(
            recorded.share(&["main", "busy"]) > 0.3 && recorded.share(&["[unknown]"]) < 0.01,
            "{:?}",
            recorded.heaviest()
        );
    });
}
