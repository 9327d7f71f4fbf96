//! Comparisons: what is matched, what gets a verdict, and how often the gate is wrong.

use fastrand::Rng;
use perfolio_analysis::diff::{Comparison, Diff, DiffRow, Measured, Topic, Verdict};
use perfolio_analysis::view::Outline;
use perfolio_analysis::{Selection, Session};
use perfolio_bundle::{
    Builder, Bundle, FrameKind, Metric, MetricValue, OpCount, PassTimes, Profile, ProfileKind, Run,
    Sample, Unit,
};

const PASSES: usize = 12;
const FUNCTIONS_PER_PASS: usize = 8;
const PERIOD_NS: u64 = 1_001_001;

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// Ten runs of a sampled compiler. Each run has 3% noise of its own and each pass 3% more, one run
/// in twenty is disturbed by up to 50%, and samples fall on functions at random.
fn simulate(rng: &mut Rng, slow_pass: Option<usize>) -> Bundle {
    let mut builder = Builder::new();
    let runs = (0..10).map(|repeat| {
        let disturbed = if rng.f64() < 0.05 { 1.0 + 0.5 * rng.f64() } else { 1.0 };
        let speed = (0.03 * normal(rng)).exp() * disturbed;
        let mut run = Run::default();
        let mut profile = Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled);
        for pass in 0..PASSES {
            let slowdown = if slow_pass == Some(pass) { 1.2 } else { 1.0 };
            let time =
                (2e8 / (pass + 1) as f64 * speed * slowdown * (0.03 * normal(rng)).exp()) as u64;
            let name = format!("pass {pass}");
            let path = builder.named_stack([name.as_str()], FrameKind::Pass);
            run.passes.push(PassTimes { self_ns: Some(time), ..PassTimes::new(path, time) });
            let functions: Vec<_> = (0..FUNCTIONS_PER_PASS)
                .map(|function| {
                    builder.named_stack(["main", &format!("f{pass}_{function}")], FrameKind::Native)
                })
                .collect();
            for _ in 0..(time + rng.u64(..PERIOD_NS)) / PERIOD_NS {
                let hottest_first =
                    rng.usize(..FUNCTIONS_PER_PASS).min(rng.usize(..FUNCTIONS_PER_PASS));
                profile.samples.push(Sample::new(functions[hottest_first], PERIOD_NS));
            }
        }
        run.info.repeat = Some(repeat);
        run.info.duration_ns = Some(run.passes.iter().map(|pass| pass.total_ns).sum());
        run.profiles.push(profile);
        run
    });
    let runs = runs.collect();
    builder.finish(runs).expect("the simulated runs are valid")
}

fn diff(before: &Bundle, after: &Bundle) -> Diff {
    Comparison::new(before, after).expect("both sides fit one bundle").diff(&Selection::default())
}

fn row<'a>(diff: &'a Diff, topic: Topic, name: &str) -> &'a DiffRow {
    let table = diff.tables.iter().find(|table| table.topic == topic).expect("the table exists");
    table.rows.iter().find(|row| row.name == name).expect("the row exists")
}

fn profile_of(kind: ProfileKind, stacks: &[(&str, u64)]) -> Bundle {
    let mut builder = Builder::new();
    let mut profile = Profile::new("cycles", Unit::count(), kind);
    for (stack, weight) in stacks {
        profile
            .samples
            .push(Sample::new(builder.named_stack(stack.split(';'), FrameKind::Native), *weight));
    }
    builder
        .finish(vec![Run { profiles: vec![profile], ..Run::default() }])
        .expect("the profile is valid")
}

const TRIALS: usize = 200;

#[test]
fn identical_programs_fail_the_gate_at_most_one_time_in_twenty() {
    let mut rng = Rng::with_seed(1);
    let mut fails = || {
        diff(&simulate(&mut rng, None), &simulate(&mut rng, None)).regressions(5.0).next().is_some()
    };
    let failed = (0..TRIALS).filter(|_| fails()).count();
    println!("{failed} of {TRIALS} false alarms");
    assert!(failed * 20 <= TRIALS, "{failed} of {TRIALS}");
}

#[test]
fn a_pass_slower_by_a_fifth_is_named_nineteen_times_in_twenty() {
    let mut rng = Rng::with_seed(2);
    let mut finds = |pass: usize| {
        let diff = diff(&simulate(&mut rng, None), &simulate(&mut rng, Some(pass)));
        diff.regressions(5.0)
            .any(|(table, row)| table.topic == Topic::Passes && row.name == format!("pass {pass}"))
    };
    let found = (0..TRIALS).filter(|trial| finds(trial % PASSES)).count();
    println!("{found} of {TRIALS} found");
    assert!(found * 20 >= TRIALS * 19, "{found} of {TRIALS}");
}

#[test]
fn the_interval_is_welchs_for_a_few_runs() {
    let side = |durations: [u64; 4]| {
        let run = |duration| {
            let mut run = Run::default();
            (run.info.command, run.info.duration_ns) = (vec!["cc".into()], Some(duration));
            run
        };
        Builder::new().finish(durations.map(run).into()).unwrap()
    };
    let diff = diff(&side([1000, 1100, 1200, 1300]), &side([1500, 1600, 1700, 1800]));
    let wall = row(&diff, Topic::Totals, "wall time");
    // t(0.975, 6) = 2.446912 and the standard error is 91.287.
    let (low, high) = wall.interval.unwrap();
    assert!((low - 276.63).abs() < 0.01 && (high - 723.37).abs() < 0.01, "{low} to {high}");
    assert_eq!((diff.repeats, wall.verdict), ([4, 4], Some(Verdict::Slower)));
    assert_eq!((diff.regressions(43.0).count(), diff.regressions(44.0).count()), (1, 0));

    let noisy = self::diff(&side([10, 10, 10, 970]), &side([1, 1, 1, 1]));
    assert_eq!(row(&noisy, Topic::Totals, "wall time").interval.unwrap().0, -250.0);
}

#[test]
fn one_run_of_a_timed_value_gets_advice_and_no_verdict() {
    let diff = diff(
        &profile_of(ProfileKind::Sampled, &[("a", 10)]),
        &profile_of(ProfileKind::Sampled, &[("a", 99)]),
    );
    assert_eq!(row(&diff, Topic::Functions(0), "a").verdict, None);
    assert_eq!(diff.regressions(0.0).count(), 0);
    assert!(diff.advice.unwrap().contains("--repeat"));
}

#[test]
fn exact_counts_need_no_repeats_and_one_sided_rows_are_shown() {
    let before = profile_of(ProfileKind::Exact, &[("same", 1 << 60), ("grown", 100), ("gone", 5)]);
    let after = profile_of(ProfileKind::Exact, &[("same", 1 << 60), ("grown", 105), ("new", 1)]);
    let diff = diff(&before, &after);
    let seen = |name| {
        let row = row(&diff, Topic::Functions(0), name);
        (row.before.is_some(), row.after.is_some(), row.verdict.unwrap())
    };
    assert_eq!(seen("same"), (true, true, Verdict::Unchanged));
    assert_eq!(seen("grown"), (true, true, Verdict::Slower));
    assert_eq!(seen("gone"), (true, false, Verdict::Faster));
    assert_eq!(seen("new"), (false, true, Verdict::Slower));
    assert_eq!(row(&diff, Topic::Totals, "cycles").change, Some(1.0));
    assert!(diff.regressions(5.0).all(|(_, row)| row.name == "new"), "exactly 5% is not above 5%");
    assert_eq!(diff.advice, None);
}

#[test]
fn hashes_and_load_addresses_do_not_break_the_matching() {
    let pairs = [
        ("lex::h0123456789abcdef", "lex::hfedcba9876543210", "lex"),
        ("core[1a2b3c4d5e6f7a8b]::fmt", "core[9a2b3c4d5e6f7a80]::fmt", "core::fmt"),
        ("emit.llvm.123456", "emit.llvm.98", "emit"),
        ("gvn.isra.0", "gvn.isra.12", "gvn.isra"),
        ("run+0x1c", "run+0x20", "run"),
        ("0x7f12a4b0c123", "0x7f99e2d0c123", "0x…"),
        ("selector 0xa9059cbb", "selector 0xa9059cbb", "selector 0xa9059cbb"),
    ];
    for (before, after, name) in pairs {
        let diff = diff(
            &profile_of(ProfileKind::Exact, &[(before, 3)]),
            &profile_of(ProfileKind::Exact, &[(after, 3)]),
        );
        assert_eq!(
            row(&diff, Topic::Functions(0), name).verdict,
            Some(Verdict::Unchanged),
            "{before}"
        );
    }
}

#[test]
fn the_differential_tree_knows_each_groups_part() {
    let groups = [&[("a;b", 30), ("a;c", 10)][..], &[("c", 7)], &[("a;b", 20)]]
        .map(|stacks| profile_of(ProfileKind::Sampled, stacks));
    let comparison = Comparison::of_groups(&groups.each_ref()).unwrap();
    let session = comparison.session();
    let parts = |inverted, path: &[&str]| {
        let mut outline = Outline::new(session.call_tree(0, &Selection::default(), &[]), inverted);
        let node = outline.find(session, path);
        outline.group_totals(node).to_vec()
    };
    assert_eq!(parts(false, &[]), [40, 7, 20]);
    assert_eq!(parts(false, &["a"]), [40, 0, 20]);
    assert_eq!(parts(false, &["a", "b"]), [30, 0, 20]);
    assert_eq!(parts(true, &["c"]), [10, 7, 0]);
    assert_eq!(parts(true, &["c", "a"]), [10, 0, 0]);
    assert_eq!(comparison.change(&[30, 0, 20], None).sides, [Some(30.0), Some(20.0)]);
    assert_eq!(comparison.change(&[30, 0, 20], Some(&[40, 7, 20])).sides, [Some(0.75), Some(1.0)]);
}

#[test]
fn any_number_of_groups_is_measured_and_any_two_are_compared() {
    let groups = [10, 12, 12, 9].map(|cost| profile_of(ProfileKind::Exact, &[("a", cost)]));
    let (comparison, all) =
        (Comparison::of_groups(&groups.each_ref()).unwrap(), Selection::default());
    let totals = &comparison.measure(&[0, 1, 2, 3], &all)[0].rows[0];
    assert_eq!((&totals.key, totals.unit()), (&Measured::ProfileTotal(0), &Unit::count()));
    assert_eq!(totals.values, [[10], [12], [12], [9]]);
    let verdict =
        |groups| row(&comparison.diff_groups(groups, &all), Topic::Functions(0), "a").verdict;
    assert_eq!(
        [[0, 1], [1, 2], [2, 3]].map(verdict),
        [Verdict::Slower, Verdict::Unchanged, Verdict::Faster].map(Some)
    );
    assert_eq!(row(&comparison.diff(&all), Topic::Functions(0), "a").change, Some(-1.0));
}

#[test]
fn different_things_of_one_name_stay_different_rows() {
    let mut builder = Builder::new();
    let stack = builder.named_stack(["main"], FrameKind::Native);
    let mut run = Run::default();
    run.info.duration_ns = Some(1000);
    run.ops.push(OpCount { procedure: None, op: builder.string("add"), count: 7 });
    for (name, weight) in [("ops", 100), ("wall time", 5)] {
        let mut profile = Profile::new(name, Unit::count(), ProfileKind::Exact);
        profile.samples.push(Sample::new(stack, weight));
        run.profiles.push(profile);
    }
    for (unit, value) in [("bytes", 64), ("count", 2)] {
        let (name, unit) = ("cache".into(), Unit::new(unit));
        run.metrics.push(Metric { name, unit, value: MetricValue::Counter(value) });
    }
    let bundle = builder.finish(vec![run]).unwrap();
    let diff = diff(&bundle, &bundle);
    let values = |topic: Topic, names: &[&str]| -> Vec<_> {
        names.iter().map(|name| row(&diff, topic.clone(), name).after.unwrap()).collect()
    };
    assert_eq!(
        values(Topic::Totals, &["ops", "ops (2)", "wall time", "wall time (2)"]),
        [7.0, 100.0, 1000.0, 5.0]
    );
    assert_eq!(values(Topic::Instruments, &["cache", "cache (2)"]), [64.0, 2.0]);
    let headlines: Vec<_> = diff.headlines().iter().map(|row| row.after.unwrap()).collect();
    assert_eq!(headlines, [1000.0, 100.0, 5.0]);
}

#[test]
fn runs_that_are_not_comparable_are_warned_of() {
    let side = |host: &str, rate, event: &str| {
        let mut run = Run {
            profiles: vec![Profile::new(event, Unit::count(), ProfileKind::Sampled)],
            ..Run::default()
        };
        run.profiles[0].quality.frequency_hz = Some(rate);
        (run.info.host.name, run.info.command) = (Some(host.into()), vec![format!("cc-{host}")]);
        Builder::new().finish(vec![run]).unwrap()
    };
    let warnings =
        diff(&side("a", 99, "cycles"), &side("b", 999, "page-faults")).warnings.join("\n");
    for what in ["events", "rates", "hosts", "commands"] {
        assert!(warnings.contains(&format!("{what} differ")), "{warnings}");
    }
    assert_eq!(diff(&side("a", 99, "cycles"), &side("a", 99, "cycles")).warnings, [""; 0]);
}

#[test]
fn the_files_of_one_build_add_up_and_repeats_show_their_spread() {
    let bundle = |repeats: bool| {
        let mut builder = Builder::new();
        let op = builder.string("add");
        let run = |(index, count)| {
            let mut run =
                Run { ops: vec![OpCount { procedure: None, op, count }], ..Run::default() };
            run.info.repeat = repeats.then_some(index);
            run
        };
        builder.finish((0..).zip([10, 20, 30]).map(run).collect()).unwrap()
    };
    let diff = diff(&bundle(false), &bundle(true));
    let add = row(&diff, Topic::Ops, "add");
    assert_eq!((diff.repeats, add.before, add.after), ([1, 3], Some(60.0), Some(20.0)));
    assert!(Session::new(bundle(false)).spread(&Selection::default()).is_empty());
    let spread = Session::new(bundle(true)).spread(&Selection::default());
    let add = &spread.iter().find(|table| table.topic == Topic::Ops).unwrap().rows[0];
    assert_eq!((add.least, add.most, add.mean, add.deviation), (10.0, 30.0, 20.0, 10.0));
}

#[test]
fn a_program_under_another_name_is_no_new_function() {
    let [before, after] = ["old", "new"].map(|program| {
        let mut builder = Builder::new();
        let mut profile = Profile::new("cycles", Unit::count(), ProfileKind::Sampled);
        let unsampled = builder.named_stack([program, "[unsampled]"], FrameKind::Marker);
        profile.samples.push(Sample::new(unsampled, 5));
        profile.samples.push(Sample::new(builder.named_stack(["main"], FrameKind::Native), 95));
        builder.finish(vec![Run { profiles: vec![profile], ..Run::default() }]).unwrap()
    });
    let tables = Comparison::new(&before, &after).unwrap().measure(&[0, 1], &Selection::default());
    let totals = tables.iter().find(|table| table.topic == Topic::FunctionTotals(0)).unwrap();
    let names: Vec<_> = totals.rows.iter().map(|row| row.name.as_str()).collect();
    assert_eq!(names, ["[unsampled]", "main"]);
}
