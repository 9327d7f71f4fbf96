//! The overview and the report, on a run that has every kind of data.

use perfolio_analysis::{DEFAULT_LAZY_THRESHOLD, Evidence, Overview, Report, Selection, Session};
use perfolio_bundle::*;

use crate::model::*;

const MS: u64 = 1_000_000;

fn compiler() -> Session {
    session(|builder, run| {
        let [parse, link] =
            ["parse", "link"].map(|name| builder.named_stack([name], FrameKind::Pass));
        let mut at = |time, names: &[&str], weight, pass| Sample {
            time_ns: Some(time * MS),
            pass: Some(pass),
            ..Sample::new(intern(builder, names, 0), weight * MS)
        };
        let busy = [at(0, &["main", "lex"], 30, parse), at(90, &["main", "write"], 10, link)];
        let waits = [at(30, &["main", "fsync"], 60, link)];
        run.profiles.push(profile("cpu-clock", ProfileKind::Sampled, busy));
        run.profiles.push(profile("off-cpu", ProfileKind::Waiting, waits));
        run.info.duration_ns = Some(100 * MS);
        run.threads.push(thread(1, 1));
        run.passes = vec![timed(parse, 30 * MS, 30 * MS), timed(link, 70 * MS, 70 * MS)];
        let (main, add) = (builder.string("main"), builder.string("add"));
        run.ops.push(OpCount { procedure: Some(main), op: add, count: 1200 });
        let (unique_evals, total_evals) = (vec![10, 1], vec![10, 5]);
        run.callsites.push(Callsite { caller: main, id: 7, calls: 10, unique_evals, total_evals });
        run.counters.events.push(Counter::new("task-clock", Unit::nanoseconds()));
        let busy = |ms| vec![reading(0, Some(0), Some(ms * MS)), reading(0, Some(1), Some(0))];
        run.counters.phases = vec![
            Phase { readings: busy(30), ..phase("front", 0, 30 * MS) },
            Phase { readings: busy(10), ..phase("back", 30 * MS, 70 * MS) },
        ];
    })
}

fn facts(overview: &Overview) -> Vec<(&str, &str)> {
    overview.facts.iter().map(|fact| (fact.label.as_str(), fact.value.as_str())).collect()
}

#[test]
fn each_kind_of_data_gives_a_sentence_with_its_figures_and_its_evidence() {
    let overview = compiler().overview(&all());
    assert_eq!(
        facts(&overview),
        [("Wall time", "100 ms"), ("CPU time", "40.0 ms"), ("Samples", "2")]
    );
    let function = |profile: &str, name: &str| Evidence::Function {
        profile: profile.into(),
        name: name.into(),
    };
    let expected: [(Evidence, &[&str]); 7] = [
        (Evidence::Pass("link".into()), &["link", "70.0 ms", "70.0%", "85.7% of its time off"]),
        (function("cpu-clock", "lex"), &["lex", "75.0% of 40.0 ms"]),
        (function("off-cpu", "fsync"), &["100%", "fsync"]),
        (Evidence::Op("add".into()), &["add", "100% of 1,200"]),
        (Evidence::Phase("back".into()), &["back", "70.0 ms", "70.0%"]),
        (Evidence::Callsites, &["1 argument could be lazy"]),
        (Evidence::Cpu(0), &["0.40 of 2 CPUs", "waiting"]),
    ];
    assert_eq!(overview.findings.len(), expected.len());
    for (finding, (evidence, words)) in overview.findings.iter().zip(expected) {
        assert_eq!(finding.bars[0].evidence, evidence);
        assert!(words.iter().all(|words| finding.sentence.contains(words)), "{}", finding.sentence);
    }
}

#[test]
fn it_says_nothing_of_what_was_not_measured() {
    assert_eq!(session(|_, _| {}).overview(&all()), Overview::default());
    let overview = session_of(&folded("a;b 3, a 1")).overview(&all());
    assert_eq!((facts(&overview), overview.findings.len()), (vec![("Total", "4 ns")], 1));
}

#[test]
fn a_pass_or_phase_restricts_the_reports_profiles_and_nothing_else() {
    let session = compiler();
    let in_pass = Selection { pass: vec!["link".into()], ..all() };
    for selection in [in_pass, Selection { phase: Some("back".into()), ..all() }] {
        let report = Report::new(&session, &selection, DEFAULT_LAZY_THRESHOLD);
        let cpu = &report.profiles[0];
        let functions: Vec<_> =
            cpu.functions.iter().map(|row| (row.name, row.own.stored, row.total.stored)).collect();
        assert_eq!(functions, [("write".into(), 10 * MS, 10 * MS), ("main".into(), 0, 10 * MS)]);
        assert_eq!((cpu.total.stored, cpu.samples, cpu.lost_samples), (10 * MS, Some(1), None));
        let passes: Vec<_> = report.passes.iter().map(|row| (row.name, row.cpu_ns)).collect();
        assert_eq!(passes, [("link".into(), Some(10 * MS)), ("parse".into(), Some(30 * MS))]);
        assert_eq!((report.phases.len(), report.ops.len()), (2, 1));
        assert_eq!(report.callsites[0].lazy_candidates, [1]);
        // The passes have no spans, so their profile cannot be cut to a phase.
        assert_eq!(report.warnings.len(), usize::from(selection.phase.is_some()));
    }
}

#[test]
fn a_flat_profile_is_told_by_its_heaviest_module() {
    let session = session(|builder, run| {
        let sample = |n: u64| {
            let module = Some(builder.string(if n < 15 { "/lib/libLLVM.so" } else { "cc" }));
            let frame =
                Frame { module, ..Frame::new(builder.string(&format!("f{n}")), FrameKind::Native) };
            let frame = builder.frame(frame);
            Sample::new(builder.stack([frame]), 1)
        };
        run.profiles.push(profile("cpu", ProfileKind::Sampled, (0..20).map(sample)));
    });
    let sentence = &session.overview(&all()).findings[0].sentence;
    assert!(sentence.ends_with("flat, with 75.0% in the binary libLLVM.so."), "{sentence}");
}

#[test]
fn a_pass_that_only_waits_is_not_the_slowest() {
    let slowest = |waiter: &str, is_sampled: bool| {
        let session = session(|builder, run| {
            let [work, wait] =
                ["optimize", waiter].map(|name| builder.named_stack([name], FrameKind::Pass));
            run.threads.push(thread(1, 1));
            run.passes = vec![timed(work, 300 * MS, 300 * MS), timed(wait, 900 * MS, 900 * MS)];
            let stack = intern(builder, &["main"], 0);
            let sample = |pass, ms| Sample { pass: Some(pass), ..Sample::new(stack, ms * MS) };
            if is_sampled {
                // The machine is busy, so even the pass that works is mostly off the CPU.
                run.profiles.push(profile(
                    "cpu-clock",
                    ProfileKind::Sampled,
                    [sample(work, 60), sample(wait, 1)],
                ));
            }
        });
        session.overview(&all()).findings.remove(0).sentence
    };
    for (waiter, is_sampled) in [("join workers", true), ("finish_ongoing_codegen", false)] {
        let sentence = slowest(waiter, is_sampled);
        assert!(sentence.starts_with("optimize is the slowest pass"), "{sentence}");
        assert!(
            sentence.ends_with(&format!("{waiter} lasts longer, but only waits.")),
            "{sentence}"
        );
    }
    assert!(slowest("join workers", false).starts_with("join workers is the slowest pass"));
}

#[test]
fn a_pass_mostly_sleeps_only_if_it_waits_for_something_other_than_a_cpu() {
    let inside = |pass: &str| Selection { pass: vec![pass.into()], ..all() };
    assert!(compiler().mostly_sleeps(&inside("link")));
    assert!(!compiler().mostly_sleeps(&inside("parse")));
    let crowded = session(|builder, run| {
        let mut only = |leaf, weight| [Sample::new(intern(builder, &["main", leaf], 0), weight)];
        run.profiles.push(profile("cpu-clock", ProfileKind::Sampled, only("lex", MS)));
        run.profiles.push(profile("off-cpu", ProfileKind::Waiting, only(PREEMPTED, 9 * MS)));
    });
    assert!(!crowded.mostly_sleeps(&all()));
}
