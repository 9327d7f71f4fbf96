//! The tree of runs, programs, processes and threads.

use perfolio_analysis::{Selection, Session, TimeRange};
use perfolio_bundle::*;

use crate::model::*;

/// Adds one sample of `weight` per `(program, pid, tid, time, weight)`.
fn fill(builder: &mut Builder, run: &mut Run, threads: &[(&str, i64, i64, u64, u64)]) {
    let mut samples = Vec::new();
    for (&(program, pid, tid, time, weight), id) in threads.iter().zip(0..) {
        run.threads.push(Thread { process: program.into(), ..thread(pid, tid) });
        let sample = Sample::new(intern(builder, &["main"], 0), weight);
        samples.push(Sample { time_ns: Some(time), thread: Some(ThreadId(id)), ..sample });
    }
    run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
}

fn build() -> Session {
    let threads =
        [("as", 1, 1, 0, 1), ("cc", 2, 2, 10, 5), ("cc", 2, 3, 12, 8), ("as", 4, 4, 30, 2)];
    session(|builder, run| fill(builder, run, &threads))
}

#[test]
fn programs_hold_their_processes_or_threads_heaviest_first() {
    let table = build().process_table(0, &Selection { process: Some("as".into()), ..all() });
    let rows: Vec<_> =
        table.rows.iter().map(|row| (row.name.as_str(), row.parent, row.weight)).collect();
    let expected = [
        ("cc", None, 13),
        ("worker (3)", Some(0), 8),
        ("worker (2)", Some(0), 5),
        ("as", None, 3),
        ("as (4)", Some(3), 2),
        ("as (1)", Some(3), 1),
    ];
    assert_eq!((table.total, &rows[..]), (16, &expected[..]));
    let times = |at: usize| (table.rows[at].active.clone(), table.rows[at].elapsed_ns);
    assert_eq!(times(0), (vec![TimeRange::lasting(10, 10)], Some(10)));
    assert_eq!(times(3), (vec![TimeRange::lasting(0, 1), TimeRange::lasting(30, 2)], Some(3)));
}

#[test]
fn each_rows_selection_gives_its_weight() {
    let (mut builder, mut runs) = (Builder::new(), vec![labelled("a.json"), labelled("b.json")]);
    fill(&mut builder, &mut runs[0], &[("cc", 1, 1, 0, 4)]);
    fill(&mut builder, &mut runs[1], &[("cc", 1, 1, 0, 2), ("ld", 2, 1, 0, 7)]);
    let files = open(builder, runs);
    assert_eq!(files.process_table(0, &of_run("a.json")).rows[0].name, "b.json");
    for session in [files, build()] {
        assert!(session.has_processes());
        for row in session.process_table(0, &all()).rows {
            let tree = session.call_tree(0, &row.selection, &[]);
            assert_eq!(tree.total(), row.weight, "{}", row.name);
        }
    }
    assert!(!session_of(&folded("a 1")).has_processes());
}
