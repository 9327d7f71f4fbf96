//! Totals by subject, and the samples of one subject, against a count of every nanosecond.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use fastrand::Rng;
use perfolio_analysis::diff::{Comparison, Topic};
use perfolio_analysis::{
    Abridger, Facet, Instantiations, Redaction, Screen, Selection, Session, View, short_subject,
};
use perfolio_bundle::*;

use crate::model::*;

const END: u64 = 80;
const PASSES: [&str; 2] = ["parse", "make"];
const SUBJECTS: [&str; 4] = ["List<int>", "List<char>", "/old/src/a.h", "main"];
const LISTINGS: [Instantiations; 2] = [Instantiations::Apart, Instantiations::Grouped];

/// A pass and its subject.
type Work = (&'static str, &'static str);
/// For each nanosecond of one process, the open calls, each with its start.
type History = Vec<Vec<(Work, u64)>>;

fn history(rng: &mut Rng) -> History {
    let mut open = Vec::new();
    let step = |time| {
        match rng.u8(..3) {
            0 => open.push(((PASSES[rng.usize(..2)], SUBJECTS[rng.usize(..4)]), time)),
            1 => drop(open.pop()),
            _ => {}
        }
        open.clone()
    };
    (0..END).map(step).collect()
}

/// One process for each history, sampled in every nanosecond.
fn recorded(histories: &[History]) -> Session {
    session(|builder, run| {
        let mut samples = Vec::new();
        for (history, pid) in histories.iter().zip(0..) {
            let thread = run.add_thread(thread(pid, pid));
            let (mut subjects, mut open) = (OpenSubjects::default(), Vec::<(Span, u64)>::new());
            for (calls, time) in history.iter().chain([&Vec::new()]).zip(0..) {
                while open.len() > calls.len() {
                    let (span, self_ns) = open.pop().expect("a call is open");
                    let span = Span { duration_ns: time - span.start_ns, ..span };
                    let call = subjects.leave(span.duration_ns, self_ns);
                    run.passes.push(PassTimes {
                        thread: Some(thread),
                        subjects: vec![SubjectTimes { subject: span.subject, ..call }],
                        ..timed(span.path, span.duration_ns, self_ns)
                    });
                    run.spans.push(span);
                }
                let path = builder.named_stack(calls.iter().map(|call| call.0.0), FrameKind::Pass);
                if let Some(((pass, subject), _)) = calls.get(open.len()) {
                    subjects.enter(pass, subject);
                    let subject = Some(builder.string(subject));
                    open.push((Span { thread, subject, ..span(path, time, 0) }, 0));
                }
                open.last_mut().into_iter().for_each(|(_, self_ns)| *self_ns += 1);
                let sample = Sample::new(builder.named_stack(["cc"], FrameKind::Native), 1);
                let (time_ns, thread, pass) = (Some(time), Some(thread), Some(path));
                samples.push(Sample { time_ns, thread, pass, ..sample });
            }
        }
        run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
    })
}

fn random(rng: &mut Rng) -> ([History; 3], Session) {
    let histories = [(); 3].map(|()| history(rng));
    let session = recorded(&histories);
    (histories, session)
}

/// By pass and subject: calls, total time, self time and files.
type Ranking = BTreeMap<(String, String), (u64, u64, u64, Option<u64>)>;

fn ranking(session: &Session, selection: &Selection, listed: Instantiations) -> Ranking {
    let rows = session.subjects(selection, listed);
    assert!(rows.is_sorted_by_key(|row| (row.is_rest(), std::cmp::Reverse(row.total_ns))));
    let figures = |row: perfolio_analysis::SubjectRow| {
        ((row.pass.into(), row.name.into()), (row.calls, row.total_ns, row.self_ns, row.files))
    };
    rows.into_iter().map(figures).collect()
}

fn naive(histories: &[History], window: Range<usize>, listed: Instantiations) -> Ranking {
    let key = |(pass, subject): Work| match listed {
        Instantiations::Apart => (pass.to_owned(), subject.to_owned()),
        Instantiations::Grouped => (pass.to_owned(), template_of(subject)),
    };
    let mut ranking = Ranking::new();
    for history in histories {
        let calls: BTreeSet<_> = history[window.clone()].iter().flatten().collect();
        calls.iter().for_each(|(work, _)| ranking.entry(key(*work)).or_default().0 += 1);
        for open in &history[window.clone()] {
            for key in open.iter().map(|(work, _)| key(*work)).collect::<BTreeSet<_>>() {
                ranking.entry(key).or_default().1 += 1;
            }
            open.last().inspect(|(work, _)| ranking.entry(key(*work)).or_default().2 += 1);
        }
        for key in calls.iter().map(|(work, _)| key(*work)).collect::<BTreeSet<_>>() {
            *ranking.entry(key).or_default().3.get_or_insert(0) += 1;
        }
    }
    ranking
}

fn on(pass: &str, subject: &str) -> Selection {
    Selection { pass: vec![pass.into()], subject: Some(subject.into()), ..all() }
}

fn weight(session: &Session, profile: usize, selection: &Selection) -> (u64, Vec<Facet>) {
    let mut sum = 0;
    let ignored = session.samples(profile, selection, &mut |_, sample| sum += sample.weight);
    (sum, ignored)
}

#[test]
fn totals_by_subject_agree_with_a_count_of_every_nanosecond() {
    for ((seed, mut rng), listed) in seeded(40).zip(LISTINGS.into_iter().cycle()) {
        let (histories, session) = random(&mut rng);
        let whole = naive(&histories, 0..END as usize, listed);
        assert_eq!(ranking(&session, &all(), listed), whole, "seed {seed}");
        let in_window = ranking(&session, &between(20, 50), listed);
        assert_eq!(in_window, naive(&histories, 20..50, listed), "seed {seed}");
        let one = Selection { process: Some("1".into()), pass: vec!["make".into()], ..all() };
        let mut expected = naive(&histories[1..2], 0..END as usize, listed);
        expected.retain(|(pass, _), _| pass == "make");
        assert_eq!(ranking(&session, &one, listed), expected, "seed {seed}");
    }
}

#[test]
fn selecting_a_subject_gives_its_total_in_samples_in_passes_and_in_places() {
    for ((seed, mut rng), listed) in seeded(20).zip(LISTINGS.into_iter().cycle()) {
        let (_, session) = random(&mut rng);
        for row in session.subjects(&all(), listed) {
            let selection = on(row.pass, &row.name);
            for profile in 0..2 {
                assert_eq!(weight(&session, profile, &selection), (row.total_ns, vec![]), "{seed}");
            }
            let places = session.subject_places(&selection);
            assert_eq!(places.iter().map(|place| place.total_ns).sum::<u64>(), row.total_ns);
            assert_eq!(session.subject_warning(1, &selection), None);
        }
    }
}

fn link(session: &Session, view: &View, detail: usize) -> Session {
    Session::new(Abridger::new(session, view).bundle(detail).expect("the copy is valid"))
}

#[test]
fn a_link_keeps_the_samples_of_the_selected_subject_and_claims_no_other() {
    for (seed, mut rng) in seeded(10) {
        let (_, session) = random(&mut rng);
        let row = &session.subjects(&all(), Instantiations::Grouped)[0];
        let view =
            View { selection: on(row.pass, &row.name), screen: Screen::Stacks, ..View::default() };
        for detail in [0, 1000] {
            let copy = link(&session, &view, detail);
            for copy in [&link(&copy, &view, detail), &copy] {
                assert_eq!(weight(copy, 0, &view.selection), (row.total_ns, vec![]), "{seed}");
                assert_eq!(weight(copy, 0, &all()), weight(&session, 0, &all()));
                assert_eq!(weight(copy, 0, &on(row.pass, "other")).1, [Facet::Subject]);
            }
        }
    }
}

#[test]
fn a_link_to_the_ranking_keeps_exact_figures_for_the_subjects_that_it_names() {
    for ((seed, mut rng), listed) in seeded(20).zip(LISTINGS.into_iter().cycle()) {
        let (_, session) = random(&mut rng);
        let view = View { screen: Screen::Subjects(listed), ..View::default() };
        let (mut kept, whole) =
            (ranking(&link(&session, &view, 6), &all(), listed), ranking(&session, &all(), listed));
        kept.retain(|(_, subject), _| subject != "[other]");
        assert_eq!(kept.len(), 3, "seed {seed}");
        for (key, (calls, total_ns, self_ns, files)) in kept {
            assert_eq!((calls, total_ns, self_ns), (whole[&key].0, whole[&key].1, whole[&key].2));
            assert!(files.is_none() || files == whole[&key].3);
        }
        assert_eq!(ranking(&link(&session, &view, 10_000), &all(), listed), whole);
    }
}

/// One call of `parse` for each subject and time, with no span.
fn parsed(subjects: &[(&str, u64)]) -> Session {
    session(|builder, run| {
        run.threads.push(thread(1, 1));
        for &(name, time) in subjects {
            let subject = Some(builder.string(name));
            let times =
                SubjectTimes { subject, calls: 1, total_ns: time, self_ns: time, grouped_ns: time };
            let path = builder.named_stack(["parse"], FrameKind::Pass);
            run.passes.push(PassTimes { subjects: vec![times], ..timed(path, time, time) });
        }
    })
}

#[test]
fn a_comparison_follows_files_into_another_folder_and_never_gates_on_a_subject() {
    let before = parsed(&[("/old/a/x.h", 10), ("/old/b/x.h", 20), ("V<int>", 5), ("/old/y.h", 1)]);
    let after = parsed(&[("/new/a/x.h", 10), ("/new/b/x.h", 90), ("V<int>", 5), ("V<char>", 7)]);
    let diff = Comparison::new(before.bundle(), after.bundle()).unwrap().diff(&all());
    let changes = |topic| {
        let rows = &diff.tables.iter().find(|table| table.topic == topic).unwrap().rows;
        assert!(rows.iter().all(|row| !row.gated));
        rows.iter().map(|row| (row.name.as_str(), row.change.unwrap())).collect::<Vec<_>>()
    };
    let expected =
        [("/new/b/x.h (parse)", 70.0), ("V<char> (parse)", 7.0), ("/old/y.h (parse)", -1.0)];
    assert_eq!(changes(Topic::Subjects)[..3], expected);
    assert_eq!(changes(Topic::Templates), [("V<…> (parse)", 7.0)]);
}

#[test]
fn calls_without_spans_are_owned_up_to_where_they_matter() {
    // Of two calls of 10 ns, only the first has a span.
    let sampled_at = |time_ns| {
        session(|builder, run| {
            let path = builder.named_stack(["parse"], FrameKind::Pass);
            let subject = Some(builder.string("a.h"));
            let times =
                SubjectTimes { subject, calls: 2, total_ns: 20, self_ns: 20, grouped_ns: 20 };
            let thread = Some(run.add_thread(thread(1, 1)));
            run.passes.push(PassTimes { subjects: vec![times], ..timed(path, 20, 20) });
            run.spans.push(Span { subject, ..span(path, 0, 10) });
            run.spans.dropped = 1;
            let sample = Sample { thread, pass: Some(path), ..Sample::new(StackId::EMPTY, 4) };
            let sample = Sample { time_ns: Some(time_ns), ..sample };
            run.profiles.push(profile("cpu", ProfileKind::Sampled, [sample]));
        })
    };
    let selection = on("parse", "a.h");
    assert_eq!(sampled_at(5).subject_warning(0, &selection), None);
    assert!(sampled_at(5).subject_warning(1, &selection).unwrap().contains("lack 50.0%"));
    assert!(sampled_at(15).subject_warning(0, &selection).unwrap().contains("up to 20.0%"));
}

#[test]
fn redaction_takes_the_folders_of_subjects_and_keeps_their_time() {
    let session = parsed(&[("/home/me/a.h", 10), ("f<(lambda at /home/me/b.cc:1:2)>", 5)]);
    let clean = Session::new(Redaction::ALL.apply(session.bundle()).unwrap());
    let rows = clean.subjects(&all(), Instantiations::Apart);
    let rows: Vec<_> = rows.iter().map(|row| (&*row.name, row.total_ns)).collect();
    assert_eq!(rows, [("a.h", 10), ("f<(lambda at b.cc:1:2)>", 5)]);
}

#[test]
fn a_header_is_shown_and_found_by_a_short_name() {
    const MAP: &str = "/usr/include/c++/12/map";
    for (subject, short) in [
        (MAP, "<map>"),
        ("/usr/include/x86_64-linux-gnu/c++/12/bits/c++config.h", "<bits/c++config.h>"),
        ("/usr/lib/llvm-14/lib/clang/14/include/stddef.h", "<stddef.h>"),
        ("/home/me/project/include/ir/value.h", "…/ir/value.h"),
        ("src/a.h", "src/a.h"),
        ("std::operator/<int>", "std::operator/<int>"),
    ] {
        assert_eq!(short_subject(subject), short);
    }
    let session = parsed(&[(MAP, 3), ("/a/x.h", 2), ("/b/x.h", 2), ("V<int>", 1)]);
    let named = |name| session.subject_named(name, &all()).map_err(|error| error.to_string());
    for (name, subject) in [("<map>", MAP), ("map", MAP), ("a/x.h", "/a/x.h"), ("V<...>", "V<…>")]
    {
        assert_eq!(named(name).as_deref(), Ok(subject));
    }
    assert!(named("x.h").unwrap_err().ends_with("`/a/x.h`, `/b/x.h`; name one of them"));
}
