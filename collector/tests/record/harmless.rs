//! A job does what it would do unrecorded.

use std::time::Duration;

use crate::harness::{as_each_user, stderr, succeed};
use crate::instruments::{PROGRAM, bring_program};

#[test]
fn with_phase_tokens_a_closed_pipe_signals_only_those_who_write() {
    as_each_user(|stage| {
        let status = |job: &str| {
            let recording = format!("timeout -s KILL 60 perfolio record --phase-tokens -- {job}");
            let printed = stage.run(&format!("{recording} | head -1; echo ${{PIPESTATUS[0]}}"));
            String::from_utf8_lossy(&printed.stdout).into_owned()
        };
        assert_eq!(status("sh -c 'while :; do echo x; done'"), "x\n141\n");
        assert_eq!(status("sh -c 'yes x; yes y; exit 7'"), "x\n7\n");
        assert_eq!(status("sh -c 'trap \"\" PIPE; while echo x; do :; done; exit 9'"), "x\n9\n");
        let full = stage.run("timeout -s KILL 60 perfolio record --phase-tokens yes > /dev/full");
        assert_eq!(full.status.code(), Some(1), "{}", stderr(&full));
    });
}

#[test]
fn with_phase_tokens_a_full_screen_program_gets_keys_and_resizes() {
    as_each_user(|stage| {
        stage.workload("screen.py");
        let seen = |prefix: &str| {
            succeed(
                &mut stage
                    .shell(&format!("python3 screen.py {prefix} python3 screen.py --program")),
            )
        };
        assert_eq!(seen(""), "status 0, restored True, doubled False\n");
        assert_eq!(seen("perfolio record --phase-tokens --"), seen(""));
    });
}

#[test]
fn every_repeat_has_the_programs_own_peak_memory() {
    as_each_user(|stage| {
        stage.build("split", "");
        let recorded = stage.record("--repeat 3 ./split 200");
        for run in recorded.0.runs() {
            let peak = run.info.usage.unwrap().max_rss_bytes;
            // The kernel counts the launcher's copy too: 3 to 5 MB in a debug build, as its pages
            // happen to be mapped. A copy of a collector that has recorded a run is far larger.
            assert!((500_000..12_000_000).contains(&peak), "{peak}");
        }
    });
}

#[test]
fn a_mark_does_not_wait_for_ever_for_a_stopped_collector() {
    as_each_user(|stage| {
        bring_program(stage);
        let job = format!("sh -c '{PROGRAM} && touch finished'");
        let mut collector = stage.spawn(&format!("env MARK_UNTIL=stop perfolio record {job}"));
        stage.wait_for_file("run.perfolio");
        collector.signal("STOP");
        std::thread::sleep(Duration::from_millis(300));
        std::fs::write(stage.path("stop"), "").unwrap();
        stage.wait_for_file("finished");
        collector.signal("CONT");
        assert_eq!(collector.status(), Some(0));
    });
}
