//! Agreement with `perf`, on its own files and on real programs.

use std::collections::HashMap;
use std::fs;

use perfolio_bundle::FrameKind;

use crate::harness::{Stage, as_each_user, stderr, succeed};
use crate::recorded::Recorded;

/// Each function's own share of the named user code, heaviest first.
type Shares = Vec<(String, f64)>;

fn shares(weights: impl Iterator<Item = (String, u64)>) -> Shares {
    let mut sums = HashMap::<_, u64>::new();
    for (name, weight) in
        weights.filter(|(name, _)| !name.starts_with('[') && !name.starts_with("0x"))
    {
        *sums.entry(name).or_default() += weight;
    }
    let total = sums.values().sum::<u64>() as f64;
    let mut shares: Shares =
        sums.into_iter().map(|(name, weight)| (name, weight as f64 / total)).collect();
    shares.sort_by(|a, b| b.1.total_cmp(&a.1));
    shares
}

/// perf charges inlined code to the function that it was inlined into.
fn ours(recorded: &Recorded) -> Shares {
    let tables = recorded.0.tables();
    shares(recorded.profile().samples.iter().filter_map(|sample| {
        let leaf = tables.walk(sample.stack).find(|frame| !tables.frame(*frame).inlined)?;
        (tables.frame(leaf).kind == FrameKind::Native)
            .then(|| (tables.frame_name(leaf).into(), sample.weight))
    }))
}

fn perfs(stage: &Stage) -> Shares {
    let report =
        succeed(&mut stage.shell(
            "perf report -i perf.data --stdio --no-children --no-inline -g none -F period,sym",
        ));
    shares(report.lines().filter_map(|line| {
        let (period, name) = line.split_once("[.]")?;
        Some((name.trim().split('.').next()?.into(), period.trim().parse().ok()?))
    }))
}

#[track_caller]
fn assert_agree(ours: &Shares, perfs: &Shares, tolerance: f64) {
    for (name, expected) in &perfs[..2] {
        let found = ours.iter().find(|(ours, _)| ours == name).map(|(_, share)| *share);
        assert!(
            found.is_some_and(|found| (found - expected).abs() < tolerance),
            "{name}: {found:?}, but perf has {expected}"
        );
    }
}

#[test]
fn a_compiler_and_an_interpreter_have_deep_named_stacks_that_agree_with_perf() {
    as_each_user(|stage| {
        if !stage.can("perf version && python3 -V") {
            return;
        }
        for (file, command, process, root) in [
            ("heavy.cpp", "g++ -O2 -c heavy.cpp", "cc1plus heavy.cpp", "toplev::main"),
            (
                "heavy.py",
                "sh -c 'python3 heavy.py 10; true'",
                "python3 heavy.py",
                "_PyEval_EvalFrameDefault",
            ),
        ] {
            stage.workload(file);
            // Both watch the same run.
            let recorded = stage.record_by(&format!(
                "perfolio record perf record -q -o perf.data -e cpu-clock -F 997 {command}"
            ));
            let of_process = |sample: &perfolio_bundle::Sample| {
                recorded.run().threads[sample.thread.unwrap().index()].process == process
            };
            let deep = recorded.share_of(|sample| {
                let names = recorded.names(sample);
                of_process(sample) && names.len() > 5 && names.contains(&root)
            });
            assert!(
                deep > 0.85 * recorded.share_of(of_process),
                "{deep}: {:?}",
                recorded.heaviest()
            );
            assert_agree(&ours(&recorded), &perfs(stage), 0.08);
        }
    });
}

#[test]
fn perf_data_is_imported_as_perf_reports_it() {
    as_each_user(|stage| {
        if !stage.can("perf version") {
            return;
        }
        let import = "perfolio import perf.data -o run.perfolio";
        for (flags, graph) in
            [("-g", "--call-graph dwarf"), ("-fno-omit-frame-pointer", "-g -c 1000000")]
        {
            stage.build("split", flags);
            let imported = stage.record_by(&format!(
                "perf record -q -o perf.data -e cpu-clock --user-callchains {graph} ./split 400 && {import}"
            ));
            assert_agree(&ours(&imported), &perfs(stage), 0.002);
            assert_eq!(
                (imported.profile().name.as_str(), imported.profile().unit.is_time()),
                ("cpu-clock", true)
            );
            assert_eq!(imported.run().threads.last().unwrap().name, "split");
            imported.assert_mostly(&["main"]);
        }
        let piped = "perf record -q -e cpu-clock -e page-faults --user-callchains -g -o - ./split 200 | perfolio import - -o run.perfolio";
        let imported = stage.record_by(piped);
        imported.assert_mostly(&["main"]);
        assert_eq!(imported.run().profiles.len(), 2);

        stage.build("split", "-O1");
        let rebuilt = stage.record_by(&format!("rm -rf .debug; {import}"));
        rebuilt.assert_notes("split (the file has changed since it ran)");
        rebuilt.assert_mostly(&["[split]"]);
    });
}

#[test]
fn a_cut_or_damaged_perf_data_file_never_crashes_the_import() {
    as_each_user(|stage| {
        if !stage.can("perf version") {
            return;
        }
        stage.build("split", "-static");
        let flags = "-e cpu-clock:u -F 200 --user-callchains --call-graph dwarf,64";
        succeed(&mut stage.shell(&format!("perf record -q -o perf.data {flags} ./split 200")));
        let whole = fs::read(stage.path("perf.data")).unwrap();
        let import = |bytes: &[u8]| {
            fs::write(stage.path("bad.data"), bytes).unwrap();
            stage.run("perfolio import bad.data -o run.perfolio")
        };
        for length in [12, 100, whole.len() / 2, whole.len() - 9] {
            let output = import(&whole[..length]);
            assert_eq!(output.status.code(), Some(2));
            assert!(stderr(&output).contains("bad.data: it is cut short"), "{}", stderr(&output));
        }
        for at in (8..whole.len() - 4).step_by(whole.len() / 160 * 4) {
            let mut damaged = whole.clone();
            damaged[at..at + 4].fill(0xfe);
            let output = import(&damaged);
            assert!(matches!(output.status.code(), Some(0 | 2)), "at {at}: {}", stderr(&output));
        }
    });
}
