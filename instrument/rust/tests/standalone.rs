//! The library with no collector.
#![cfg(not(feature = "off"))]

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use perfolio_instrument::{
    self as perfolio, Callsite, Histogram, Op, callsite, guest, pass, pass_on, take,
};

static ADD: Op = Op::new("add");

/// Snapshots cover the whole process, so tests take turns.
fn alone() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    perfolio::enable();
    take();
    turn
}

#[test]
fn recursion_counts_once_and_self_time_leaves_out_children() {
    fn recurse(depth: u32) {
        let _pass = pass("recurse");
        if depth > 0 {
            return recurse(depth - 1);
        }
        let _leaf = pass("leaf");
        std::thread::sleep(Duration::from_millis(20));
    }
    let _turn = alone();
    let began = std::time::Instant::now();
    recurse(9);
    let elapsed = began.elapsed();
    let [recurse, leaf] = &take().passes()[..] else { panic!("two passes") };
    assert_eq!((&*recurse.name, recurse.calls, leaf.calls), ("recurse", 10, 1));
    assert!(leaf.total_time >= Duration::from_millis(20) && recurse.total_time <= elapsed);
    assert_eq!(recurse.total_time, recurse.self_time + leaf.total_time);
}

#[test]
fn misuse_is_a_warning() {
    let _turn = alone();
    let (outer, inner) = (pass("outer"), pass("inner"));
    drop(outer);
    let next = pass("next");
    drop(inner);
    drop(next);
    guest::pop();
    callsite::end();
    callsite::evaluate(0);
    let snapshot = take();
    assert_eq!(snapshot.passes().iter().map(|row| row.calls).collect::<Vec<_>>(), [1, 1, 1]);
    let warnings = snapshot.warnings();
    assert!(warnings[0].starts_with("pass \"outer\" ended out of order"));
    assert_eq!(warnings.len(), 4);
}

#[test]
fn each_event_is_in_exactly_one_snapshot() {
    let _turn = alone();
    let count = || take().ops().iter().map(|row| row.count).sum::<u64>();
    let workers = [(); 4].map(|()| std::thread::spawn(|| (0..200_000).for_each(|_| ADD.count())));
    let mut counted = 0;
    while workers.iter().any(|worker| !worker.is_finished()) {
        counted += count();
    }
    workers.into_iter().for_each(|worker| worker.join().unwrap());
    assert_eq!(counted + count(), 800_000);
    assert_eq!(count(), 0);
}

#[test]
fn all_sixty_four_arguments_count() {
    let _turn = alone();
    Callsite::new("wide", -1, 100).begin();
    (0..64).chain(0..64).for_each(callsite::evaluate);
    callsite::end();
    let site = &take().callsites()[0];
    assert_eq!((&site.unique_evals[..], &site.total_evals[..]), (&[1; 64][..], &[2; 64][..]));
}

#[test]
fn calls_nest_and_callsites_of_one_caller_and_id_add_up() {
    let _turn = alone();
    Callsite::new("main", 1, 2).begin();
    callsite::evaluate(0);
    for _ in 0..100 {
        Callsite::named("main", 1, 1).begin();
        callsite::evaluate(0);
    }
    (0..100).for_each(|_| callsite::end());
    [0, 1].into_iter().for_each(callsite::evaluate);
    callsite::end();
    let snapshot = take();
    let [site] = &snapshot.callsites()[..] else { panic!("one callsite") };
    assert_eq!((site.calls, snapshot.warnings().len()), (101, 0));
    assert_eq!((&site.unique_evals[..], &site.total_evals[..]), (&[101, 1][..], &[102, 1][..]));
}

#[test]
fn a_subject_that_panics_or_uses_instruments_does_no_harm() {
    struct Hostile;
    impl std::fmt::Display for Hostile {
        fn fmt(&self, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            let _nested = pass("nested");
            panic!("no subject");
        }
    }
    let _turn = alone();
    assert!(std::panic::catch_unwind(|| drop(pass_on("broken", Hostile))).is_err());
    drop(pass_on("sound", "é".repeat(5000)));
    assert_eq!(take().passes().iter().map(|row| &*row.name).collect::<Vec<_>>(), ["sound"]);
}

#[test]
fn tables_are_sorted_and_safe_for_a_terminal() {
    let _turn = alone();
    ADD.count();
    guest::push("main\x1b[2J");
    Op::named("mul").add(6);
    ADD.add(3);
    guest::pop();
    [3, 100, 101].into_iter().for_each(|size| Histogram::new("size", "nodes").record(size));
    let expected = "\
count  share  op
    6  60.0%  mul
    4  40.0%  add

count  share  procedure and op
    9  90.0%  main\u{fffd}[2J
    6  60.0%    mul
    3  30.0%    add
    1  10.0%  <unknown>
    1  10.0%    add

sum  values  metric
204       3  size (nodes)
          1    3
          2    96 to 103
";
    assert_eq!(take().to_string(), expected);
}

#[cfg(feature = "bundle")]
#[test]
fn a_bundle_holds_what_came_after_the_reset() {
    let _turn = alone();
    let compile = |subject, milliseconds| {
        let _pass = pass_on("compile", subject);
        std::thread::sleep(Duration::from_millis(milliseconds));
    };
    (0..5).for_each(|_| compile("before", 10));
    take();
    perfolio::phase("run");
    compile("after", 0);
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("standalone.perfolio");
    take().write_bundle(&path).unwrap();
    let bundle = perfolio_bundle::Bundle::from_bytes(&std::fs::read(&path).unwrap()).unwrap();
    let run = &bundle.runs()[0];
    let ([row], [first, second]) = (&run.passes[..], &run.counters.phases[..]) else { panic!() };
    assert_eq!((row.calls, row.slowest.len()), (Some(1), 1));
    assert_eq!(bundle.tables().string(row.slowest[0].subject.unwrap()), "after");
    assert_eq!([&first.name, &second.name], ["START -> run", "run -> END"]);
    let error = take().write_bundle(path.join("below")).unwrap_err();
    assert!(error.to_string().contains("standalone.perfolio/below"));
}
