//! `--pass-counters`, on `tests/workloads/counted.c`. Its instructions are checked on the Arm machine.

use perfolio_analysis::{Selection, Session};
use perfolio_bundle::PassCounter;

use crate::harness::{as_each_user, as_root};

#[test]
fn each_pass_has_its_own_faults_and_cpu_time_from_every_thread() {
    as_each_user(|stage| {
        stage.build_instrumented("counted");
        let session = Session::new(stage.record("--pass-counters ./counted close").0);
        let passes = session.passes(&Selection::default());
        for rows in [&passes.flat, &passes.tree] {
            let pass = |name: &str| rows.iter().find(|row| row.name == name).expect("the pass ran");
            let faults = |name| pass(name).count(PassCounter::PageFaults).expect("it has faults");
            assert!((2000..2200).contains(&faults("touch").own), "{:?}", faults("touch"));
            assert!(faults("outer").total >= faults("touch").total + faults("outer").own);
            assert!(faults("outer").own < 200 && faults("empty").own < 200);
            // Two threads sleep for 200 ms each.
            let nap = pass("nap").count(PassCounter::CpuTime).expect("it has a CPU time");
            assert!(nap.total < pass("nap").total_ns / 2, "{nap:?}");
            assert_eq!(pass("nap").cpu_ns, Some(nap.total));
            assert_eq!(
                (pass("loop").calls, pass("empty").calls, rows.len()),
                (Some(2000), Some(20_000), 6)
            );
        }
    });
}

#[test]
fn a_program_without_passes_is_warned_of() {
    as_root(|stage| {
        let recorded = stage.record("--pass-counters true");
        assert!(
            recorded.run().notes.iter().any(|note| note.text.starts_with("No pass has counters"))
        );
    });
}
