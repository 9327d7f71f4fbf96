//! Which process or file of a build took most.

use perfolio_analysis::diff::{Comparison, Topic};
use perfolio_analysis::{Evidence, Selection, Session};
use perfolio_bundle::*;

use crate::model::*;

/// A run with one sample per thread, given as process name, pid, tid and weight.
fn run_of(builder: &mut Builder, threads: &[(&str, i64, i64, u64)]) -> Run {
    let (mut run, stack) = (Run::default(), intern(builder, &["main"], 0));
    let samples: Vec<_> = (threads.iter())
        .map(|&(name, pid, tid, weight)| Sample {
            thread: Some(run.add_thread(Thread { process: name.into(), ..thread(pid, tid) })),
            ..Sample::new(stack, weight)
        })
        .collect();
    run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
    run
}

fn build(big: u64) -> Session {
    let threads = [
        ("make", 1, 1, 0),
        ("as", 2, 2, 5),
        ("cc big.c", 3, 3, big),
        ("as", 4, 3, 15),
        ("as", 4, 4, 5),
    ];
    session(|builder, run| *run = run_of(builder, &threads))
}

fn total(session: &Session, selection: Selection) -> u64 {
    session.call_tree(0, &selection, &[]).total()
}

#[test]
fn processes_of_one_name_add_up_and_are_selected_together() {
    let session = build(75);
    let parts = session.processes(0, &all());
    let parts: Vec<_> = parts.iter().map(|part| (&*part.name, part.members, part.weight)).collect();
    assert_eq!(parts, [("cc big.c", Some(1), 75), ("as", Some(2), 25)]);
    let of = |process: &str| Selection { process: Some(process.into()), ..all() };
    assert_eq!((total(&session, of("as")), total(&session, of("4"))), (25, 20));
    assert!(session.resolve(&of("4")).is_ok() && session.resolve(&of("as")).is_ok());
    assert!(session.resolve(&of("ld")).unwrap_err().to_string().contains("`cc big.c`"));
}

#[test]
fn equal_thread_ids_in_two_processes_stay_apart_and_the_heaviest_is_offered_first() {
    let session = build(75);
    let choices = session.choices(&all());
    let keys: Vec<_> = choices.threads.iter().map(|choice| choice.key.as_str()).collect();
    assert_eq!(keys, ["3", "4.3", "2", "4", "1"]);
    assert_eq!(choices.processes[1].label, "as (4)");
    assert_eq!(total(&session, Selection { thread: Some("4.3".into()), ..all() }), 15);
}

#[test]
fn the_overview_names_the_heaviest_process_unless_it_is_nearly_all() {
    let finding = build(75).overview(&all()).findings.remove(0);
    assert_eq!(finding.sentence, "Of 3 processes, cc big.c takes most: 75.0% of 100 ns.");
    assert_eq!(finding.bars[1].evidence, Evidence::Process("as".into()));
    assert_eq!(build(7500).overview(&all()).findings.len(), 1);
}

#[test]
fn the_overview_names_the_heaviest_file_of_a_build_but_no_heaviest_repeat() {
    let findings = |repeat| {
        let mut builder = Builder::new();
        let runs = [("a.json", 1), ("b.json", 3)].map(|(label, weight)| {
            let mut run = run_of(&mut builder, &[("cc", 1, 1, weight)]);
            (run.info.label, run.info.repeat) = (label.into(), repeat);
            run
        });
        open(builder, runs.into()).overview(&all()).findings
    };
    assert_eq!(findings(None)[0].sentence, "Of 2 runs, b.json takes most: 75.0% of 4 ns.");
    assert_eq!(findings(None)[0].bars[0].evidence, Evidence::Run("b.json".into()));
    assert_eq!(findings(Some(0)).len(), 1);
}

#[test]
fn a_comparison_matches_processes_by_name() {
    let diff = Comparison::new(build(75).bundle(), build(30).bundle()).unwrap().diff(&all());
    let table = diff.tables.iter().find(|table| table.topic == Topic::Processes).unwrap();
    let rows: Vec<_> = table.rows.iter().map(|row| (row.name.as_str(), row.change)).collect();
    assert_eq!(rows, [("cc big.c", Some(-45.0)), ("as", Some(0.0))]);
}
