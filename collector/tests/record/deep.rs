//! Stacks that are deeper than a sample copies.

use crate::harness::as_each_user;
use crate::recorded::Recorded;

fn depth(recorded: &Recorded) -> usize {
    let heaviest = recorded.heaviest().expect("there are samples");
    heaviest.iter().filter(|name| **name == "descend").count()
}

fn wrong_share(recorded: &Recorded) -> f64 {
    recorded.share(&["left", "right_leaf"]) + recorded.share(&["right", "left_leaf"])
}

#[test]
fn a_deep_stack_is_completed_and_said_to_be() {
    as_each_user(|stage| {
        stage.build("scenes", "");
        let recorded = stage.record("./scenes descend 500");
        recorded.assert_mostly(&["_start", "main", "descend", "busy"]);
        recorded.assert_notes("completed from the running program");
        assert_eq!(depth(&recorded), 500);
        let marked = recorded
            .profile()
            .samples
            .iter()
            .filter(|sample| recorded.names(sample)[0] == "[cut stack]");
        assert_eq!(recorded.profile().quality.cut, Some(marked.count() as u64));

        stage.record("./scenes vast 500").assert_mostly(&["_start", "main", "vast", "busy"]);
    });
}

#[test]
fn callers_that_change_slowly_are_followed() {
    as_each_user(|stage| {
        stage.build("callers", "-g");
        let recorded = stage.record("./callers 450000 150000 1200");
        assert!(wrong_share(&recorded) < 0.01, "{}", wrong_share(&recorded));
        assert!(recorded.share(&["_start", "main", "left", "left_leaf"]) > 0.6);
        assert!(recorded.share(&["_start", "main", "right", "right_leaf"]) > 0.15);
    });
}

#[test]
fn callers_that_change_quickly_are_left_cut_rather_than_guessed() {
    as_each_user(|stage| {
        stage.build("callers", "-g");
        for turns in ["100 100", "900 100", "3000 1000", "12000 4000"] {
            let recorded = stage.record(&format!("./callers {turns} 1000"));
            assert!(wrong_share(&recorded) < 0.03, "{turns}: {}", wrong_share(&recorded));
            recorded.assert_mostly(&["descend", "churn"]);
        }
    });
}

#[test]
fn a_stack_that_stays_cut_goes_on_along_frame_pointers() {
    as_each_user(|stage| {
        stage.build("callers", "-g -fno-omit-frame-pointer");
        let recorded = stage.record("./callers 300 100 500");
        recorded.assert_mostly(&["main", "descend", "churn"]);
        assert_eq!((depth(&recorded), wrong_share(&recorded)), (100, 0.0));
    });
}

#[test]
fn a_stack_that_may_not_be_read_is_cut_unless_the_copy_holds_it() {
    as_each_user(|stage| {
        if stage.is_root {
            return;
        }
        stage.build("scenes", "");
        let cut = stage.record("--stack-size 16384 ./scenes private 50");
        cut.assert_mostly(&["[cut stack]", "descend", "busy"]);
        cut.assert_notes("permission to attach a debugger");
        let whole = stage.record("--stack-size 65527 ./scenes private 50");
        whole.assert_mostly(&["_start", "main", "descend", "busy"]);
        assert_eq!((depth(&cut) < 17, depth(&whole)), (true, 50));
    });
}
