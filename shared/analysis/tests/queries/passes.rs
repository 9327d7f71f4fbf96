//! The pass tree and table, from stored totals and from spans, joined with samples.

use std::collections::BTreeMap;

use fastrand::Rng;
use perfolio_analysis::{Facet, PassRow, PassTable, Selection, Session};
use perfolio_bundle::*;

use crate::model::*;

const END: u64 = 60;

struct Call {
    thread: u32,
    path: Names,
    during: std::ops::Range<u64>,
}

/// Two threads that enter and leave passes at random, at most once a nanosecond.
fn calls(rng: &mut Rng) -> Vec<Call> {
    let mut calls = Vec::new();
    for thread in 0..2 {
        let (mut path, mut starts) = (vec![name(rng)], vec![0]);
        for time in 1..END {
            match rng.u8(..4) {
                0 => {
                    path.push(name(rng));
                    starts.push(time);
                }
                1 if !path.is_empty() => {
                    let during = starts.pop().expect("one start per pass")..time;
                    calls.push(Call { thread, path: path.clone(), during });
                    path.pop();
                }
                _ => {}
            }
        }
        let still_open = starts.into_iter().zip(1..);
        calls.extend(still_open.map(|(start, depth)| Call {
            thread,
            path: path[..depth].to_vec(),
            during: start..END,
        }));
    }
    calls
}

/// The innermost path of a thread at an instant.
fn path_at(calls: &[Call], thread: u32, time: u64) -> Names {
    let open = calls.iter().filter(|call| call.thread == thread && call.during.contains(&time));
    open.map(|call| call.path.clone()).max_by_key(Vec::len).unwrap_or_default()
}

/// Threads are on the CPU in even nanoseconds, each of which is sampled.
fn recorded(calls: &[Call]) -> Session {
    session(|builder, run| {
        run.threads = vec![thread(1, 0), thread(1, 1)];
        for call in calls {
            let path = builder.named_stack(call.path.iter().copied(), FrameKind::Pass);
            let (thread, lasts) = (ThreadId(call.thread), call.during.end - call.during.start);
            let own =
                call.during.clone().filter(|at| path_at(calls, call.thread, *at) == call.path);
            run.passes
                .push(PassTimes { thread: Some(thread), ..timed(path, lasts, own.count() as u64) });
            run.spans.push(Span { thread, ..span(path, call.during.start, lasts) });
        }
        let instants =
            (0..2).flat_map(|thread| (0..END).step_by(2).map(move |time| (thread, time)));
        let samples = instants.map(|(thread, time)| Sample {
            time_ns: Some(time),
            thread: Some(ThreadId(thread)),
            pass: Some(builder.named_stack(path_at(calls, thread, time), FrameKind::Pass)),
            ..Sample::new(StackId::EMPTY, 1)
        });
        run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
    })
}

/// Calls, total time, self time and CPU time.
type Figures = (Option<u64>, u64, Option<u64>, Option<u64>);

fn figures(row: &PassRow) -> Figures {
    (row.calls, row.total_ns, row.self_ns, row.cpu_ns)
}

/// Counts nanosecond by nanosecond, for the paths that `is_it` picks.
fn naive(calls: &[Call], selection: &Selection, is_it: impl Fn(&[&str]) -> bool) -> Figures {
    let window = selection.time.map_or(0..END, |range| range.start_ns..range.end_ns);
    let chosen =
        |thread: &u32| selection.thread.as_ref().is_none_or(|key| *key == thread.to_string());
    let (mut total, mut own, mut cpu) = (0, 0, 0);
    for (thread, time) in (0..2).filter(chosen).flat_map(|t| window.clone().map(move |at| (t, at)))
    {
        let path = path_at(calls, thread, time);
        let inside = (1..=path.len()).any(|depth| is_it(&path[..depth]));
        total += u64::from(inside);
        own += u64::from(is_it(&path));
        cpu += u64::from(inside && time % 2 == 0);
    }
    let touches = |call: &&Call| call.during.start < window.end && window.start < call.during.end;
    let count =
        calls.iter().filter(touches).filter(|call| chosen(&call.thread) && is_it(&call.path));
    (Some(count.count() as u64), total, Some(own), Some(cpu))
}

fn tree_paths(table: &PassTable) -> Vec<Vec<&str>> {
    let mut paths: Vec<Vec<&str>> = Vec::new();
    for row in &table.tree {
        let around = row.parent.map(|parent| paths[parent].clone()).unwrap_or_default();
        assert_eq!(row.depth as usize, around.len());
        paths.push([around, vec![&row.name]].concat());
    }
    paths
}

fn assert_table(calls: &[Call], selection: &Selection, table: &PassTable) {
    let by_name = |name| (name, naive(calls, selection, |path| path.last() == Some(&name)));
    let mut flat: Vec<_> = NAMES.into_iter().map(by_name).filter(|(_, row)| row.1 > 0).collect();
    flat.sort_by_key(|(_, row)| std::cmp::Reverse(row.1));
    let found: Vec<_> = table.flat.iter().map(|row| (row.name.as_str(), figures(row))).collect();
    assert_eq!(found, flat, "{selection:?}");
    assert_eq!(table.total_ns, Some(naive(calls, selection, |path| !path.is_empty()).1));

    let by_path =
        |call: &Call| (call.path.clone(), naive(calls, selection, |path| path == call.path));
    let tree: BTreeMap<_, _> = calls.iter().map(by_path).filter(|(_, row)| row.1 > 0).collect();
    let found: BTreeMap<_, _> =
        tree_paths(table).into_iter().zip(table.tree.iter().map(figures)).collect();
    assert_eq!((table.tree.len(), found), (tree.len(), tree), "{selection:?}");
}

#[test]
fn pass_times_agree_with_a_count_of_every_nanosecond() {
    for (_, mut rng) in seeded(25) {
        let calls = calls(&mut rng);
        let session = recorded(&calls);
        let window = between(rng.u64(..25), rng.u64(25..=END));
        let on_one =
            |selection: &Selection| Selection { thread: Some("1".into()), ..selection.clone() };
        for selection in [all(), on_one(&all()), on_one(&window), window] {
            let table = session.passes(&selection);
            assert_table(&calls, &selection, &table);
            let profile = session.profile_named("passes").unwrap();
            assert_eq!(Some(session.call_tree(profile, &selection, &[]).total()), table.total_ns);
        }
    }
}

#[test]
fn a_threads_part_is_what_selecting_that_thread_gives() {
    for (seed, mut rng) in seeded(25) {
        let session = recorded(&calls(&mut rng));
        let passes = session.passes(&all());
        for row in &passes.flat {
            let threads = passes.details(&session, row).threads;
            assert_eq!(threads.iter().map(|part| part.total_ns).sum::<u64>(), row.total_ns);
            for part in threads {
                let table = session.passes(&Selection { thread: Some(part.key), ..all() });
                let alone = table.flat.iter().find(|alone| alone.name == row.name).unwrap();
                let expected = (alone.calls, alone.total_ns, alone.self_ns);
                assert_eq!((part.calls, part.total_ns, part.self_ns), expected, "seed {seed}");
            }
        }
    }
}

#[test]
fn a_table_of_totals_alone_invents_no_other_figure() {
    let session = session(|builder, run| {
        run.info.duration_ns = Some(100);
        run.passes.push(PassTimes::new(builder.named_stack(["lex"], FrameKind::Pass), 30));
    });
    let table = session.passes(&between(0, 1));
    assert_eq!(figures(&table.flat[0]), (None, 30, None, None));
    assert_eq!((table.total_ns, table.ignored), (Some(100), vec![Facet::Time]));
    assert_eq!(session.profiles(), []);
}

#[test]
fn a_pass_of_a_run_that_was_not_sampled_has_no_cpu_time() {
    let mut builder = Builder::new();
    let [lex, emit] = ["lex", "emit"].map(|name| builder.named_stack([name], FrameKind::Pass));
    let sample = Sample { pass: Some(lex), ..Sample::new(StackId::EMPTY, 7) };
    let run = |label, passes| Run { threads: vec![thread(1, 1)], passes, ..labelled(label) };
    let mut recorded = run("recorded", vec![timed(lex, 20, 20)]);
    recorded.profiles.push(profile("cpu", ProfileKind::Sampled, [sample]));
    recorded.profiles.push(profile(
        "off-cpu",
        ProfileKind::Waiting,
        [Sample { weight: 13, ..sample }],
    ));
    let imported = run("imported", vec![timed(lex, 9, 9), timed(emit, 5, 5)]);
    let session = open(builder, vec![recorded, imported]);
    let joined = |selection| {
        let table = session.passes(&selection);
        let rows = table.flat.iter().chain(&table.tree);
        rows.map(|row| (row.cpu_ns, row.waiting_ns)).collect::<Vec<_>>()
    };
    assert_eq!(joined(of_run("recorded")), [(Some(7), Some(13)); 2]);
    assert_eq!(joined(of_run("imported")), [(None, None); 4]);
    assert_eq!(joined(all()), [(None, None); 4]);
}

#[test]
fn a_pass_whose_spans_were_thinned_away_still_holds_those_inside_it() {
    let session = session(|builder, run| {
        let outer = builder.named_stack(["walk"], FrameKind::Pass);
        let inner = builder.named_stack(["walk", "walk"], FrameKind::Pass);
        run.threads.push(thread(1, 1));
        run.passes = vec![timed(outer, 50, 40), timed(inner, 10, 10)];
        run.spans.push(span(inner, 5, 10));
        run.spans.dropped = 1;
    });
    let table = session.passes(&between(0, 100));
    assert!(table.incomplete && !session.passes(&all()).incomplete);
    let tree: Vec<_> = table.tree.iter().map(figures).collect();
    assert_eq!(tree, [(None, 10, None, None), (Some(1), 10, Some(10), None)]);
    assert_eq!(figures(&table.flat[0]), (Some(1), 10, Some(10), None));
}

#[test]
fn the_slowest_calls_come_with_their_subjects() {
    let session = session(|builder, run| {
        let path = builder.named_stack(["emit"], FrameKind::Pass);
        run.threads.push(thread(1, 1));
        run.passes.push(timed(path, 0, 0));
        for at in (0..15).map(|at| at * 7 % 15) {
            let subject = Some(builder.string(&format!("f{at}")));
            run.spans.push(Span { subject, unfinished: at == 14, ..span(path, at * 100, at + 1) });
        }
    });
    let table = session.passes(&between(0, 1500));
    let details = table.details(&session, &table.flat[0]);
    let slowest = details.slowest.iter().map(|call| (call.subject.clone(), call.duration_ns));
    assert!(slowest.eq((5..15).rev().map(|at| (Some(format!("f{at}")), at + 1))));
    let durations = details.durations.as_ref().unwrap();
    assert_eq!((durations.min, durations.p50, durations.max, details.unfinished), (1, 8, 15, 1));
}
