//! Flamegraph layout and search.

use std::collections::BTreeSet;
use std::ops::Range;

use perfolio_analysis::view::{Outline, Part, Pattern, Viewport};
use perfolio_bundle::{FrameKind, ProfileKind, Sample};

use crate::model::*;

fn viewport(span: Range<f64>, rows: Range<u32>, columns: u32) -> Viewport {
    Viewport { span, rows, folded_around: None, columns }
}

#[test]
fn the_boxes_are_the_nodes_that_are_in_view_and_wide_enough() {
    for (seed, mut rng) in seeded(300) {
        let mut stacks = stacks(&mut rng);
        stacks.push((vec!["a"], 1));
        let session = session_of(&stacks);
        let mut outline = outline(&session, rng.bool());
        let left = rng.f64() / 2.0;
        let view = viewport(
            left..left + 0.01 + rng.f64() / 2.0,
            rng.u32(..3)..rng.u32(3..9),
            rng.u32(1..60),
        );
        let flame = outline.flame(&session, &view);

        let whole = session.profiles()[0].total as f64;
        let (left, right) = (view.span.start * whole, view.span.end * whole);
        let (mut expected, mut pending) = (BTreeSet::new(), vec![Outline::ROOT]);
        while let Some(id) = pending.pop() {
            pending.extend(outline.children(&session, id));
            let node = outline.node(id).unwrap();
            let (start, width) = (node.start as f64, node.total as f64);
            let shows = start < right
                && start + width > left
                && width * f64::from(view.columns) >= right - left;
            if id != Outline::ROOT && shows && view.rows.contains(&node.depth) {
                let name = outline.path(&session, id).pop().unwrap();
                expected.insert((node.depth, node.start, node.total, name));
            }
        }
        let named = flame.iter().filter_map(|shown| {
            let Part::Node(id) = shown.part else { return None };
            let Range { start, end } = shown.weights;
            Some((shown.row, start, end - start, outline.path(&session, id).pop()?))
        });
        assert_eq!(named.collect::<BTreeSet<_>>(), expected, "seed {seed}: {view:?}");
    }
}

#[test]
fn the_work_follows_the_pixels_and_thin_siblings_keep_their_weight() {
    let session = session(|builder, run| {
        let samples = (0..20_000).map(|at| {
            let (outer, inner) = (format!("f{}", at % 200), format!("g{at}"));
            let names = [&outer, &inner, &inner].map(String::as_str);
            Sample::new(builder.named_stack(names, FrameKind::Native), 1)
        });
        run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
    });
    let mut outline = outline(&session, false);
    let coarse = outline.flame(&session, &viewport(0.0..1.0, 0..50, 100));
    let boxes: Vec<_> = coarse.iter().map(|shown| (shown.row, shown.weights.end)).collect();
    assert_eq!(boxes, [(0, 20_000), (1, 20_000)]);
    assert!(outline.node(1000).is_none(), "nodes were made that no pixel shows");

    for span in [0.0..1.0, 0.5..0.51, 0.9999..1.0] {
        let flame = outline.flame(&session, &viewport(span, 0..3, 400));
        for depth in 0..3 {
            let row = flame.iter().filter(|shown| shown.row == depth).count();
            assert!((1..=402).contains(&row), "{row} boxes at depth {depth}");
        }
    }
}

#[test]
fn a_search_counts_each_stack_once_and_stops_at_matches() {
    let pattern = Pattern::new("^[AB]$", true).unwrap();
    let is_match = |name: &str| ["a", "b"].contains(&name);
    for (seed, mut rng) in seeded(200) {
        let (stacks, inverted) = (stacks(&mut rng), rng.bool());
        let session = session_of(&stacks);
        let mut outline = outline(&session, inverted);
        let matches = outline.search(&session, &pattern);
        let holds = |names: &[&str]| names.iter().any(|name| is_match(name));
        assert_eq!(matches.weight, weight_where(&stacks, holds), "seed {seed}");

        let mut stops = BTreeSet::new();
        for index in 0..matches.stops() {
            let node = outline.stop(&session, &matches, index).unwrap();
            let path = outline.path(&session, node);
            assert!(is_match(path.last().unwrap()) && stops.insert(path), "seed {seed}");
        }
        let ends_in_match = |path: &Vec<String>| path.last().is_some_and(|name| is_match(name));
        let nodes: BTreeSet<_> = naive_paths(&stacks).into_keys().filter(ends_in_match).collect();
        assert!(inverted || stops == nodes, "seed {seed}");
        assert_eq!(outline.stop(&session, &matches, matches.stops()), None);
    }
}

#[test]
fn plain_text_is_no_pattern_and_a_broken_pattern_is_an_error() {
    let text = Pattern::new("VEC<(", false).unwrap();
    assert!(text.matches("alloc::Vec<(u8, u8)>") && !text.matches("vec"));
    assert!(Pattern::new("VEC<(", true).is_err());
}

#[test]
fn a_trunk_folds_but_never_over_the_kept_node() {
    let session = session_of(&folded("a;b;c;d;e;f;g;x 60, a;b;c;d;e;f;g;y 39, a;b;side 1"));
    let mut outline = outline(&session, false);
    let around = |id| Viewport { folded_around: Some(id), ..viewport(0.0..1.0, 0..99, 1000) };
    let flame = outline.flame(&session, &around(Outline::ROOT));
    assert!(matches!(flame[1].part, Part::Folded { count: 5, .. }));
    assert_eq!(flame.iter().map(|shown| shown.row).max(), Some(4));

    let mut pending = vec![Outline::ROOT];
    while let Some(id) = pending.pop() {
        pending.extend(outline.children(&session, id));
        let shown = outline
            .flame(&session, &around(id))
            .into_iter()
            .find(|shown| shown.part == Part::Node(id));
        assert_eq!(shown.map(|shown| shown.row), Some(outline.row_when_folded(&session, id, id)));
    }
}

#[test]
fn an_address_finds_its_node_again() {
    for (seed, mut rng) in seeded(200) {
        let session = session_of(&stacks(&mut rng));
        let mut outline = outline(&session, rng.bool());
        let mut pending = vec![Outline::ROOT];
        while let Some(id) = pending.pop() {
            pending.extend(outline.children(&session, id));
            let address = outline.address(&session, id);
            assert_eq!(outline.at_address(&session, &address), id, "seed {seed}: {address}");
        }
    }
}

#[test]
fn an_address_is_short_and_outlives_pruning() {
    let whole = session_of(&folded("a;b;c;d;hot 90, a;b;c;e;hot 9, a;rare 1"));
    let mut before = outline(&whole, false);
    let node = before.find(&whole, &["a", "b", "c", "e", "hot"]);
    let address = before.address(&whole, node);
    assert!(address.starts_with("~~3;~") && address.ends_with(";hot"), "{address}");

    let pruned = session_of(&folded("a;b;c;d 90, a;b;c;e;hot 9, a;[other] 1"));
    let mut after = outline(&pruned, false);
    let found = after.at_address(&pruned, &address);
    assert_eq!(after.path(&pruned, found), ["a", "b", "c", "e", "hot"]);
    assert_eq!(after.at_address(&pruned, "~~2;gone"), Outline::ROOT);
}

#[test]
fn a_quoted_query_is_a_whole_name_in_any_case() {
    let found = ["free", "_int_free", "FREE"].map(|name| Pattern::plain("\"free\"").matches(name));
    assert_eq!(found, [true, false, true]);
}

#[test]
fn only_a_long_run_that_does_not_branch_is_a_trunk() {
    for (stacks, expected) in [("a;b;c;d;e;f;g 9, x 9", true), ("a;b;c;d;e;f 9, a;b;c 9", false)] {
        let session = session_of(&folded(stacks));
        assert_eq!(outline(&session, false).has_trunk(&session), expected, "{stacks}");
    }
}
