//! Which samples a selection keeps.

use fastrand::Rng;
use perfolio_analysis::{Facet, Selection, Session, TimeRange};
use perfolio_bundle::*;

use crate::model::*;

const LABELS: [&str; 2] = ["first", "second"];
const THREAD_KEYS: [&str; 3] = ["10", "10.11", "20"];
/// Process and thread ids.
const THREADS: [(i64, i64); 3] = [(10, 10), (10, 11), (20, 20)];
/// Names, starts and durations. One name comes three times, once inside itself.
const PHASES: [(&str, u64, u64); 4] =
    [("loop", 0, 20), ("rest", 20, 30), ("loop", 50, 25), ("loop", 55, 5)];

struct Row {
    run: usize,
    stack: Names,
    weight: u64,
    time: u64,
    thread: usize,
    cpu: u32,
    pass: Names,
}

fn row(rng: &mut Rng) -> Row {
    Row {
        run: rng.usize(..2),
        stack: names(rng, 3),
        weight: rng.u64(..40),
        time: rng.u64(..100),
        thread: rng.usize(..THREADS.len()),
        cpu: rng.u32(..2),
        pass: names(rng, 4),
    }
}

fn recorded(rows: &[Row], kind: ProfileKind) -> Session {
    let mut builder = Builder::new();
    let mut runs = LABELS.map(|label| Run {
        threads: THREADS.map(|(pid, tid)| thread(pid, tid)).into(),
        profiles: vec![profile("time", kind, [])],
        counters: Counters {
            events: Vec::new(),
            phases: PHASES.map(|(name, start, duration)| phase(name, start, duration)).into(),
        },
        ..labelled(label)
    });
    for (at, row) in rows.iter().enumerate() {
        runs[row.run].profiles[0].samples.push(Sample {
            stack: intern(&mut builder, &row.stack, at),
            weight: row.weight,
            time_ns: Some(row.time),
            thread: Some(ThreadId(row.thread as u32)),
            cpu: Some(row.cpu),
            pass: Some(builder.named_stack(row.pass.iter().copied(), FrameKind::Pass)),
            position: None,
        });
    }
    open(builder, runs.into())
}

fn selection(rng: &mut Rng) -> Selection {
    let [run, time, phase, pass, process, thread, cpu] = [(); 7].map(|()| rng.u8(..3) == 0);
    Selection {
        subject: None,
        run: run.then(|| LABELS[rng.usize(..2)].into()),
        time: time.then(|| TimeRange { start_ns: rng.u64(..60), end_ns: rng.u64(30..120) }),
        phase: phase.then(|| PHASES[rng.usize(..2)].0.into()),
        pass: names(rng, if pass { 2 } else { 0 }).into_iter().map(String::from).collect(),
        process: process.then(|| THREADS[rng.usize(..3)].0.to_string()),
        thread: thread.then(|| THREAD_KEYS[rng.usize(..3)].into()),
        cpu: cpu.then(|| rng.u32(..2)),
    }
}

fn keeps_instant(selection: &Selection, time: u64) -> bool {
    let during = |wanted: &String| {
        PHASES
            .iter()
            .any(|&(name, start, lasts)| name == wanted && (start..start + lasts).contains(&time))
    };
    selection.time.is_none_or(|range| (range.start_ns..range.end_ns).contains(&time))
        && selection.phase.as_ref().is_none_or(during)
}

fn keeps_apart_from_time(selection: &Selection, row: &Row) -> bool {
    let is = |key: &Option<String>, value: &str| key.as_ref().is_none_or(|key| key == value);
    let ((pid, _), pass) = (THREADS[row.thread], &selection.pass);
    is(&selection.run, LABELS[row.run])
        && is(&selection.process, &pid.to_string())
        && is(&selection.thread, THREAD_KEYS[row.thread])
        && selection.cpu.is_none_or(|cpu| cpu == row.cpu)
        && (pass.is_empty() || row.pass.windows(pass.len()).any(|nested| nested == pass))
}

fn assert_selects(kind: ProfileKind, weight_kept: impl Fn(&Selection, &Row) -> u64) {
    for (seed, mut rng) in seeded(50) {
        let rows: Vec<Row> = (0..80).map(|_| row(&mut rng)).collect();
        let session = recorded(&rows, kind);
        for selection in (0..20).map(|_| selection(&mut rng)) {
            let kept = rows.iter().filter(|row| keeps_apart_from_time(&selection, row));
            let kept: Stacks =
                kept.map(|row| (row.stack.clone(), weight_kept(&selection, row))).collect();
            let tree = session.call_tree(0, &selection, &[]);
            assert_eq!(tree.ignored(), []);
            assert_eq!(
                paths(&session, tree, false),
                naive_paths(&kept),
                "seed {seed}: {selection:?}"
            );
        }
    }
}

#[test]
fn a_sample_is_kept_when_every_facet_holds() {
    assert_selects(ProfileKind::Sampled, |selection, row| {
        if keeps_instant(selection, row.time) { row.weight } else { 0 }
    });
}

#[test]
fn a_wait_is_clipped_to_the_selected_time() {
    assert_selects(ProfileKind::Waiting, |selection, row| {
        (row.time..row.time + row.weight).filter(|time| keeps_instant(selection, *time)).count()
            as u64
    });
}

#[test]
fn a_facet_that_a_profile_lacks_is_ignored_and_named() {
    let session = session_of(&folded("a;b 3, c 4"));
    let selection = Selection { cpu: Some(1), pass: vec!["a".into()], ..between(0, 1) };
    let tree = session.call_tree(0, &selection, &[]);
    assert_eq!((tree.total(), tree.ignored()), (7, &[Facet::Time, Facet::Pass, Facet::Cpu][..]));
}

#[test]
fn the_choices_are_what_the_runs_hold() {
    let mut rng = Rng::with_seed(1);
    let rows: Vec<Row> = (0..20).map(|_| row(&mut rng)).collect();
    let choices = recorded(&rows, ProfileKind::Sampled).choices(&all());
    assert_eq!((choices.phases, choices.cpus), (vec!["loop".into(), "rest".into()], vec![0, 1]));
    let labels = choices.processes.iter().chain(&choices.threads).map(|choice| &choice.label);
    let mut labels: Vec<_> = labels.collect();
    labels.sort();
    assert_eq!(labels, ["vm (10)", "vm (20)", "worker (10)", "worker (11)", "worker (20)"]);
}

#[test]
fn an_unknown_name_is_refused_with_the_known_ones() {
    let session = recorded(&[], ProfileKind::Sampled);
    let message = |selection| session.resolve(&selection).unwrap_err().to_string();
    assert_eq!(message(of_run("x")), "there is no run named `x`; it has `first`, `second`");
    assert_eq!(
        message(Selection { phase: Some("x".into()), ..all() }),
        "there is no phase named `x`; it has `loop`, `rest`"
    );
    assert_eq!(
        message(Selection { pass: vec!["x".into()], ..all() }),
        "there is no pass named `x`; it has none"
    );
    session.resolve(&Selection { phase: Some("rest".into()), ..of_run("second") }).unwrap();
}

#[test]
fn equal_labels_and_profile_names_are_told_apart() {
    let run = |label, unit| Run {
        profiles: vec![Profile::new("cost", Unit::new(unit), ProfileKind::Exact)],
        ..labelled(label)
    };
    let runs = vec![run("x", "gas"), run("x (2)", "gas"), run("x", "gates"), run("", "gas")];
    let session = open(Builder::new(), runs);
    assert_eq!(session.run_labels(), ["x", "x (2)", "x (3)", "run"]);
    assert!(session.profiles().iter().map(|profile| &profile.name).eq(["cost", "cost (2)"]));
}
