//! What went wrong in a recording, put into words.

use perfolio_analysis::{Selection, Session};
use perfolio_bundle::Severity::{Info, Warning};
use perfolio_bundle::*;

use crate::model::*;

fn assert_notes(session: &Session, selection: &Selection, expected: &[(Severity, &str)]) {
    let notes = session.notes(selection);
    let matches = |(note, (severity, words)): (&Note, &(Severity, &str))| {
        note.severity == *severity && note.text.contains(words)
    };
    assert!(notes.len() == expected.len() && notes.iter().zip(expected).all(matches), "{notes:#?}");
}

fn sampled(quality: Quality) -> Session {
    let samples = [Sample::new(StackId::EMPTY, 1_000_000); 90];
    let profile = Profile { quality, ..profile("cpu-clock", ProfileKind::Sampled, samples) };
    session(|_, run| run.profiles.push(profile))
}

#[test]
fn a_clean_run_has_nothing_to_say() {
    let zero = Some(0);
    let quality = Quality {
        lost: zero,
        throttled: zero,
        cut: zero,
        unsampled_ns: zero,
        frequency_hz: Some(9),
        has_estimated_stacks: false,
    };
    assert_notes(&sampled(quality), &all(), &[]);
    assert_notes(&session(|_, run| run.info.exit = Some(Exit::Code(0))), &all(), &[]);
}

#[test]
fn faults_of_sampling_are_warnings_once_they_matter() {
    let none = Quality::default();
    for (quality, severity, words) in [
        (Quality { lost: Some(10), ..none }, Warning, "lost 10 samples (10.0%)"),
        (Quality { throttled: Some(1), ..none }, Warning, "throttled cpu-clock 1 time;"),
        (Quality { cut: Some(1), ..none }, Info, "1 stack (1.1%) cut short"),
        (Quality { cut: Some(45), ..none }, Warning, "45 stacks (50.0%) cut short"),
        (Quality { unsampled_ns: Some(1_000_000), ..none }, Info, "1.00 ms of kernel time (1.1%"),
        (
            Quality { unsampled_ns: Some(30_000_000), ..none },
            Warning,
            "30.0 ms of kernel time (25.0%",
        ),
    ] {
        assert_notes(&sampled(quality), &all(), &[(severity, words)]);
    }
}

#[test]
fn a_crash_open_passes_a_thinned_timeline_and_weak_counters_are_all_told() {
    let session = session(|builder, run| {
        let path = builder.named_stack(["emit"], FrameKind::Pass);
        run.info.exit = Some(Exit::Signal(11));
        run.threads.push(thread(1, 1));
        run.passes.push(PassTimes { unfinished: 2, ..timed(path, 1, 1) });
        run.spans.push(span(path, 0, 1));
        run.spans.dropped = 1999;
        let event = |name| Counter::new(name, Unit::count());
        let missing = |name| Counter { unavailable: Some("no PMU".into()), ..event(name) };
        run.counters.events = vec![event("branches"), missing("cycles"), missing("instructions")];
        let readings = vec![Reading { coverage: Some(0.5), ..reading(0, None, Some(8)) }];
        run.counters.phases.push(Phase { readings, ..phase("all", 0, 1) });
    });
    let told: Vec<String> = session.notes(&all()).into_iter().map(|note| note.text).collect();
    for words in
        ["signal 11", "2 passes", "1 of 2,000 spans", "cycles, instructions (no PMU)", "50.0%"]
    {
        assert_eq!(
            told.iter().filter(|text| text.contains(words)).count(),
            1,
            "{words}: {told:#?}"
        );
    }
    assert_eq!(told.len(), 5);
}

#[test]
fn what_several_runs_say_is_said_once_with_warnings_first() {
    let mut runs = ["x", "y", "z"].map(labelled);
    runs.iter_mut().for_each(|run| run.inform("Weights are periods."));
    runs[..2].iter_mut().for_each(|run| run.warn("A line was skipped."));
    runs[2].info.exit = Some(Exit::Code(3));
    let session = open(Builder::new(), runs.into());
    let expected = [
        (Warning, "2 of 3 runs: A line was skipped."),
        (Warning, "z: The command failed with exit status 3."),
        (Info, "Weights are periods."),
    ];
    assert_notes(&session, &all(), &expected);
    assert_eq!(session.notes(&of_run("y"))[0].text, "A line was skipped.");
}

#[test]
fn repeats_explain_a_thing_once_but_each_warns_with_its_own_figures() {
    let runs = (0..3).map(|repeat| {
        let mut run = labelled("cc");
        run.info.repeat = Some(repeat);
        run.inform(format!("1{repeat}% were completed."));
        run.inform("CPU 0 is slow.");
        run.inform("CPU 1 is slow.");
        run.warn(format!("{} were lost.", repeat / 2));
        run
    });
    let expected = [
        (Warning, "2 of 3 runs: 0 were lost."),
        (Warning, "cc (3): 1 were lost."),
        (Info, "cc: 10% were completed. Likewise in 2 other runs"),
        (Info, "CPU 0"),
        (Info, "CPU 1"),
    ];
    assert_notes(&open(Builder::new(), runs.collect()), &all(), &expected);
}
