//! Jobs in other namespaces, and of other users.

use crate::harness::as_root;
use crate::instruments::{PROGRAM, bring_program};
use crate::recorded::Recorded;

/// The samples of the function `compute` are in the pass of that name, on the pass's own thread.
#[track_caller]
fn assert_joined(recorded: &Recorded) {
    let is_in_function =
        |sample: &_| recorded.names(sample).iter().any(|name| name.ends_with("::compute"));
    let joined = recorded.share_of(|sample| {
        let is_of_sample = |pass: &perfolio_bundle::PassTimes| {
            Some(pass.path) == sample.pass && pass.thread == sample.thread
        };
        is_in_function(sample) && recorded.run().passes.iter().any(is_of_sample)
    });
    assert!(joined > 0.0 && joined > 0.9 * recorded.share_of(is_in_function), "{joined}");
}

#[test]
fn a_time_namespace_changes_nothing() {
    as_root(|stage| {
        bring_program(stage);
        if !stage.can("unshare -T --fork --monotonic -10 true") {
            return;
        }
        for seconds in [100_000, -10] {
            let shifted = format!("unshare -T --fork --monotonic {seconds}");
            assert_joined(&stage.record_by(&format!("{shifted} perfolio record {PROGRAM}")));
            assert_joined(&stage.record(&format!("{shifted} {PROGRAM}")));
        }
    });
}

#[test]
fn a_program_in_a_pid_namespace_is_joined_unless_another_has_its_ids() {
    as_root(|stage| {
        bring_program(stage);
        if !stage.can("unshare -p -f true") {
            return;
        }
        let job = format!("unshare -p -f {PROGRAM}");
        assert_joined(&stage.record(&job));
        assert_joined(&stage.record(&format!("--sampler trace {job}")));
        stage
            .record(&format!("sh -c '{job} & {job}; wait'"))
            .assert_notes("different PID namespaces");
    });
}

#[test]
fn a_program_that_cannot_reach_the_collector_is_named_with_the_cause() {
    as_root(|stage| {
        bring_program(stage);
        if !stage.can("chmod 755 . && unshare -m true") {
            return;
        }
        let hiding =
            "unshare -m sh -c 'mount -t tmpfs none $(dirname $PERFOLIO_COLLECTOR); exec \"$@\"' -";
        for (prefix, cause) in [
            ("setpriv --reuid 65534 --regid 65534 --clear-groups", "it ran as another user"),
            ("env -i", "PERFOLIO_COLLECTOR was taken out of its environment"),
            (hiding, "its sandbox hides"),
        ] {
            stage
                .record(&format!("{prefix} {PROGRAM}"))
                .assert_notes(&format!("tests has instruments but could not report them: {cause}"));
            let plain = stage.record(&format!("{prefix} /bin/sleep 0.1"));
            assert!(plain.run().notes.iter().all(|note| !note.text.contains("instruments")));
        }
    });
}
