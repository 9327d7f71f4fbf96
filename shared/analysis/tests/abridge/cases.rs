//! What is on the sender's screen stays in the smallest copy.

use fastrand::Rng;
use perfolio_analysis::diff::Comparison;
use perfolio_analysis::view::{Outline, Timeline, Window};
use perfolio_analysis::{Abridger, Screen, Selection, Session, TimeRange, View};
use perfolio_bundle::{
    Builder, Callsite, FrameKind, Profile, ProfileKind, Run, Sample, StackId, Unit,
};

use crate::random::{SOURCE, abridged, random_run};

fn one_run(change: impl FnOnce(&mut Run, &mut Builder)) -> Session {
    let mut builder = Builder::new();
    let mut run = random_run(&mut Rng::with_seed(5), &mut builder);
    change(&mut run, &mut builder);
    Session::new(builder.finish(vec![run]).expect("the run is valid"))
}

fn on(screen: Screen) -> View {
    View { screen, ..View::default() }
}

#[test]
fn a_bundle_compared_with_itself_has_no_changes_even_from_two_links() {
    let session = one_run(|_, _| {});
    let [small, large] = [3, 30].map(|detail| abridged(&session, &View::default(), detail));
    let diff = Comparison::new(small.bundle(), large.bundle()).unwrap().diff(&Selection::default());
    let rows: Vec<_> = diff.tables.iter().flat_map(|table| &table.rows).collect();
    assert!(rows.len() > 5 && rows.iter().all(|row| row.change == Some(0.0)), "{rows:?}");
}

#[test]
fn the_one_lazy_candidate_stays() {
    let session = one_run(|run, builder| {
        run.callsites.iter_mut().for_each(|site| site.unique_evals = vec![site.calls]);
        let caller = builder.string("rare");
        run.callsites.push(Callsite {
            caller,
            id: 1,
            calls: 2,
            unique_evals: vec![0],
            total_evals: vec![0],
        });
    });
    let rows = abridged(&session, &on(Screen::Callsites(0.4)), 0).callsites(&Selection::default());
    assert!(rows.iter().any(|row| row.caller == "rare" && row.lazy_candidates(0.4) == [0]));
}

#[test]
fn the_source_file_on_screen_keeps_its_weights() {
    let session = one_run(|_, _| {});
    let screen = Screen::Source { place: Some((SOURCE.into(), 1)), code: None };
    let copy = abridged(&session, &View { pinned: vec![SOURCE.into()], ..on(screen) }, 0);
    let all = Selection::default();
    assert_eq!(copy.source_files(0, &all, &[]), session.source_files(0, &all, &[]));
    assert_eq!(copy.source(SOURCE, 0, &all, &[]), session.source(SOURCE, 0, &all, &[]));
}

#[test]
fn the_visible_part_of_a_timeline_has_blocks() {
    let (session, range) = (one_run(|_, _| {}), TimeRange::lasting(600, 100));
    let copy = abridged(&session, &on(Screen::Timeline(range)), 30);
    let timeline = Timeline::new(&copy, 0, &Selection::default()).unwrap();
    let window = Window { lane: 0, range, columns: 500, span_rows: 0..9, stack_rows: 0..9 };
    let blocks = timeline.view(&copy, &window).stacks;
    assert!(
        !blocks.is_empty()
            && blocks.iter().all(|block| block.range.intersect(range) == block.range)
    );
}

#[test]
fn frames_that_the_wheel_has_zoomed_to_keep_their_names_and_places() {
    let session = one_run(|_, _| {});
    let mut whole = Outline::new(session.call_tree(0, &Selection::default(), &[]), false);
    let (anchor, span) = whole.anchor(&session, Outline::ROOT, 0.97..0.98);
    let zoom = whole.path(&session, anchor);
    assert!(zoom.len() > 1 && span.end > span.start, "{zoom:?} {span:?}");
    let copy =
        abridged(&session, &View { zoom: zoom.clone(), span: Some(span), ..on(Screen::Stacks) }, 4);
    let mut shown = Outline::new(copy.call_tree(0, &Selection::default(), &[]), false);
    let found = shown.find(&copy, &zoom);
    assert_eq!(shown.path(&copy, found), zoom);
    assert_eq!(shown.node(found).unwrap().total, whole.node(anchor).unwrap().total);
}

/// With a walk of each stack, this would take minutes.
#[test]
fn deep_nesting_is_folded_in_linear_time() {
    let mut builder = Builder::new();
    let mut profile = Profile::new("cpu-clock", Unit::nanoseconds(), ProfileKind::Sampled);
    let (frame, mut stack) = (builder.named_frame("nested", FrameKind::Pass), StackId::EMPTY);
    for _ in 0..90_000 {
        stack = builder.push(stack, frame);
        profile.samples.push(Sample { pass: Some(stack), ..Sample::new(stack, 1) });
    }
    let session = Session::new(
        builder.finish(vec![Run { profiles: vec![profile], ..Run::default() }]).unwrap(),
    );
    for inverted in [false, true] {
        let view = View { inverted, ..View::default() };
        let copy = Abridger::new(&session, &view).bundle(100).unwrap();
        assert!(
            copy.tables().stack_count() < 10_000
                && Session::new(copy).profiles()[0].total == 90_000
        );
    }
}
