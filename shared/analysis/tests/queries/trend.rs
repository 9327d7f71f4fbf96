//! Steps in a history of runs.

use fastrand::Rng;
use perfolio_analysis::Session;
use perfolio_analysis::diff::Outcome;
use perfolio_analysis::trend::{History, looks_like_history};
use perfolio_bundle::*;

use crate::compiler::{Conditions, USUAL, runs};
use crate::model::{all, session_of};

const SLOWER: Conditions = Conditions { regalloc: 1.1, ..USUAL };

fn history_of(bundle: Bundle, by: Option<&str>) -> History {
    let mut history = History::new(by.map(String::from));
    history.add(&Session::new(bundle), None, &all()).expect("each run has the label");
    history
}

/// Levels, each with how many runs have it.
fn history(seed: u64, levels: &[(Conditions, usize)]) -> History {
    let all = levels.iter().flat_map(|(level, count)| vec![*level; *count]);
    history_of(runs(&mut Rng::with_seed(seed), all, |_, _| {}), None)
}

fn places(history: &History) -> Vec<usize> {
    history.trend().changes.iter().map(|change| change.step.later.start).collect()
}

#[test]
fn a_step_of_a_tenth_in_twenty_runs_is_placed_exactly_and_no_other_is_found() {
    const TRIALS: u64 = 200;
    let is_right = |seed: &u64| {
        let at = 1 + *seed as usize % 19;
        places(&history(*seed, &[(USUAL, at), (SLOWER, 20 - at)])) == [at]
    };
    let right = (0..TRIALS).filter(is_right).count() as u64;
    let false_steps = (0..TRIALS)
        .filter(|seed| !places(&history(*seed, &[(USUAL, 20)])).is_empty())
        .count() as u64;
    println!("{right} of {TRIALS} right; {false_steps} of {TRIALS} flat histories have a step");
    assert!(
        right * 100 >= TRIALS * 95 && false_steps * 100 <= TRIALS * 3,
        "{right}, {false_steps}"
    );
}

#[test]
fn a_step_names_its_innermost_cause() {
    let summary = history(1, &[(USUAL, 12), (SLOWER, 8)]).trend().summary;
    assert!(summary.starts_with("One step in 20 runs, at cc (13): CPU time +"), "{summary}");
    assert!(summary.ends_with("%, most of it in regalloc."), "{summary}");
}

#[test]
fn several_steps_are_found_and_one_disturbed_run_is_none() {
    let (spike, fast) =
        (Conditions { slowness: 1.5, ..USUAL }, Conditions { regalloc: 0.8, ..USUAL });
    assert_eq!(
        places(&history(1, &[(USUAL, 5), (spike, 1), (USUAL, 9), (SLOWER, 10), (fast, 5)])),
        [15, 25]
    );
}

#[test]
fn the_gate_is_about_the_newest_run() {
    let outcome = |levels: &[(Conditions, usize)], limit| {
        let history = history(1, levels);
        history.gate(&history.trend(), limit).outcome
    };
    assert_eq!(outcome(&[(USUAL, 19), (SLOWER, 1)], 5.0), Outcome::Failed);
    assert_eq!(outcome(&[(USUAL, 19), (SLOWER, 1)], 20.0), Outcome::Passed);
    assert_eq!(outcome(&[(USUAL, 10), (SLOWER, 10)], 5.0), Outcome::Passed);
    assert_eq!(outcome(&[(USUAL, 20)], 0.1), Outcome::Inconclusive);
    assert_eq!(outcome(&[(USUAL, 1), (SLOWER, 1)], 5.0), Outcome::Inconclusive);
    assert_eq!(
        outcome(&[(USUAL, 19), (Conditions { lost: 0.5, ..USUAL }, 1)], 5.0),
        Outcome::Inconclusive
    );
}

#[test]
fn runs_with_one_value_of_a_label_are_repeats_of_one_point() {
    let in_turns = (0..20).map(|at| [USUAL, SLOWER][at % 2]);
    let bundle = runs(&mut Rng::with_seed(1), in_turns, |at, run| {
        run.info
            .set_label(Label { key: "commit".into(), value: ["a", "b"][at as usize % 2].into() });
    });
    let history = history_of(bundle.clone(), Some("commit"));
    assert_eq!((history.points[1].name.as_str(), &history.points[1].runs[..2]), ("b", &[1, 3][..]));
    assert_eq!(places(&history), [1]);
    let refusal =
        History::new(Some("os".into())).add(&Session::new(bundle), None, &all()).unwrap_err();
    assert!(refusal.to_string().contains("`cc commit=a` has no label `os`"), "{refusal}");
}

#[test]
fn the_repeats_of_one_recording_are_no_history() {
    let mut rng = Rng::with_seed(1);
    let mut is_history = |repeat: fn(u32) -> Option<u32>| {
        looks_like_history(
            runs(&mut rng, [USUAL; 6], |at, run| run.info.repeat = repeat(at)).runs(),
        )
    };
    assert!(!is_history(Some) && is_history(|_| None) && is_history(|at| Some(at % 2)));
}

#[test]
fn what_is_kept_of_a_run_does_not_grow_with_its_functions() {
    let mut history = History::new(None);
    for file in 0..4 {
        let mut builder = Builder::new();
        let mut profile = Profile::new("gates", Unit::count(), ProfileKind::Exact);
        let mut add = |name: &str, weight| {
            profile.samples.push(Sample::new(builder.named_stack([name], FrameKind::Guest), weight))
        };
        (0..2000).for_each(|light| add(&format!("light {file} {light}"), 1));
        add("heavy", if file < 3 { 5000 } else { 5001 });
        let bundle =
            builder.finish(vec![Run { profiles: vec![profile], ..Run::default() }]).unwrap();
        history.add(&Session::new(bundle), Some(&format!("{file}.json")), &all()).unwrap();
    }
    assert!(history.series.len() <= 4 * 200, "{}", history.series.len());
    let trend = history.trend();
    assert_eq!(trend.summary, "One step in 4 runs, at 3.json: gates +0.01%, most of it in heavy.");
    assert_eq!((trend.steps.len(), history.gate(&trend, 0.0).outcome), (2, Outcome::Failed));
}

#[test]
fn a_step_is_found_in_times_that_are_already_added_up_by_stack() {
    let history = |count: usize| {
        let (mut history, mut rng) = (History::new(None), Rng::with_seed(1));
        for run in 0..count {
            let slow_ns = if run < 12 { 1_000_000_000 } else { 1_200_000_000 };
            let stacks = [("a", 1_000_000_000), ("b", slow_ns)]
                .map(|(name, time_ns)| (vec![name], time_ns + rng.u64(..20_000_000)));
            history.add(&session_of(&stacks), None, &all()).unwrap();
        }
        history
    };
    assert_eq!(places(&history(20)), [12]);
    let newest = history(13);
    assert_eq!(newest.gate(&newest.trend(), 6.0).outcome, Outcome::Failed);
}
