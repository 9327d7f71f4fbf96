//! The timeline, the strip and the counter tracks.

use perfolio_analysis::view::{Block, Timeline, Window};
use perfolio_analysis::{Selection, Session, TimeRange};
use perfolio_bundle::*;

use crate::model::*;

pub(crate) fn window(start_ns: u64, end_ns: u64, columns: u32) -> Window {
    let range = TimeRange { start_ns, end_ns };
    Window { range, columns, lane: 0, span_rows: 0..9, stack_rows: 0..9 }
}

/// The first thread computes until 40, waits until 90 and computes again; the second only computes.
fn two_threads() -> Session {
    session(|builder, run| {
        run.threads = vec![thread(1, 1), thread(1, 2)];
        run.info.duration_ns = Some(100);
        let outer = builder.named_stack(["compile"], FrameKind::Pass);
        let inner = builder.named_stack(["compile", "parse"], FrameKind::Pass);
        let subject = Some(builder.string("f"));
        run.spans =
            Spans::from_iter([Span { subject, ..span(inner, 10, 20) }, span(outer, 0, 100)]);
        let mut on = |thread, time, weight, leaf| Sample {
            time_ns: Some(time),
            thread: Some(ThreadId(thread)),
            ..Sample::new(intern(builder, &["main", leaf], time as usize), weight)
        };
        let first = [(20, "b"), (0, "a"), (10, "a"), (30, "b"), (90, "b")];
        let mut samples: Vec<_> = first.map(|(time, leaf)| on(0, time, 10, leaf)).into();
        samples.push(on(1, 0, 10, "c"));
        run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
        run.profiles.push(profile("off-cpu", ProfileKind::Waiting, [on(0, 40, 50, "read")]));
        run.counters.phases = vec![phase("front", 0, 40), phase("back", 40, 60)];
    })
}

fn blocks<'a>(session: &'a Session, blocks: &[Block]) -> Vec<(u32, u64, u64, &'a str)> {
    let name = |block: &Block| session.tables().frame_name(block.frame);
    let mut rows: Vec<_> = (blocks.iter())
        .map(|block| (block.row, block.range.start_ns, block.range.end_ns, name(block)))
        .collect();
    rows.sort_unstable();
    rows
}

#[test]
fn a_lane_has_its_threads_spans_waits_and_joined_samples() {
    let session = two_threads();
    let timeline = Timeline::new(&session, 0, &all()).unwrap();
    let lanes: Vec<_> = timeline
        .lanes
        .iter()
        .map(|lane| (lane.span_rows, lane.stack_rows.end, lane.waits))
        .collect();
    assert_eq!((timeline.duration_ns, lanes), (100, vec![(2, 2, true), (0, 2, false)]));

    let lane = timeline.view(&session, &window(0, 100, 100));
    assert_eq!(blocks(&session, &lane.spans), [(0, 0, 100, "compile"), (1, 10, 30, "parse")]);
    assert_eq!(lane.spans[1].subject.as_deref(), Some("f"));
    assert_eq!(blocks(&session, &lane.waits), [(0, 40, 90, "read")]);
    assert_eq!(
        blocks(&session, &lane.stacks),
        [
            (0, 0, 40, "main"),
            (0, 90, 100, "main"),
            (1, 0, 20, "a"),
            (1, 20, 40, "b"),
            (1, 90, 100, "b")
        ]
    );

    let late = timeline.view(&session, &window(50, 80, 100));
    assert_eq!(blocks(&session, &late.spans), [(0, 0, 100, "compile")]);
    assert_eq!((late.stacks.len(), late.waits.len()), (0, 1));
}

#[test]
fn a_row_has_about_one_block_a_column_however_many_spans_it_holds() {
    let session = session(|builder, run| {
        let path = builder.named_stack(["tick"], FrameKind::Pass);
        run.threads.push(thread(1, 1));
        run.spans = (0..50_000).map(|at| span(path, at * 10, 5)).collect();
    });
    let timeline = Timeline::new(&session, 0, &all()).unwrap();
    let shown = |window| timeline.view(&session, &window).spans.len();
    assert!((190..=201).contains(&shown(window(0, 500_000, 200))));
    assert_eq!(shown(window(1000, 1100, 200)), 10);
}

#[test]
fn data_without_times_has_no_timeline() {
    let session = session_of(&folded("a 1"));
    assert!(Timeline::new(&session, 0, &all()).is_none() && session.strip(&all(), 10).is_none());
}

#[test]
fn the_strip_shows_the_selected_thread_on_the_scale_of_all() {
    let strip =
        two_threads().strip(&Selection { thread: Some("1.2".into()), ..between(50, 60) }, 10);
    let strip = strip.unwrap();
    let tenths =
        |slices: &[f32]| slices.iter().map(|part| (part * 10.0).round() as u8).collect::<Vec<_>>();
    assert_eq!(tenths(&strip.activity), [10, 5, 5, 5, 0, 0, 0, 0, 0, 5]);
    assert_eq!(tenths(&strip.selected), [5, 0, 0, 0, 0, 0, 0, 0, 0, 0]);
    assert_eq!((strip.duration_ns, strip.phases[1].range), (100, TimeRange::lasting(40, 60)));
}

#[test]
fn a_counter_track_is_a_rate_with_gaps_where_nothing_was_counted() {
    const SECOND: u64 = 1_000_000_000;
    let points = [(2, Some(100)), (3, None), (4, Some(0))];
    let points = points.map(|(end, value)| Point { end_ns: end * SECOND, value });
    let series = vec![Series { cpu: Some(0), points: points.into() }];
    let faults = Counter { series, ..Counter::new("faults", Unit::count()) };
    let session = session(|_, run| run.counters.events.push(faults));
    let range = TimeRange::lasting(0, 8 * SECOND);
    let track = session.counter_tracks(&all(), range, 8).remove(0);
    let rates: Vec<_> = track.rates.iter().map(|rate| rate.map(f64::round)).collect();
    assert_eq!(rates[..5], [Some(50.0), Some(50.0), None, Some(0.0), None]);
    assert_eq!((track.describe(track.peak()), track.rate_at(2 * SECOND)), ("50/s".into(), None));
    assert_eq!(session.counter_tracks(&Selection { cpu: Some(1), ..all() }, range, 8), []);
}

#[test]
fn many_lanes_come_busiest_first_and_name_their_process() {
    let session = session(|builder, run| {
        run.threads = (1..=9).map(|id| thread(id, id)).collect();
        run.threads[7].name = "vm".into();
        let stack = intern(builder, &["main"], 0);
        let on = |id| Sample {
            time_ns: Some(0),
            thread: Some(ThreadId(id)),
            ..Sample::new(stack, u64::from(id) + 1)
        };
        run.profiles.push(profile("cpu", ProfileKind::Sampled, (0..9).map(on)));
    });
    let lanes = Timeline::new(&session, 0, &all()).unwrap().lanes;
    let shown: Vec<_> = lanes.iter().map(|lane| (lane.label.as_str(), lane.busy_ns)).collect();
    assert_eq!(shown[..2], [("vm · worker (9)", Some(9)), ("vm (8)", Some(8))]);
}
