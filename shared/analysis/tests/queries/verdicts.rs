//! What a comparison leads with, and what its gate decides.

use fastrand::Rng;
use perfolio_analysis::diff::{Comparison, Design, Diff, DiffRow, Outcome, Topic, Verdict};
use perfolio_bundle::*;

use crate::compiler::{Conditions, USUAL, runs};
use crate::model::all;

fn diff(before: &Bundle, after: &Bundle) -> Diff {
    Comparison::new(before, after).expect("both are valid").diff(&all())
}

fn blocks(count: usize, sides: [Conditions; 2]) -> Diff {
    let mut rng = Rng::with_seed(1);
    let [before, after] = sides.map(|side| runs(&mut rng, vec![side; count], |_, _| {}));
    diff(&before, &after)
}

/// Twenty pairs, on a machine whose speed differs by up to 60% from pair to pair.
fn pairs(after: Conditions, pairing: Pairing) -> Diff {
    let mut rng = Rng::with_seed(1);
    let [before, after] = [(USUAL, false), (after, true)].map(|(side, is_after)| {
        let all =
            (0..20).map(|pair| Conditions { slowness: 1.0 + 0.1 * f64::from(pair % 7), ..side });
        runs(&mut rng, all, |pair, run| {
            (run.info.repeat, run.info.pairing) =
                (Some(pair), Some(Pairing { is_after, ..pairing }));
        })
    });
    diff(&before, &after)
}

fn total<'a>(diff: &'a Diff, name: &str) -> Option<&'a DiffRow> {
    diff.tables[0].rows.iter().find(|row| row.name == name)
}

fn regressions(diff: &Diff, percent: f64) -> Vec<&str> {
    let mut names: Vec<_> = diff.regressions(percent).map(|(_, row)| row.name.as_str()).collect();
    names.sort_unstable();
    names
}

#[test]
fn the_innermost_cause_is_named_once() {
    let diff = blocks(20, [USUAL, Conditions { regalloc: 1.2, ..USUAL }]);
    assert!(diff.summary.starts_with("CPU time +12% (+11% to +1"), "{}", diff.summary);
    assert!(
        diff.summary.ends_with("), most of it in regalloc, in the function colour."),
        "{}",
        diff.summary
    );
    assert_eq!(regressions(&diff, 5.0), ["CPU time", "colour", "regalloc", "wall time"]);
    assert_eq!(diff.method, "20 runs before, 20 after. Values are trimmed means.");
    let outcomes = [5.0, 20.5, 30.0].map(|limit| diff.gate(limit).outcome);
    assert_eq!(outcomes, [Outcome::Failed, Outcome::Passed, Outcome::Passed]);
}

#[test]
fn with_no_evidence_it_says_what_is_ruled_out_and_what_would_settle_it() {
    let diff = blocks(4, [USUAL, USUAL]);
    for words in
        ["No evidence of a change in CPU time", "is ruled out", "more runs a side would settle"]
    {
        assert!(diff.summary.contains(words), "{}", diff.summary);
    }
    assert_eq!(diff.gate(10.0).outcome, Outcome::Passed);
    let strict = diff.gate(1.0);
    assert_eq!(strict.outcome, Outcome::Inconclusive);
    assert!(strict.sentence.contains("more runs a side"), "{}", strict.sentence);
    assert_eq!(blocks(1, [USUAL, USUAL]).gate(10.0).outcome, Outcome::Inconclusive);
}

#[test]
fn a_machine_that_got_busier_or_quieter_fails_nothing_and_passes_nothing() {
    let busy = Conditions { lost: 0.47, slowness: 1.08, ..USUAL };
    for sides in [[USUAL, busy], [busy, USUAL]] {
        let diff = blocks(10, sides);
        assert_eq!(total(&diff, "wall time").unwrap().verdict, Some(Verdict::Inconclusive));
        assert_eq!(diff.gate(5.0).outcome, Outcome::Inconclusive);
        assert!(diff.warnings[0].starts_with("The machine changed"), "{:?}", diff.warnings);
        assert!(diff.summary.starts_with("Inconclusive"), "{}", diff.summary);
    }
    let slower = blocks(10, [USUAL, Conditions { regalloc: 2.0, ..busy }]);
    assert_eq!(slower.gate(5.0).outcome, Outcome::Failed);
}

#[test]
fn a_steady_drift_is_not_taken_for_a_change() {
    let mut rng = Rng::with_seed(1);
    let [before, after] = [0..10, 10..20].map(|turns| {
        let all = turns.map(|turn| Conditions { slowness: 1.0 + 0.01 * f64::from(turn), ..USUAL });
        runs(&mut rng, all, |_, _| {})
    });
    assert_eq!(diff(&before, &after).gate(1.0).outcome, Outcome::Inconclusive);
}

#[test]
fn pairs_show_a_change_that_the_machines_swings_would_hide() {
    let slower = Conditions { regalloc: 1.05, ..USUAL };
    let diff = pairs(slower, Pairing::default());
    assert_eq!(diff.design, Design::Pairs { ran_together: false, stopped_early: false });
    assert!(regressions(&diff, 1.0).contains(&"regalloc"));
    let row = total(&diff, "CPU time").unwrap();
    assert!((row.after.unwrap() - row.before.unwrap() - row.change.unwrap()).abs() < 1.0);

    let width =
        |diff: &Diff| total(diff, "CPU time").unwrap().interval.map(|(low, high)| high - low);
    let stopped = pairs(slower, Pairing { stopped_early: true, ..Pairing::default() });
    assert!(width(&stopped).unwrap() > 1.5 * width(&diff).unwrap());
}

#[test]
fn runs_that_shared_a_cpu_are_judged_by_cpu_time_alone() {
    let diff = pairs(
        Conditions { lost: 0.5, ..USUAL },
        Pairing { ran_together: true, ..Pairing::default() },
    );
    assert_eq!(total(&diff, "wall time"), None);
    let passes = diff.tables.iter().find(|table| table.topic == Topic::Passes).unwrap();
    assert_eq!((passes.title.as_str(), passes.rows.len()), ("Passes, CPU time", 3));
    assert_eq!(diff.gate(2.0).outcome, Outcome::Passed);
}

#[test]
fn memory_gets_larger_and_the_headline_has_neither_waits_nor_the_wall_share() {
    let mut rng = Rng::with_seed(1);
    let [before, after] = [50_000_000, 80_000_000].map(|bytes| {
        runs(&mut rng, [USUAL; 5], |_, run| {
            run.info.usage.as_mut().unwrap().max_rss_bytes = bytes;
            let samples = run.profiles[0].samples.clone();
            for (name, kind) in
                [("off-cpu", ProfileKind::Waiting), (WALL_SHARE, ProfileKind::WallShare)]
            {
                run.profiles.push(Profile {
                    samples: samples.clone(),
                    ..Profile::new(name, Unit::nanoseconds(), kind)
                });
            }
            run.profiles.push(Profile::new("nothing", Unit::count(), ProfileKind::Sampled));
        })
    });
    let diff = diff(&before, &after);
    let headlines: Vec<_> = diff.headlines().iter().map(|row| row.name.as_str()).collect();
    assert_eq!(headlines, ["wall time", "CPU time", "peak memory"]);
    assert_eq!(total(&diff, "peak memory").unwrap().verdict_in_words(), Some("larger"));
    assert!(diff.summary.starts_with("peak memory +60%"), "{}", diff.summary);
    assert_eq!(total(&diff, "nothing"), None);
}

#[test]
fn a_program_under_another_name_has_not_changed() {
    let mut rng = Rng::with_seed(1);
    let [old, new] = ["old", "new"].map(|name| {
        runs(&mut rng, [USUAL; 10], |_, run| {
            let thread = Some(run.add_thread(Thread { process: name.into(), ..Thread::default() }));
            run.profiles[0].samples =
                run.profiles[0].samples.iter().map(|it| Sample { thread, ..it }).collect();
        })
    });
    let diff = diff(&old, &new);
    assert!(diff.tables.iter().all(|table| table.topic != Topic::Processes));
    assert_eq!(diff.gate(5.0).outcome, Outcome::Passed);
    assert!(diff.summary.starts_with("No evidence"), "{}", diff.summary);
}

/// One recording of a guest: `main` calls functions, whose lines run the op `add` so many times.
fn guest(lines: &[(&str, u32, u64)]) -> Bundle {
    let mut builder = Builder::new();
    let mut profile = Profile::new("cycles", Unit::count(), ProfileKind::Exact);
    let main = builder.named_stack(["main"], FrameKind::Guest);
    let (op, file) =
        (builder.named_frame("add", FrameKind::Op), Some(builder.string("/src/fib.c")));
    for &(function, line, cycles) in lines {
        let frame = Frame::new(builder.string(function), FrameKind::Guest);
        let frame = builder.frame(Frame { file, line: Some(line), ..frame });
        let stack = builder.push(main, frame);
        profile.samples.push(Sample::new(builder.push(stack, op), cycles));
    }
    let mut run = Run { profiles: vec![profile], ..Run::default() };
    (run.info.command, run.info.duration_ns) = (vec!["vm".into()], Some(lines[0].2));
    builder.finish(vec![run]).expect("the run is valid")
}

#[test]
fn one_cycle_more_fails_a_gate_of_zero_with_its_function_and_line() {
    let before = guest(&[("fib", 10, 50), ("fib", 11, 9000), ("fib", 12, 70), ("sum", 20, 880)]);
    assert_eq!(diff(&before, &before).gate(0.0).outcome, Outcome::Passed);

    let grown = diff(
        &before,
        &guest(&[("fib", 10, 50), ("fib", 11, 9000), ("fib", 12, 71), ("sum", 20, 880)]),
    );
    assert_eq!(grown.summary, "cycles +1 (+0.01%), all of it in fib, at fib.c:12.");
    assert_eq!(regressions(&grown, 0.0), ["add", "cycles", "fib"]);

    // A line is added, which moves the hot one, and so is a comment above the function.
    let edited =
        [("fib", 13, 50), ("fib", 14, 30), ("fib", 15, 9000), ("fib", 16, 70), ("sum", 24, 880)];
    assert!(diff(&before, &guest(&edited)).summary.ends_with("all of it in fib, at fib.c:14."));

    let traded = diff(
        &before,
        &guest(&[("fib", 10, 50), ("fib", 11, 8000), ("fib", 12, 70), ("sum", 20, 885)]),
    );
    assert_eq!(
        traded.summary,
        "cycles -995 (-10%), most of it in fib, at fib.c:11. cycles +5 in sum, at fib.c:20."
    );
    assert_eq!(traded.gate(0.0).sentence, "The gate failed: sum grew by more than 0%.");
}
