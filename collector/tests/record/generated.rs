//! Code that is generated at run time: perf maps and jitdumps.

use crate::harness::{Stage, as_each_user, as_root, succeed};
use crate::recorded::Recorded;

/// Records `publish.c` after a prefix, and deletes the maps that it wrote.
fn publish(stage: &Stage, prefix: &str, steps: &str) -> Recorded {
    let recorded = stage.record(&format!("{prefix} ./publish {steps}"));
    stage.run("xargs rm -f < maps; rm maps");
    recorded
}

/// Each of these functions is in an equal part of the samples.
#[track_caller]
fn assert_equal_parts(recorded: &Recorded, names: &[&str], steps: &str) {
    for name in names {
        let share = recorded.share(&[name]) * names.len() as f64;
        assert!((0.75..1.25).contains(&share), "{steps}: {name}: {share} of its part");
    }
}

#[test]
fn a_perf_map_names_code_whenever_and_however_it_is_written() {
    as_each_user(|stage| {
        stage.build("publish", "");
        for (steps, names) in [
            ("run run new=a", &["a"][..]),
            ("new=a run pause new=b run", &["a", "b"]),
            ("add=a run pause add=b run pause add=c run", &["a", "b", "c"]),
            ("new=a run pause swap=b run", &["a", "b"]),
            ("run pause new=a pause run new=b", &["a", "b"]),
            ("add=a run pause unlink run", &["a"]),
            ("add=a fork run pause add=b run", &["a", "b"]),
        ] {
            assert_equal_parts(&publish(stage, "", steps), names, steps);
        }
    });
}

#[test]
fn a_map_that_is_written_at_exit_is_found_in_a_container() {
    as_root(|stage| {
        if stage.can("unshare --mount --pid --fork true") {
            stage.build("publish", "");
            let job = "mount -t tmpfs none /tmp && ./publish run pause run new=inside";
            let recorded = stage.record(&format!("unshare --mount --pid --fork sh -c '{job}'"));
            recorded.assert_mostly(&["inside"]);
        }
    });
}

#[test]
fn a_map_that_an_earlier_process_left_is_not_used() {
    as_root(|stage| {
        stage.build("publish", "");
        let stale = "echo 0 ffffffffffff stale > /tmp/perf-$$.map; echo /tmp/perf-$$.map > maps";
        let prefix = format!("sh -c '{stale}; touch -d yesterday /tmp/perf-$$.map; exec $0 $@'");
        publish(stage, &prefix, "run run").assert_mostly(&["[jit]"]);
    });
}

const REUSE: &str = "load=a run load=b run load=c move run";

#[test]
fn a_buffered_jitdump_gives_names_by_time_and_lines() {
    as_each_user(|stage| {
        stage.build("publish", "");
        for (sampler, steps) in
            [("perf", REUSE), ("trace", REUSE), ("perf", "load=a run fork run load=b run run")]
        {
            let recorded = publish(stage, &format!("--sampler {sampler}"), steps);
            let names = if steps == REUSE { &["a", "b", "c"][..] } else { &["a", "b"] };
            assert_equal_parts(&recorded, names, steps);
            let tables = recorded.0.tables();
            let in_loop = recorded.share_of(|sample| {
                let leaf = tables.frame(tables.walk(sample.stack).next().unwrap());
                (leaf.file.map(|file| tables.string(file)), leaf.line)
                    == (Some("guest.src"), Some(7))
            });
            assert!(in_loop > 0.8, "{in_loop}");
            let is_placeholder = |frame: &perfolio_bundle::Frame| {
                tables.string(frame.name) == "[jit]" && frame.line.is_some()
            };
            assert!(!tables.frames().iter().any(is_placeholder));
        }
    });
}

#[test]
fn a_damaged_jitdump_is_used_up_to_the_damage() {
    as_root(|stage| {
        stage.build("publish", "");
        for (step, cause) in [("junk", "a record cannot have 3 bytes"), ("half", "the file ends")] {
            let recorded = publish(stage, "", &format!("load=a run run {step}"));
            recorded.assert_mostly(&["a"]);
            let end = if cfg!(target_arch = "x86_64") { 193 } else { 206 };
            recorded.assert_notes(&format!(".dump, byte {end}: {cause}"));
        }
    });
}

#[test]
fn an_imported_perf_data_uses_the_jitdump_by_time_or_says_why_it_cannot() {
    as_root(|stage| {
        if !stage.can("perf --version") {
            return;
        }
        stage.build("publish", "");
        let import = "perfolio import -o run.perfolio perf.data";
        let record = "perf record -q -N -o perf.data -e cpu-clock";
        succeed(&mut stage.shell(&format!("{record} ./publish {REUSE}")));
        stage.record_by(import).assert_notes("perf record -k mono");
        succeed(&mut stage.shell(&format!("{record} -k mono ./publish {REUSE}")));
        assert_equal_parts(&stage.record_by(import), &["a", "b", "c"], REUSE);
        stage
            .record_by(&format!("rm jit-*.dump; {import}"))
            .assert_notes(".dump could not be read");
    });
}
