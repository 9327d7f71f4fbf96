//! Random bundles and views.

use fastrand::Rng;
use perfolio_analysis::{Abridger, Screen, Selection, Session, TimeRange, Transform, View};
use perfolio_bundle::{
    Builder, Bundle, Callsite, Counter, Frame, FrameKind, OpCount, PassTimes, Phase, Profile,
    ProfileKind, Reading, Run, RunInfo, Sample, StackId, Thread, Unit, Usage,
};

pub(crate) const SOURCE: &str = "/home/secret/a.c";

/// The functions `f0` and `f2` have lines in [`SOURCE`], and `f3` is in a library.
fn random_stack(rng: &mut Rng, builder: &mut Builder) -> StackId {
    let mut frames = Vec::new();
    for _ in 0..rng.usize(1..7) {
        let number = rng.u32(..3) * rng.u32(..4);
        let mut frame = Frame::new(builder.string(&format!("f{number}")), FrameKind::Native);
        if number == 0 || number == 2 {
            (frame.file, frame.line) =
                (Some(builder.string(SOURCE)), Some(1 + number + rng.u32(..2)));
        }
        frame.module = (number == 3).then(|| builder.string("/lib/libx.so"));
        frames.push(builder.frame(frame));
    }
    builder.stack(frames)
}

pub(crate) fn random_run(rng: &mut Rng, builder: &mut Builder) -> Run {
    let mut run = Run::default();
    run.info = RunInfo {
        label: "cc".into(),
        origin: RunInfo::RECORDED.into(),
        duration_ns: Some(1000),
        ..run.info
    };
    builder.source(SOURCE, "one\ntwo\nthree\nfour\n");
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
            profile.samples.push(Sample {
                time_ns: Some(rng.u64(..1000)),
                thread: rng.choice(threads),
                cpu: Some(rng.u32(..2)),
                pass: rng.choice(paths),
                ..Sample::new(random_stack(rng, builder), rng.u64(1..200))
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
            unique_evals: vec![rng.u64(..99)],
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

/// One run, the files of a build, or repeats, which take `slowness` times as long as usual.
pub(crate) fn random_bundle(rng: &mut Rng, slowness: u64) -> Bundle {
    let (mut builder, are_repeats) = (Builder::new(), rng.bool());
    let mut runs = Vec::new();
    for _ in 0..rng.choice([1, 2, 3, 10]).unwrap_or(1) {
        let mut run = random_run(rng, &mut builder);
        if are_repeats {
            let user_ns = slowness * rng.u64(600..700);
            run.info.command = vec!["cc".into(), "secret.c".into()];
            run.info.duration_ns = Some(slowness * rng.u64(1000..1100));
            run.info.usage = Some(Usage {
                user_ns,
                system_ns: 0,
                max_rss_bytes: rng.u64(1000..2000),
                minor_faults: 0,
                major_faults: 0,
                voluntary_switches: 0,
                involuntary_switches: 0,
            });
        }
        runs.push(run);
    }
    builder.finish(runs).expect("the runs are valid")
}

pub(crate) fn random_session(rng: &mut Rng) -> Session {
    Session::new(random_bundle(rng, 1))
}

pub(crate) fn random_view(rng: &mut Rng, session: &Session) -> View {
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
        Transform::CollapseRecursion("f0".into()),
        Transform::HideLibrary("libx.so".into()),
    ];
    let mut transforms: Vec<_> = transforms.into_iter().filter(|_| rng.u8(..4) == 0).collect();
    rng.shuffle(&mut transforms);
    let screens = [
        Screen::Rows,
        Screen::Stacks,
        Screen::Functions,
        Screen::Callsites(0.4),
        Screen::Timeline(TimeRange::lasting(300, 200)),
        Screen::Source { place: Some((SOURCE.into(), 1)), code: None },
        Screen::Repeats("functions_self".into()),
    ];
    let profile = rng.choice(["cpu-clock", "off-cpu"]).map(String::from);
    View {
        span: None,
        profile,
        selection,
        transforms,
        inverted: rng.bool(),
        screen: rng.choice(screens).unwrap_or_default(),
        zoom: Vec::new(),
        pinned: vec!["f4".into()],
    }
}

pub(crate) fn abridged(session: &Session, view: &View, detail: usize) -> Session {
    Session::new(Abridger::new(session, view).bundle(detail).expect("the copy is valid"))
}
