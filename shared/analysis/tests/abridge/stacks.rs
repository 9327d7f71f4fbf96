//! Abridged copies keep every total, and the frames that the sender is looking at.

use fastrand::Rng;
use perfolio_analysis::view::Outline;
use perfolio_analysis::{Facet, Screen, Selection, Session, TimeRange, View};
use perfolio_bundle::Builder;

use crate::random::{abridged, random_run, random_session, random_view};

fn outline(session: &Session, view: &View) -> Outline {
    let profile = view.profile.as_ref().and_then(|name| session.profile_named(name)).unwrap_or(0);
    Outline::new(session.call_tree(profile, &view.selection, &view.transforms), view.inverted)
}

fn totals(session: &Session) -> Vec<Option<u64>> {
    let all = Selection::default();
    let calls = session.callsites(&all).iter().map(|row| row.calls).sum();
    let phases = session
        .counters(&all)
        .phases
        .into_iter()
        .flat_map(|phase| [phase.duration_ns, phase.counters[0].total]);
    let passes = session.passes(&all);
    let sums = [
        passes.total_ns,
        Some(passes.flat[0].total_ns),
        Some(session.ops(&all).total),
        Some(calls),
    ];
    session.profiles().iter().map(|profile| Some(profile.total)).chain(sums).chain(phases).collect()
}

#[test]
fn totals_stay_exact_in_all_and_under_the_senders_selection() {
    for seed in 0..120 {
        let mut rng = Rng::with_seed(seed);
        let session = random_session(&mut rng);
        let view = random_view(&mut rng, &session);
        let copy = abridged(&session, &view, rng.choice([0, 5, 40, 200, 5000]).unwrap());
        assert_eq!(totals(&copy), totals(&session), "seed {seed}");
        let seen = |session: &Session| {
            let outline = outline(session, &view);
            let pinned = outline
                .tree()
                .functions(session)
                .into_iter()
                .find(|row| row.name(session) == "f4")
                .map(|row| row.total);
            (
                outline.tree().total(),
                outline.tree().ignored().to_vec(),
                pinned.filter(|_| view.transforms.is_empty()),
            )
        };
        assert_eq!(seen(&copy), seen(&session), "seed {seed}");
        assert!(copy.notes(&Selection::default()).iter().any(|note| note.text.contains("[other]")));
    }
}

#[test]
fn a_light_zoomed_frame_keeps_its_weight_and_its_callers() {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let session = random_session(&mut rng);
        let mut view = View { screen: Screen::Stacks, ..random_view(&mut rng, &session) };
        let mut whole = outline(&session, &view);
        let mut zoomed = Outline::ROOT;
        for _ in 0..3 {
            zoomed = whole.children(&session, zoomed).last().unwrap_or(zoomed);
        }
        view.zoom = whole.path(&session, zoomed);
        let copy = abridged(&session, &view, 0);
        let mut shown = outline(&copy, &view);
        let found = shown.find(&copy, &view.zoom);
        assert_eq!(shown.path(&copy, found), view.zoom, "seed {seed}: {view:?}");
        assert_eq!(
            shown.node(found).unwrap().total,
            whole.node(zoomed).unwrap().total,
            "seed {seed}"
        );
    }
}

#[test]
fn every_frame_that_remains_above_other_has_its_true_weight() {
    let session = random_session(&mut Rng::with_seed(7));
    let view = View::default();
    let copy = abridged(&session, &view, 100);
    let (mut whole, mut shown) = (outline(&session, &view), outline(&copy, &view));
    let mut pending: Vec<u32> = shown.children(&copy, Outline::ROOT).collect();
    let mut checked = 0;
    while let Some(node) = pending.pop() {
        let path = shown.path(&copy, node);
        if path.last().unwrap() != "[other]" {
            let original = whole.find(&session, &path);
            assert_eq!(
                shown.node(node).unwrap().total,
                whole.node(original).unwrap().total,
                "{path:?}"
            );
            pending.extend(shown.children(&copy, node));
            checked += 1;
        }
    }
    assert!((50..=100).contains(&checked), "{checked}");
}

#[test]
fn another_time_range_is_refused_rather_than_miscounted() {
    let session = random_session(&mut Rng::with_seed(3));
    let copy = abridged(&session, &View::default(), 200);
    let other =
        Selection { time: Some(TimeRange { start_ns: 100, end_ns: 700 }), ..Selection::default() };
    assert_eq!(copy.call_tree(0, &other, &[]).ignored(), [Facet::Time]);
}

#[test]
fn the_heaviest_processes_stay_apart_when_their_threads_do_not() {
    let mut builder = Builder::new();
    let run = random_run(&mut Rng::with_seed(1), &mut builder);
    let session = Session::new(builder.finish(vec![run]).unwrap());
    let weights = |session: &Session| {
        let parts = session.processes(0, &Selection::default()).into_iter();
        parts.map(|part| (part.name, part.weight)).collect::<Vec<_>>()
    };
    let copy = abridged(&session, &View::default(), 40);
    assert_eq!((copy.bundle().runs()[0].threads.len(), weights(&copy)), (2, weights(&session)));
    assert_eq!(copy.processes(0, &Selection::default())[0].members, None);
}
