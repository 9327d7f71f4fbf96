//! Every query on the deepest stacks and the largest values that a bundle can hold.

use perfolio_analysis::table::{ColumnType, Nesting, Value};
use perfolio_analysis::tables::{Input, TableId};
use perfolio_analysis::view::{Outline, Pattern, Timeline, Viewport};
use perfolio_analysis::{Report, Selection, Session, TimeRange, Transform};
use perfolio_bundle::*;

use crate::model::*;
use crate::timeline::window;

const MAX: u64 = u64::MAX;

/// Works out every cell of each table's first rows, which must be of its column's type.
fn ask_every_table(session: &Session, selection: &Selection) {
    for id in TableId::ALL {
        let table = id.make(&Input::new(session, selection.clone()));
        let rows = match &table.nesting {
            Nesting::Unfolding { children, .. } => children(None),
            _ => (0..table.row_count().min(50)).collect(),
        };
        for (at, column) in table.columns().iter().enumerate() {
            for value in rows.iter().map(|row| table.value(*row, at)) {
                let fits = match (&column.holds, &value) {
                    (ColumnType::Amount(unit) | ColumnType::Part(unit), Value::Amount(_, its)) => {
                        *unit == **its
                    }
                    (ColumnType::Name, value) => matches!(value, Value::Text(_)),
                    (ColumnType::Mixed, _)
                    | (_, Value::Missing)
                    | (ColumnType::Text, Value::Text(_))
                    | (ColumnType::Count, Value::Count(_))
                    | (ColumnType::Share, Value::Share(_))
                    | (ColumnType::Ratio, Value::Ratio(_))
                    | (ColumnType::Activity(_), Value::Activity(_)) => true,
                    _ => false,
                };
                assert!(fits, "{id:?}, {}: {}", column.id, value.readable());
            }
        }
    }
}

/// Asks everything, and checks that all views of a profile agree on its total.
fn ask_everything<'a>(session: &'a Session, selection: &Selection) -> Report<'a> {
    ask_every_table(session, selection);
    let report = Report::new(session, selection, 0.4);
    session.overview(selection);
    session.choices(selection);
    session.strip(selection, 50);
    session.counter_tracks(selection, TimeRange::lasting(0, MAX), 50);
    for (profile, entry) in report.profiles.iter().enumerate() {
        let tree = session.call_tree(profile, selection, &[]);
        let total = tree.total();
        assert!(session.process_table(profile, selection).total >= total);
        assert_eq!(entry.total.stored, total);
        assert!(tree.neighbours(session, "a").callees.iter().all(|row| row.total <= total));
        assert!(
            session.source_files(profile, selection, &[]).iter().all(|file| file.total <= total)
        );
        for inverted in [false, true] {
            let mut outline = Outline::new(tree.clone(), inverted);
            let matches = outline.search(session, &Pattern::new("", false).expect("plain text"));
            outline.stop(session, &matches, matches.stops().saturating_sub(1));

            let viewport = Viewport {
                span: 0.0..1.0,
                rows: 0..u32::MAX,
                folded_around: Some(0),
                columns: 500,
            };
            assert_eq!(
                outline.flame(session, &viewport).first().map_or(0, |root| root.weights.end),
                total
            );
        }
        if let Some(timeline) = Timeline::new(session, profile, selection) {
            timeline.view(session, &window(0, MAX, 500));
            timeline.view(session, &window(MAX - 1, MAX, 0));
        }
    }
    report
}

fn deep() -> Session {
    session(|builder, run| {
        let names = || NAMES.into_iter().cycle().take(30_000);
        let stack = builder.named_stack(names(), FrameKind::Native);
        let path = builder.named_stack(names(), FrameKind::Pass);
        builder.source("a.c", "");
        run.threads.push(thread(1, 1));
        let sample = Sample { time_ns: Some(1), pass: Some(path), ..Sample::new(stack, 7) };
        run.profiles.push(profile("cpu", ProfileKind::Sampled, [sample]));
        for path in (stack.0 + 1..=path.0).map(StackId) {
            let innermost = builder.tables().stack_count() == path.index() + 1;
            run.passes.push(timed(path, 9, if innermost { 9 } else { 0 }));
            run.spans.push(span(path, 0, 9));
        }
    })
}

/// On a stack this small, anything that recursed once a frame would overflow.
fn on_a_small_stack(test: impl FnOnce() + Send + 'static) {
    let thread = std::thread::Builder::new().stack_size(256 << 10).spawn(test);
    thread.expect("a thread starts").join().expect("the test passes");
}

#[test]
fn a_stack_30_000_deep_works_in_every_view() {
    on_a_small_stack(|| {
        let session = deep();
        let report =
            ask_everything(&session, &Selection { pass: vec!["e".into()], ..between(0, 5) });
        assert!(report.profiles[0].functions.iter().map(|row| row.total.stored).eq([7; 5]));
        let figures = report.passes.iter().map(|row| (row.calls, row.total_ns, row.cpu_ns));
        assert!(figures.eq([(Some(6000), 9, Some(7)); 5]));
        assert_eq!(report.pass_tree.iter().last().unwrap().depth, 29_999);
    });
}

#[test]
fn a_stack_30_000_deep_is_transformed() {
    on_a_small_stack(|| {
        let session = deep();
        for (transform, depth) in [
            (Transform::Focus("c".into()), 29_998),
            (Transform::Merge("c".into()), 24_000),
            (Transform::CollapseRecursion("c".into()), 5),
            (Transform::Drop("c".into()), 0),
        ] {
            let tree = session.call_tree(0, &all(), &[transform]);
            assert_eq!(Outline::new(tree, true).max_depth(), depth);
        }
    });
}

/// Each value is as large as a bundle allows: `summed` where all runs together must fit 64 bits.
fn largest(builder: &mut Builder, summed: u64) -> Run {
    let (name, most) = (builder.string("a"), Some(MAX));
    let path = builder.named_stack(["a", "a"], FrameKind::Pass);
    let thread_id = Some(ThreadId(0));
    let (time_ns, cpu) = (Some(MAX - 1), Some(u32::MAX));
    let sample = Sample {
        stack: path,
        weight: summed,
        time_ns,
        thread: thread_id,
        cpu,
        pass: Some(path),
        position: None,
    };
    let quality = Quality {
        lost: most,
        throttled: most,
        cut: most,
        unsampled_ns: most,
        frequency_hz: cpu,
        has_estimated_stacks: true,
    };
    let buckets = [0, MAX].map(|low| Bucket { low, high: MAX, count: MAX }).into();
    let histogram = Histogram { sum: MAX, min: 0, max: MAX, buckets };

    let mut run = Run { threads: vec![thread(i64::MAX, i64::MIN)], ..Run::default() };
    run.info.duration_ns = most;
    run.info.usage = Some(Usage {
        user_ns: MAX,
        system_ns: MAX,
        max_rss_bytes: MAX,
        minor_faults: MAX,
        major_faults: MAX,
        voluntary_switches: MAX,
        involuntary_switches: MAX,
    });
    for (name, kind) in [("cpu", ProfileKind::Sampled), ("off-cpu", ProfileKind::Waiting)] {
        run.profiles.push(Profile { quality, ..profile(name, kind, [sample]) });
    }
    run.passes.push(PassTimes {
        calls: Some(summed),
        unfinished: summed,
        durations: Some(histogram.clone()),
        slowest: vec![Instance { subject: None, start_ns: most, duration_ns: MAX }],
        ..timed(path, summed, summed)
    });
    run.spans.push(span(path, MAX - 1, summed));
    run.spans.dropped = MAX;
    run.ops.push(OpCount { procedure: Some(name), op: name, count: summed });
    let (unique_evals, total_evals) = (vec![MAX, 0], vec![MAX, MAX]);
    run.callsites.push(Callsite {
        caller: name,
        id: i64::MIN,
        calls: MAX,
        unique_evals,
        total_evals,
    });
    let unit = Unit { name: "bytes".into(), decimals: Unit::MAX_DECIMALS };
    for value in [MetricValue::Counter(MAX), MetricValue::Histogram(histogram)] {
        run.metrics.push(Metric { name: "m".into(), unit: unit.clone(), value });
    }
    let points = [MAX, 0, MAX].map(|end_ns| Point { end_ns, value: most }).into();
    let series = vec![Series { cpu, points }];
    run.counters.events.push(Counter { series, ..Counter::new("task-clock", Unit::nanoseconds()) });
    let readings = vec![reading(0, cpu, most)];
    run.counters.phases = vec![Phase { readings, ..phase("p", 0, MAX) }, phase("p", MAX, MAX)];
    run
}

#[test]
fn the_largest_values_stay_exact_and_overflow_nowhere() {
    for parts in [&[MAX][..], &[MAX / 2, MAX / 2 + 1]] {
        let mut builder = Builder::new();
        let runs = parts.iter().map(|summed| largest(&mut builder, *summed)).collect();
        let session = open(builder, runs);
        let report = ask_everything(&session, &all());
        assert!(report.profiles.iter().map(|profile| profile.total.stored).eq([MAX; 3]));
        let pass = report.passes.iter().next().unwrap();
        assert_eq!((pass.calls, pass.total_ns, pass.cpu_ns), (Some(MAX), MAX, Some(MAX)));
        assert_eq!(report.ops[0].count, MAX);
        let in_phase = Selection { phase: Some("p".into()), cpu: Some(u32::MAX), ..all() };
        for selection in [between(0, MAX), between(MAX, MAX), between(MAX, 0), in_phase] {
            ask_everything(&session, &selection);
        }
    }
}

#[test]
fn nothing_at_all_is_answered_with_nothing() {
    let no_samples = session_of(&[]);
    let only_empty_stacks = session_of(&[(vec![], 5)]);
    for session in [open(Builder::new(), Vec::new()), no_samples, only_empty_stacks] {
        for selection in [all(), of_run("absent")] {
            let report = ask_everything(&session, &selection);
            assert!(report.profiles.iter().all(|profile| profile.functions.iter().count() == 0));
            assert_eq!(
                (report.duration_ns, report.passes.iter().count(), report.phases.len()),
                (None, 0, 0)
            );
        }
        assert_eq!(session.call_tree(9, &all(), &[]).total(), 0);
    }
}
