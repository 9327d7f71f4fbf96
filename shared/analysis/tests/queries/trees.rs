//! Call trees, transforms and function tables.

use std::cmp::Reverse;

use fastrand::Rng;
use perfolio_analysis::{FunctionRow, Neighbours, Session, Transform};

use crate::model::*;

#[test]
fn a_tree_sums_each_prefix_of_names() {
    for (seed, mut rng) in seeded(200) {
        let stacks = stacks(&mut rng);
        let session = session_of(&stacks);
        let tree = session.call_tree(0, &all(), &[]);
        assert_eq!(tree.total(), session.profiles()[0].total);
        assert_eq!(paths(&session, tree, false), naive_paths(&stacks), "seed {seed}");
    }
}

#[test]
fn the_inverted_outline_is_the_tree_of_reversed_stacks_with_self_weight_on_top() {
    for (seed, mut rng) in seeded(200) {
        let mut stacks = stacks(&mut rng);
        let session = session_of(&stacks);
        stacks.iter_mut().for_each(|(names, _)| names.reverse());
        let mut expected = naive_paths(&stacks);
        for (path, (own, total)) in expected.iter_mut().filter(|(path, _)| !path.is_empty()) {
            *own = if path.len() == 1 { *total } else { 0 };
        }
        let tree = session.call_tree(0, &all(), &[]);
        assert_eq!(paths(&session, tree, true), expected, "seed {seed}");
    }
}

fn transformed(mut names: Names, transform: &Transform) -> Option<Names> {
    let first = |wanted: &str| names.iter().position(|name| *name == wanted);
    match transform {
        Transform::Focus(wanted) => drop(names.drain(..first(wanted)?)),
        Transform::Merge(wanted) => names.retain(|name| name != wanted),
        Transform::Drop(wanted) => return first(wanted).is_none().then_some(names),
        Transform::CollapseRecursion(wanted) => {
            let last = names.iter().rposition(|name| name == wanted);
            if let Some((first, last)) = first(wanted).zip(last) {
                names.drain(first..last);
            }
        }
        Transform::HideLibrary(file) => names.retain(|name| library_of(name) != Some(file)),
    }
    Some(names)
}

fn transform(rng: &mut Rng) -> Transform {
    let name = if rng.u8(..20) == 0 { "absent" } else { name(rng) };
    match rng.u8(..5) {
        0 => Transform::Focus(name.into()),
        1 => Transform::Merge(name.into()),
        2 => Transform::Drop(name.into()),
        3 => Transform::CollapseRecursion(name.into()),
        _ => Transform::HideLibrary(library_of(name).unwrap_or("absent.so").into()),
    }
}

#[test]
fn transforms_change_every_stack_in_their_order() {
    for (seed, mut rng) in seeded(600) {
        let mut stacks = stacks(&mut rng);
        let session = session_of(&stacks);
        let mut transforms = Vec::new();
        for _ in 0..4 {
            let next = transform(&mut rng);
            let changed = |(names, weight)| Some((transformed(names, &next)?, weight));
            stacks = stacks.into_iter().filter_map(changed).collect();
            transforms.push(next);
            let found = paths(&session, session.call_tree(0, &all(), &transforms), false);
            assert_eq!(found, naive_paths(&stacks), "seed {seed}: {transforms:?}");
        }
    }
}

fn figures<'a>(session: &'a Session, rows: &[FunctionRow]) -> Vec<(&'a str, u64, u64)> {
    rows.iter().map(|row| (row.name(session), row.own, row.total)).collect()
}

/// Per name with any weight, that of the stacks which end in its `pattern`, and which hold it.
fn naive_rows(
    stacks: &Stacks,
    pattern: impl Fn(&'static str) -> Names,
) -> Vec<(&'static str, u64, u64)> {
    let row = |name| {
        let part = pattern(name);
        let holds = |names: &[&str]| names.windows(part.len()).any(|window| window == part);
        (name, weight_where(stacks, |names| names.ends_with(&part)), weight_where(stacks, holds))
    };
    NAMES.into_iter().map(row).filter(|(.., total)| *total > 0).collect()
}

#[test]
fn a_recursive_function_counts_once_in_its_total() {
    for (seed, mut rng) in seeded(200) {
        let stacks = stacks(&mut rng);
        let session = session_of(&stacks);
        let mut expected = naive_rows(&stacks, |name| vec![name]);
        expected.sort_by_key(|&(_, own, total)| Reverse((own, total)));
        let rows = session.call_tree(0, &all(), &[]).functions(&session);
        assert_eq!(figures(&session, &rows), expected, "seed {seed}");
        assert!(rows.iter().all(|row| row.module(&session) == library_of(row.name(&session))));
    }
}

#[test]
fn a_repeated_call_counts_once_among_callers_and_callees() {
    for (seed, mut rng) in seeded(300) {
        let (stacks, chosen) = (stacks(&mut rng), name(&mut rng));
        let session = session_of(&stacks);
        let tree = session.call_tree(0, &all(), &[]);
        let Neighbours { callers, callees } = tree.neighbours(&session, chosen);
        for (rows, mut expected) in [
            (callers, naive_rows(&stacks, |caller| vec![caller, chosen])),
            (callees, naive_rows(&stacks, |callee| vec![chosen, callee])),
        ] {
            expected.sort_by_key(|&(.., total)| Reverse(total));
            assert_eq!(figures(&session, &rows), expected, "seed {seed}");
        }
        assert_eq!(tree.neighbours(&session, "absent"), Neighbours::default());
    }
}

#[test]
fn a_path_of_names_passes_over_those_that_are_not_there() {
    let session = session_of(&folded("a;b;c 90, a;b;d 8, a;e 2"));
    let mut outline = outline(&session, false);
    let found = outline.find(&session, &["a", "b", "gone", "c"]);
    assert_eq!(outline.path(&session, found), ["a", "b", "c"]);

    assert_eq!(outline.max_depth(), 3);
}
