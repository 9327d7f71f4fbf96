//! Many binaries, and binaries that are deleted while they are recorded.

use std::fs;

use perfolio_test_skip::{Missing, skip};

use crate::harness::{Stage, as_each_user, as_root, succeed};
use crate::recorded::Recorded;

const MEGABYTE: usize = 1 << 20;

/// Builds `scenes` with 10 MB more of debug information, which naming a sample reads.
fn build_large(stage: &Stage, flags: &str) {
    stage.build("scenes", &format!("-g -gdwarf-5 {flags}"));
    fs::write(stage.path("padding"), vec![1; 10 * MEGABYTE]).expect("the stage is writable");
    succeed(&mut stage.shell("objcopy --add-section .debug_ranges=padding scenes"));
}

/// Of the samples in the programs whose paths have this part, the share that reads `main`, `busy`.
fn named_share(recorded: &Recorded, part: &str) -> f64 {
    let tables = recorded.0.tables();
    let is_in_program = |frame| {
        tables.frame(frame).module.is_some_and(|module| tables.string(module).contains(part))
    };
    recorded.share(&["main", "busy"])
        / recorded.share_of(|sample| tables.walk(sample.stack).any(is_in_program))
}

/// Records `job`, a script, with a file system of 100 MB on `small`, in a mount namespace.
fn record_with_small_disk(stage: &Stage, job: &str) -> Option<Recorded> {
    let mount = "mkdir -p small && mount -t tmpfs -o size=100m none small";
    if !stage.can(&format!("unshare -m sh -c '{mount}'")) {
        return None;
    }
    fs::write(stage.path("job"), job).expect("the stage is writable");
    Some(stage.record_by(&format!("unshare -m sh -c '{mount} && perfolio record sh -e job'")))
}

#[test]
fn deleted_binaries_free_their_space_and_keep_their_names() {
    as_root(|stage| {
        for flags in ["", "-Wl,--build-id=none"] {
            build_large(stage, flags);
            let job = "for n in $(seq 20); do
                cp scenes small/app$n; small/app$n busy 60; rm small/app$n
            done";
            let Some(recorded) = record_with_small_disk(stage, job) else { return };
            assert!(named_share(&recorded, "/small/app") > 0.9, "{:?}", recorded.run().notes);
            assert!(recorded.share(&["main", "busy", "spin"]) > 0.3, "inlined frames are missing");
        }
    });
}

#[test]
fn the_job_can_unmount_the_file_system_that_it_ran_a_program_from() {
    as_root(|stage| {
        stage.build("scenes", "");
        let job = "cp scenes small/app; small/app busy 200; umount small";
        let Some(recorded) = record_with_small_disk(stage, job) else { return };
        assert!(named_share(&recorded, "/small/app") > 0.9, "{:?}", recorded.run().notes);
    });
}

#[test]
fn the_collectors_memory_does_not_grow_with_deleted_binaries() {
    as_root(|stage| {
        build_large(stage, "");
        // Keeping the tables of them all would take 2 GB.
        let job = "for n in $(seq 100); do
            cp scenes small/app$n; small/app$n busy 20; rm small/app$n
        done
        grep VmHWM /proc/$PPID/status | tr -dc 0-9 > peak";
        let Some(recorded) = record_with_small_disk(stage, job) else { return };
        let kilobytes: usize = fs::read_to_string(stage.path("peak")).unwrap().parse().unwrap();
        assert!(kilobytes < 700 << 10, "{kilobytes} kB");
        assert!(named_share(&recorded, "/small/app") > 0.7, "{:?}", recorded.run().notes);
    });
}

#[test]
fn more_binaries_than_descriptors_all_get_names_and_a_mark_still_arrives() {
    as_each_user(|stage| {
        stage.build("scenes", "-Wl,--build-id=none");
        stage.bring(&std::env::current_exe().unwrap(), "tests");
        let job = "for n in $(seq 300); do cp scenes app$n; ./app$n busy 8; done
            ./tests --ignored --exact --quiet instruments::program";
        fs::write(stage.path("job"), job).unwrap();
        let recorded = stage.record_by("prlimit --nofile=256:256 perfolio record sh -e job");
        assert_eq!(recorded.phases(), ["START -> touch", "touch -> rest", "rest -> END"]);
        let tables = recorded.0.tables();
        let named = tables.frames().iter().filter(|frame| tables.string(frame.name) == "busy");
        let programs = named.count();
        assert!(programs >= 295, "{programs} programs have names: {:?}", recorded.run().notes);
    });
}

#[test]
fn more_perf_maps_than_descriptors_leave_room_for_binaries_and_the_bundle() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        stage.build("generated", "");
        let job = "./generated 150 ./scenes busy 300";
        let recorded = stage.record_by(&format!("prlimit --nofile=128:128 perfolio record {job}"));
        assert!(named_share(&recorded, "/scenes") > 0.9, "{:?}", recorded.run().notes);
        assert!(recorded.share(&["countdown"]) > 0.1, "{:?}", recorded.heaviest());
    });
}

#[test]
fn a_collector_with_capabilities_names_the_vdso_and_completes_stacks() {
    as_each_user(|stage| {
        if stage.is_root {
            return;
        }
        stage.build("scenes", "");
        // The stage's `perfolio` is a link to the program that every test runs.
        succeed(&mut stage.shell("cp perfolio capable"));
        let mut setcap = std::process::Command::new("/usr/sbin/setcap");
        let given = setcap.arg("cap_perfmon=ep").arg(stage.path("capable")).status();
        if !given.is_ok_and(|status| status.success()) {
            return skip(Missing::Setup, "`setcap cap_perfmon=ep` fails here");
        }
        let recorded = stage.record_by("./capable record ./scenes clock 300");
        let notes = &recorded.run().notes;
        assert!(notes.iter().all(|note| !note.text.contains("No function names")), "{notes:?}");
        assert!(recorded.share(&["main", "clock_reads"]) > 0.95);
        let tables = recorded.0.tables();
        let in_vdso = |frame| {
            tables.frame(frame).module.is_some_and(|module| tables.string(module) == "[vdso]")
        };
        assert!(recorded.share_of(|sample| tables.walk(sample.stack).any(in_vdso)) > 0.1);

        let deep = stage.record_by("./capable record ./scenes descend 500");
        deep.assert_mostly(&["_start", "main", "descend", "busy"]);
    });
}
