//! The many kinds of file that `perf record` writes.

use std::fs;

use crate::harness::{Stage, as_root, stderr, succeed};
use crate::recorded::{Recorded, weight};

const IMPORT: &str = "perfolio import perf.data -o run.perfolio";

fn with_perf(test: impl Fn(&Stage)) {
    as_root(|stage| {
        if stage.can("perf version") {
            stage.build("split", "-fno-omit-frame-pointer -Wl,--build-id=none");
            test(stage);
        }
    });
}

fn import(stage: &Stage, flags: &str) -> Recorded {
    stage.record_by(&format!("perf record -q -o perf.data {flags} ./split 300 && {IMPORT}"))
}

/// The number after each `label` in what a perf command prints of `perf.data`.
fn perf_says(stage: &Stage, command: &str, label: &str) -> Vec<u64> {
    let text = succeed(&mut stage.shell(&format!("perf {command} -i perf.data")));
    text.lines().filter_map(|line| line.rsplit_once(label)?.1.trim().parse().ok()).collect()
}

fn assert_totals_agree(stage: &Stage, imported: &Recorded) {
    let profiles = imported.run().profiles.iter();
    let totals: Vec<_> = profiles.map(|profile| weight(profile.samples.iter())).collect();
    assert_eq!(totals, perf_says(stage, "report --stdio --no-group", "Event count (approx.):"));
}

fn profile_names(imported: &Recorded) -> Vec<&str> {
    imported.run().profiles.iter().map(|profile| profile.name.as_str()).collect()
}

#[test]
fn a_compressed_file_is_read_whole_and_a_damaged_one_is_refused() {
    with_perf(|stage| {
        let piped = "perf record -q -z -g -e cpu-clock -o - ./split 300 > perf.data";
        stage.record_by(&format!("{piped} && {IMPORT}")).assert_mostly(&["main"]);
        let imported = import(stage, "-z -e cpu-clock -F 999 --call-graph dwarf");
        imported.assert_mostly(&["_start", "main"]);
        assert_totals_agree(stage, &imported);

        let mut bytes = fs::read(stage.path("perf.data")).unwrap();
        let zstd_magic = bytes.windows(4).position(|word| word == [0x28, 0xb5, 0x2f, 0xfd]);
        bytes[zstd_magic.unwrap()] = 0;
        fs::write(stage.path("perf.data"), bytes).unwrap();
        let refusal = stderr(&stage.run(IMPORT));
        assert!(refusal.contains("perf.data: record") && refusal.contains("damaged"), "{refusal}");
    });
}

#[test]
fn lost_samples_are_counted_once() {
    with_perf(|stage| {
        // While perf is stopped, its buffer overflows. The second loss is told only at the end.
        let job = "kill -STOP $PPID; ./split 200; kill -CONT $PPID; ./split 200
            kill -STOP $PPID; ./split 200; (sleep 0.2; kill -CONT $PPID) &";
        fs::write(stage.path("job"), job).unwrap();
        let imported = stage.record_by(&format!(
            "perf record -q -o perf.data -m 1 -e cpu-clock -F 4000 -g sh job && {IMPORT}"
        ));
        let sum = |label| perf_says(stage, "report -D", label).iter().sum::<u64>();
        let expected = sum(" lost:").max(sum("lost samples :"));
        assert!(expected > 100);
        assert_eq!(imported.profile().quality.lost, Some(expected));
    });
}

#[test]
fn events_that_count_the_same_time_stay_apart() {
    with_perf(|stage| {
        let imported = import(stage, "-e cpu-clock -e cpu-clock:u -e cpu-clock:p");
        assert_eq!(profile_names(&imported), ["cpu-clock", "cpu-clock:u", "cpu-clock #2"]);
        assert!(imported.run().profiles.iter().all(|profile| profile.unit.is_time()));
        assert_totals_agree(stage, &imported);
        assert_eq!(profile_names(&import(stage, "-e cpu-clock:u")), ["cpu-clock"]);
    });
}

#[test]
fn each_event_of_a_sampled_group_gets_its_profile() {
    with_perf(|stage| {
        for graph in ["-g", "--call-graph dwarf -F 999", "-g --running-time"] {
            let imported = import(stage, &format!("{graph} -e '{{cpu-clock,page-faults}}:S'"));
            assert_eq!(profile_names(&imported), ["cpu-clock", "page-faults"]);
            imported.assert_mostly(&["main"]);
            assert_totals_agree(stage, &imported);
        }
        let alone = import(stage, "-g --running-time -e cpu-clock:S");
        alone.assert_mostly(&["main"]);
        assert_totals_agree(stage, &alone);
        let piped = "perf record -q -g -e '{cpu-clock,task-clock}:S' -o - ./split 200 > perf.data";
        let imported = stage.record_by(&format!("{piped} && {IMPORT}"));
        assert_eq!(profile_names(&imported), ["cpu-clock", "task-clock"]);
    });
}

#[test]
fn a_rebuilt_binary_without_a_build_id_lends_no_names() {
    with_perf(|stage| {
        succeed(&mut stage.shell("cc -O0 split.c -Wl,--build-id=none -o other"));
        // The second often gets the old inode's number, and the third keeps the inode.
        for rebuild in [
            "cp other new; mv new split; touch perf.data",
            "rm split; cp other split; touch perf.data",
            "cp other split",
        ] {
            import(stage, "-g -e cpu-clock").assert_mostly(&["main"]);
            let rebuilt = stage.record_by(&format!("sleep 0.05; {rebuild}; {IMPORT}"));
            rebuilt.assert_notes("split (the file has changed since it ran)");
            assert_eq!(rebuilt.share(&["main"]), 0.0, "{rebuild}");
        }
    });
}

#[test]
fn one_event_on_two_kinds_of_core_is_one_profile() {
    with_perf(|stage| {
        // Any machine can record two events under the names that a hybrid processor gives them.
        let events = ["core", "atom"]
            .map(|kind| format!("-e page-faults/period=1,name=cpu_{kind}_faults_P/"));
        let apart = import(stage, &events.join(" "));
        let sum: u64 =
            apart.run().profiles.iter().map(|profile| weight(profile.samples.iter())).sum();
        let mut bytes = fs::read(stage.path("perf.data")).unwrap();
        while let Some(at) = bytes.windows(9).position(|text| text == b"_faults_P") {
            bytes[at..at + 9].copy_from_slice(b"/faults/P");
        }
        fs::write(stage.path("perf.data"), bytes).unwrap();
        let merged = stage.record_by(IMPORT);
        assert_eq!(profile_names(&merged), ["faults"]);
        assert_eq!(weight(merged.run().profiles[0].samples.iter()), sum);
    });
}
