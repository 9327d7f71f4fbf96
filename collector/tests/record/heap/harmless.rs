//! The program does under `--heap` what it does without.

use super::{MB, Report, sampler};
use crate::harness::{as_each_user, as_root, stderr, succeed, wait_until};
use crate::recorded::assert_near;

#[test]
fn what_was_sampled_survives_a_kill_of_the_program() {
    as_each_user(|stage| {
        stage.build("heap", "");
        let output = stage.run(&format!("perfolio record --heap {} ./heap killed", sampler(stage)));
        assert_eq!(output.status.code(), Some(137), "{}", stderr(&output));
        assert_near(Report::read(stage, "").under("heap-end", "hold_large"), 40 * MB, 0.02);
    });
}

#[test]
fn the_program_ends_as_usual_when_perfolio_is_killed() {
    as_each_user(|stage| {
        stage.build("heap", "");
        // Its records would fill the lanes a hundred times.
        let mut recording = stage.spawn("perfolio record --heap=1 ./heap outlive 200");
        assert_eq!(recording.read_line(), "started\n");
        recording.signal("KILL");
        recording.write("\n");
        assert_eq!(recording.read_line(), "done\n");
    });
}

#[test]
fn a_program_that_outruns_the_collector_waits_and_loses_nothing() {
    as_root(|stage| {
        stage.build("heap", "");
        let mut recording = stage.spawn("perfolio record --heap=1 ./heap outlive 8");
        assert_eq!(recording.read_line(), "started\n");
        recording.signal("STOP");
        recording.write("\n");
        std::thread::sleep(std::time::Duration::from_millis(500));
        recording.signal("CONT");
        assert_eq!(recording.status(), Some(0));
        let heap = Report::read(stage, "");
        assert_eq!(
            [heap.under("allocated", "churn"), heap.under("heap-end", "churn")],
            [8 * MB, 0]
        );
    });
}

#[test]
fn a_program_that_filters_its_system_calls_is_not_killed_for_ours() {
    as_each_user(|stage| {
        stage.build("heap", "");
        let heap = Report::record(stage, &format!("--heap {} ./heap filtered", sampler(stage)));
        assert_near(heap.under("heap-peak", "hold_small"), 40 * MB, 0.05);
    });
}

#[test]
fn sanitizers_and_other_c_libraries_run_as_usual_and_no_file_is_left() {
    as_root(|stage| {
        stage.workload("heap.c");
        for compiler in [
            "cc -fsanitize=address",
            "musl-gcc -idirafter /usr/include -idirafter /usr/include/$(cc -dumpmachine)",
        ] {
            if !stage.can(&format!(
                "{compiler} -O1 -w -pthread heap.c -Wl,--unresolved-symbols=ignore-all -o heap"
            )) {
                continue;
            }
            let script = "ASAN_OPTIONS=detect_leaks=0 perfolio record --heap ./heap hold 5";
            stage.record_by(script);
            assert_near(Report::read(stage, "").under("heap-peak", "hold_large"), 20 * MB, 0.05);
        }
        wait_until("no folder", || {
            succeed(&mut stage.shell("ls")).matches("perfolio-heap").count() == 0
        });
    });
}

#[test]
fn another_user_and_another_namespace_run_in_silence_and_the_latter_is_told() {
    as_root(|stage| {
        stage.build("heap", "");
        succeed(&mut stage.shell("chmod 755 ."));
        let others =
            "setpriv --reuid 65534 ./heap hold 2>errors && unshare -pf ./heap hold 2>>errors";
        let heap = Report::record(stage, &format!("--heap sh -c '{others}'"));
        assert_eq!(succeed(&mut stage.shell("cat errors")), "");
        assert!(heap.says("PID namespace") && heap.under("allocated", "hold_large") == 0);
    });
}
