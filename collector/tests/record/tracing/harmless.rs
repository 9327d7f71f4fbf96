//! A traced job does what it would do untraced.

use super::EAGERLY;
use crate::harness::as_each_user;

/// Plays a scene of `fragile.c`, which fails if a stop has changed anything.
fn assert_unharmed(scene: &str) {
    as_each_user(|stage| {
        stage.build("fragile", "");
        let recorded = stage.record_by(&format!("{EAGERLY} ./fragile {scene} 1500"));
        assert!(recorded.share(&["main", scene]) > 0.0, "{:?}", recorded.heaviest());
    });
}

#[test]
fn waits_are_neither_interrupted_nor_shortened() {
    assert_unharmed("waits");
}

#[test]
fn large_reads_and_writes_stay_whole() {
    assert_unharmed("transfers");
}

#[test]
fn signals_arrive_once_and_still_interrupt() {
    assert_unharmed("signals");
}

#[test]
fn a_job_is_stopped_and_continued_as_usual() {
    assert_unharmed("job_control");
}

#[test]
fn vfork_spawn_and_exec_from_a_thread_work() {
    assert_unharmed("spawns");
}

#[test]
fn the_job_outlives_a_killed_collector() {
    as_each_user(|stage| {
        stage.build("fragile", "");
        let mut collector = stage.spawn("perfolio record --sampler trace ./fragile survives 1500");
        assert_eq!(collector.read_line(), "begun\n");
        std::thread::sleep(std::time::Duration::from_millis(300));
        collector.signal("KILL");
        assert_eq!(collector.read_line(), "ended\n");
    });
}
