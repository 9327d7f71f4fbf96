//! A profile's total is the job's CPU time.

use perfolio_bundle::Sample;
use perfolio_recorder::replay::{Load, Replay};

use crate::harness::{as_each_user, as_root, succeed};
use crate::recorded::{Recorded, assert_near, weight};

const MS: u64 = 1_000_000;

fn unsampled_in(recorded: &Recorded, program: &str) -> u64 {
    weight(recorded.unsampled().filter(|sample| recorded.names(sample) == [program, "[unsampled]"]))
}

#[test]
fn a_thousand_short_processes_add_up_with_the_unsampled_part_under_their_program() {
    as_each_user(|stage| {
        stage.build("brief", "");
        let recorded = stage.record("./brief 1000 4000");
        assert_near(recorded.total(), recorded.charged_ns(), 0.05);
        let unsampled_ns = weight(recorded.unsampled());
        assert!(unsampled_ns > 200 * MS && unsampled_ns < recorded.total() / 2, "{unsampled_ns}");
        assert_eq!(unsampled_in(&recorded, "brief"), unsampled_ns);
        assert!(recorded.unsampled().all(|sample| sample.thread.is_some()));
        assert!(recorded.run().profiles[0].samples.iter().is_sorted_by_key(|at| at.time_ns));
        assert_eq!(recorded.profile().quality.unsampled_ns, None, "nothing is missing");
        recorded.assert_notes("shown as [unsampled] under its program");
        recorded.assert_notes("is an estimate");
    });
}

#[test]
fn one_busy_thread_has_next_to_no_unsampled_time() {
    as_each_user(|stage| {
        stage.build("brief", "");
        let unsampled_ns = weight(stage.record("./brief 0 1000000").unsampled());
        assert!(unsampled_ns < 30 * MS, "{unsampled_ns} ns");
    });
}

#[test]
fn kernel_time_is_placed_in_its_program_and_phase() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        stage.build("brief", "");
        let script = "./scenes calls 400; echo NEXT; sleep 0.2; ./brief 0 400000";
        let recorded = stage.record(&format!("--phase-tokens=NEXT sh -c '{script}'"));
        assert_near(recorded.total(), recorded.charged_ns(), 0.05);
        let mark_ns = recorded.run().counters.phases[1].start_ns;
        let is_early = |sample: &Sample| sample.time_ns < mark_ns;
        let samples = recorded.run().profiles[0].samples.iter();
        assert_near(weight(samples.filter(is_early)), 400 * MS, 0.15);
        assert!(unsampled_in(&recorded, "brief") < 40 * MS);
        assert_eq!(unsampled_in(&recorded, "scenes") > 250 * MS, !stage.is_root);

        let report = succeed(&mut stage.shell("perfolio report run.perfolio"));
        assert!(!report.contains("[unsampled] is the hottest"), "{report}");
        assert!(!report.contains("scenes is the hottest"), "{report}");
    });
}

#[test]
fn the_whole_system_adds_up_to_no_more_than_its_cpus_and_leaves_out_the_idle_task() {
    as_root(|stage| {
        let recorded = stage.record("-a --duration 0.5");
        let run = recorded.run();
        let tid = |sample: Sample| run.threads[sample.thread.unwrap().index()].tid;
        assert!(recorded.unsampled().all(|sample| tid(sample) > Some(0)));
        let capacity_ns = run.info.duration_ns.unwrap() * run.info.host.cpus.len() as u64;
        assert!(recorded.total() < capacity_ns / 100 * 102, "{}", recorded.total());
    });
}

#[test]
fn unwinding_on_several_threads_gives_the_same_bundle_as_on_one() {
    as_root(|stage| {
        if !stage.can("perf --version") {
            return;
        }
        stage.build("split", "");
        let record = "perf record -o perf.data -e cpu-clock -N --call-graph dwarf ./split 200";
        succeed(&mut stage.shell(record));
        let replay = Replay::open(&stage.path("perf.data")).unwrap();
        // Processes end and begin within a batch, so each sample needs the mappings of its moment.
        let load = Load { cpus: 16, milliseconds: 210, phase_ms: 100, process_ms: Some(30) };
        let [one, four] = [1, 4].map(|threads| replay.through_pipeline(load, threads).unwrap().0);
        assert!(one == four);
        let samples = four.runs()[0].profiles[0].samples.iter();
        let in_main = samples.filter(|sample| four.tables().names(sample.stack).contains(&"main"));
        assert_near(weight(in_main), 16 * 210 * MS, 0.1);
    });
}
