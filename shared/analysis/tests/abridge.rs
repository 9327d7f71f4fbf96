//! Abridged copies keep every total, and what the sender is looking at.

use fastrand::Rng;
use perfolio_analysis::view::Outline;
use perfolio_analysis::{Abridger, Facet, Screen, Selection, Session, TimeRange, Transform, View};
use perfolio_bundle::{
    Builder, Callsite, Counter, FrameKind, OpCount, PassTimes, Phase, Profile, ProfileKind,
    Reading, Run, Sample, Thread, Unit,
};

fn random_run(rng: &mut Rng, builder: &mut Builder) -> Run {
    let mut run = Run::default();
    let threads =
        [("cc", 1, 1), ("cc", 1, 2), ("as", 3, 3), ("as", 4, 4)].map(|(name, pid, tid)| {
            let (pid, tid) = (Some(pid), Some(tid));
            run.add_thread(Thread { pid, tid, process: name.into(), ..Thread::default() })
        });
    let paths = ["all", "all;parse", "all;opt", "all;opt;gvn", "all;opt;licm", "all;emit"];
    let paths = paths.map(|path| builder.named_stack(path.split(';'), FrameKind::Pass));
    for (path, (total, own)) in
        paths.into_iter().zip([(100, 5), (30, 30), (60, 10), (45, 45), (5, 5), (5, 5)])
    {
        let times = |thread| PassTimes {
            thread: Some(thread),
            calls: Some(2),
            self_ns: Some(own),
            ..PassTimes::new(path, total)
        };
        run.passes.extend(threads.map(times));
    }
    for (name, kind) in [("cpu-clock", ProfileKind::Sampled), ("off-cpu", ProfileKind::Waiting)] {
        let mut profile = Profile::new(name, Unit::nanoseconds(), kind);
        for _ in 0..300 {
            let names: Vec<String> =
                (0..rng.usize(1..7)).map(|_| format!("f{}", rng.u8(..3) * rng.u8(..4))).collect();
            profile.samples.push(Sample {
                time_ns: Some(rng.u64(..1000)),
                thread: rng.choice(threads),
                cpu: Some(rng.u32(..2)),
                pass: rng.choice(paths),
                ..Sample::new(
                    builder.named_stack(names.iter().map(String::as_str), FrameKind::Native),
                    rng.u64(1..200),
                )
            });
        }
        run.profiles.push(profile);
    }
    for id in 0..30 {
        let (procedure, op) = (
            builder.string(&format!("p{}", rng.u8(..9))),
            builder.string(&format!("op{}", rng.u8(..9))),
        );
        run.ops.push(OpCount { procedure: Some(procedure), op, count: rng.u64(..1000) });
        run.callsites.push(Callsite {
            caller: procedure,
            id,
            calls: rng.u64(..99),
            unique_evals: vec![1],
            total_evals: vec![2],
        });
    }
    run.counters.events.push(Counter::new("page-faults", Unit::count()));
    for (name, start) in [("START -> A", 0), ("A -> END", 500)] {
        let readings = (0..2)
            .map(|cpu| Reading {
                counter: 0,
                cpu: Some(cpu),
                value: Some(rng.u64(..50)),
                coverage: None,
            })
            .collect();
        run.counters.phases.push(Phase {
            name: name.into(),
            start_ns: Some(start),
            duration_ns: Some(500),
            readings,
        });
    }
    run
}

fn random_session(rng: &mut Rng) -> Session {
    let mut builder = Builder::new();
    let runs = (0..rng.usize(1..4)).map(|_| random_run(rng, &mut builder)).collect();
    Session::new(builder.finish(runs).expect("the runs are valid"))
}

fn random_view(rng: &mut Rng, session: &Session) -> View {
    let selection = Selection {
        run: rng.bool().then(|| session.run_labels()[0].clone()),
        time: rng.bool().then_some(TimeRange { start_ns: 120, end_ns: 870 }),
        phase: rng.bool().then(|| "A -> END".into()),
        pass: if rng.bool() { vec!["opt".into()] } else { Vec::new() },
        subject: None,
        thread: (rng.u8(..4) == 0).then(|| "1.2".into()),
        cpu: rng.bool().then_some(1),
        process: rng
            .choice([None, None, Some("cc"), Some("as"), Some("4")])
            .flatten()
            .map(Into::into),
    };
    let transforms = [
        Transform::Focus("f2".into()),
        Transform::Drop("f6".into()),
        Transform::Merge("f1".into()),
    ];
    let transforms = transforms.into_iter().filter(|_| rng.u8(..3) == 0).collect();
    let profile = rng.choice(["cpu-clock", "off-cpu"]).map(String::from);
    View {
        span: None,
        profile,
        selection,
        transforms,
        inverted: rng.bool(),
        screen: if rng.bool() { Screen::Stacks } else { Screen::Rows },
        zoom: Vec::new(),
        pinned: vec!["f4".into()],
    }
}

fn outline(session: &Session, view: &View) -> Outline {
    let profile = view.profile.as_ref().and_then(|name| session.profile_named(name)).unwrap_or(0);
    Outline::new(session.call_tree(profile, &view.selection, &view.transforms), view.inverted)
}

fn abridged(session: &Session, view: &View, detail: usize) -> Session {
    Session::new(Abridger::new(session, view).bundle(detail).expect("the copy is valid"))
}

fn totals(session: &Session) -> Vec<Option<u64>> {
    let all = Selection::default();
    let calls = session.callsites(&all).rows.iter().map(|row| row.calls).sum();
    let phases = session
        .counters(&all)
        .phases
        .into_iter()
        .flat_map(|phase| [phase.duration_ns, phase.counters[0].total]);
    let passes = session.passes(&all);
    let sums = [
        passes.total_ns,
        Some(passes.flat[0].total_ns),
        Some(session.ops(&all).total),
        Some(calls),
    ];
    session.profiles().iter().map(|profile| Some(profile.total)).chain(sums).chain(phases).collect()
}

#[test]
fn totals_stay_exact_in_all_and_under_the_senders_selection() {
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let session = random_session(&mut rng);
        let view = random_view(&mut rng, &session);
        let copy = abridged(&session, &view, rng.choice([0, 5, 40, 200, 5000]).unwrap());
        assert_eq!(totals(&copy), totals(&session), "seed {seed}");
        let seen = |session: &Session| {
            let outline = outline(session, &view);
            let pinned = outline
                .tree()
                .functions(session)
                .into_iter()
                .find(|row| row.name(session) == "f4")
                .map(|row| row.total);
            (
                outline.tree().total(),
                outline.tree().ignored().to_vec(),
                pinned.filter(|_| view.transforms.is_empty()),
            )
        };
        assert_eq!(seen(&copy), seen(&session), "seed {seed}");
        assert!(copy.notes(&Selection::default()).iter().any(|note| note.text.contains("[other]")));
    }
}

#[test]
fn a_light_zoomed_frame_keeps_its_weight_and_its_callers() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let session = random_session(&mut rng);
        let mut view = View { transforms: Vec::new(), ..random_view(&mut rng, &session) };
        let mut whole = outline(&session, &view);
        let mut zoomed = Outline::ROOT;
        for _ in 0..3 {
            zoomed = whole.children(&session, zoomed).last().unwrap_or(zoomed);
        }
        view.zoom = whole.path(&session, zoomed);
        let copy = abridged(&session, &view, 0);
        let mut shown = outline(&copy, &view);
        let found = shown.find(&copy, &view.zoom);
        assert_eq!(shown.path(&copy, found), view.zoom, "seed {seed}");
        assert_eq!(
            shown.node(found).unwrap().total,
            whole.node(zoomed).unwrap().total,
            "seed {seed}"
        );
    }
}

#[test]
fn every_frame_that_remains_above_other_has_its_true_weight() {
    let session = random_session(&mut Rng::with_seed(7));
    let view = View::default();
    let copy = abridged(&session, &view, 100);
    let (mut whole, mut shown) = (outline(&session, &view), outline(&copy, &view));
    let mut pending: Vec<u32> = shown.children(&copy, Outline::ROOT).collect();
    let mut checked = 0;
    while let Some(node) = pending.pop() {
        let path = shown.path(&copy, node);
        if path.last().unwrap() != "[other]" {
            let original = whole.find(&session, &path);
            assert_eq!(
                shown.node(node).unwrap().total,
                whole.node(original).unwrap().total,
                "{path:?}"
            );
            pending.extend(shown.children(&copy, node));
            checked += 1;
        }
    }
    assert!((50..=100).contains(&checked), "{checked}");
}

#[test]
fn another_time_range_is_refused_rather_than_miscounted() {
    let session = random_session(&mut Rng::with_seed(3));
    let copy = abridged(&session, &View::default(), 200);
    let other =
        Selection { time: Some(TimeRange { start_ns: 100, end_ns: 700 }), ..Selection::default() };
    assert_eq!(copy.call_tree(0, &other, &[]).ignored(), [Facet::Time]);
}

#[test]
fn the_heaviest_processes_stay_apart_when_their_threads_do_not() {
    let mut builder = Builder::new();
    let run = random_run(&mut Rng::with_seed(1), &mut builder);
    let session = Session::new(builder.finish(vec![run]).unwrap());
    let weights = |session: &Session| {
        let parts = session.processes(0, &Selection::default()).into_iter();
        parts.map(|part| (part.name, part.weight)).collect::<Vec<_>>()
    };
    let copy = abridged(&session, &View::default(), 40);
    assert_eq!((copy.bundle().runs()[0].threads.len(), weights(&copy)), (2, weights(&session)));
    assert_eq!(copy.processes(0, &Selection::default())[0].members, None);
}
