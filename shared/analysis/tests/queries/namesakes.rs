//! Functions of one name stay apart, and one function stays whole.

use perfolio_analysis::diff::{Comparison, Topic};
use perfolio_analysis::view::{Outline, Pattern, short_name};
use perfolio_analysis::{Abridger, Redaction, Redactor, Session, Transform, View};
use perfolio_bundle::*;

use crate::model::all;

/// A frame, written `name|module|defined_in|file`. Any part but the name may be empty or missing.
fn frame(builder: &mut Builder, text: &str) -> FrameId {
    let mut parts = text.split('|');
    let mut next = || parts.next().filter(|part| !part.is_empty()).map(|part| builder.string(part));
    let named = Frame::new(next().expect("a name"), FrameKind::Native);
    let frame = Frame { module: next(), defined_in: next(), file: next(), ..named };
    builder.frame(frame)
}

/// A run's stacks have `;` between their frames, and the weights 1, 2, 4 and so on over all runs.
fn open(runs: &[&[&str]]) -> Session {
    let (mut builder, mut made, mut weight) = (Builder::new(), Vec::new(), 1);
    for stacks in runs {
        let mut profile = Profile::new("cpu", Unit::count(), ProfileKind::Sampled);
        for stack in *stacks {
            let frames: Vec<_> = stack.split(';').map(|text| frame(&mut builder, text)).collect();
            profile.samples.push(Sample::new(builder.stack(frames), weight));
            weight *= 2;
        }
        made.push(Run { profiles: vec![profile], ..Run::default() });
    }
    Session::new(builder.finish(made).expect("the bundle is valid"))
}

fn rows(session: &Session, transforms: &[Transform]) -> Vec<String> {
    let functions = session.call_tree(0, &all(), transforms).functions(session);
    let leaves = functions.into_iter().filter(|row| row.own > 0);
    leaves.map(|row| format!("{} {}", row.label(session), row.own)).collect()
}

/// Redaction and abridging drop the paths that tell, so each case is tried after them too.
#[track_caller]
fn assert_rows(runs: &[&[&str]], expected: &[&str]) {
    let session = open(runs);
    assert_eq!(rows(&session, &[]), expected);
    let abridged = Abridger::new(&session, &View::default()).bundle(1000).expect("it is valid");
    assert_eq!(rows(&Session::new(abridged), &[]), expected, "abridged");
    let redacted = Redaction::ALL.apply(session.bundle()).expect("it is valid");
    assert!(!redacted.tables().strings().any(|text| text.contains('/')));
    let after_redaction = |row: &&str| {
        let (label, weight) = row.rsplit_once(' ').expect("a weight");
        format!(
            "{} {weight}",
            Redactor::new(Redaction::ALL, &[session.bundle()]).label(&session, label)
        )
    };
    let expected: Vec<String> = expected.iter().map(after_redaction).collect();
    assert_eq!(rows(&Session::new(redacted), &[]), expected, "redacted");
}

#[test]
fn namesakes_are_told_apart_by_the_shortest_text_that_does() {
    let by_file = ["work (b.c) 2", "work (a.c) 1"];
    assert_rows(&[&["work|/p|/s/a.c|/s/x.inc", "work|/p|/s/b.c|/s/x.inc"]], &by_file);
    assert_rows(&[&["work|/p||a.c", "work|/p||b.c"]], &by_file);
    assert_rows(&[&["work|||/s/a.c"], &["work|||/s/b.c"]], &by_file);
    let by_binary = ["main (two) 2", "main (one) 1"];
    assert_rows(&[&["main|/bin/one", "main|/bin/two"]], &by_binary);
    assert_rows(&[&["main|/one|/1/main.c", "main|/two|/2/main.c"]], &by_binary);
    assert_rows(&[&["main|/one||main.c", "main|/two||main.c"]], &by_binary);
    assert_rows(&[&["f|/p|/s/x/u.c", "f|/p|/s/y/u.c"]], &["f (y/u.c) 2", "f (x/u.c) 1"]);
    assert_rows(&[&["f|/p|a.c|a.c", "f|/p"]], &["f (p) 2", "f (a.c) 1"]);
}

#[test]
fn one_function_stays_whole() {
    let cases: [&[&[&str]]; 11] = [
        &[&["f|/p|/s/a.c|/s/a.c", "f|/p|/s/a.c|/s/cases.c"]],
        &[&["f|/p||/s/a.c", "f|/p||/s/ops.def"]],
        &[&["f|/p||/s/a.h", "f|/p||/s/b.h"]],
        &[&["f|/p||/s/a.c", "f|/p"]],
        &[&["f|/p||a.c", "f|||a.c"]],
        &[&["f|/one|/s/1/../f.h", "f|/two|/s/2/../f.h"]],
        &[&["f|/one||/s/f.c", "f|/two||/s/./f.c"]],
        &[&["f|/old/p|/old/s/a.c", "f|/new/p|/new/s/a.c"]],
        &[&["f|/p|/old/a.c"], &["f|/p|/new/a.c"]],
        &[&["f|/old/p", "f|/new/p"]],
        &[&["f"], &["f|/p|/s/a.c"]],
    ];
    for runs in cases {
        assert_rows(runs, &["f 3"]);
    }
    assert_rows(&[&["_start|/p", "_start|/ld.so"]], &["_start 3"]);
    assert_rows(&[&["f|/p||/s/m.rs", "f|/p||/s/macros.rs"]], &["f 3"]);
    assert_rows(&[&["m::f|/p||/s/m.rs", "m::f|/p||/s/macros.rs"]], &["m::f 3"]);
}

const TWO_WORKS: [&str; 3] =
    ["main;work|/p|/s/a.c;left", "main;work|/p|/s/b.c;right", "main;other"];

#[test]
fn a_label_means_one_function_and_a_bare_name_all() {
    let session = open(&[&TWO_WORKS]);
    let outline = Outline::new(session.call_tree(0, &all(), &[]), false);
    for (text, expected, weight) in
        [("work (a.c)", &["left 1"][..], 1), ("work", &["right 2", "left 1"], 3)]
    {
        assert_eq!(rows(&session, &[Transform::Focus(text.into())]), expected);
        assert_eq!(
            outline.search(&session, &Pattern::plain(&format!("\"{text}\""))).weight,
            weight
        );
        assert_eq!(outline.tree().neighbours(&session, text).callees.len(), expected.len());
    }
    assert_eq!(outline.search(&session, &Pattern::new("^work$", true).unwrap()).weight, 3);
    assert!(Pattern::plain("\"work\"").matches("work (a.c)"), "a table's filter");
    assert_eq!(outline.search(&session, &Pattern::plain("B.c")).weight, 2);

    let alone = open(&[&[TWO_WORKS[0], TWO_WORKS[2]]]);
    assert_eq!(rows(&alone, &[Transform::Drop("work (a.c)".into())]), ["other 2"]);
    assert_eq!(rows(&alone, &[Transform::Drop("work (b.c)".into())]), ["other 2", "left 1"]);
}

#[test]
fn addresses_made_while_namesakes_were_one_still_lead_to_their_frames() {
    let old = open(&[&["main;work;left", "main;work;right", "main;other"]]);
    let new = open(&[&TWO_WORKS]);
    let outline = |session: &Session| Outline::new(session.call_tree(0, &all(), &[]), false);
    let (mut before, mut after) = (outline(&old), outline(&new));
    for (leaf, work) in [("left", "work (a.c)"), ("right", "work (b.c)")] {
        let node = before.find(&old, &["main", "work", leaf]);
        let found = after.at_address(&new, &before.address(&old, node));
        assert_eq!(after.path(&new, found), ["main", work, leaf]);
        let own_address = after.address(&new, found);
        assert_eq!(after.at_address(&new, &own_address), found);
    }
}

fn compared(before: &[&str], after: &[&str]) -> Vec<String> {
    changes(open(&[before]).bundle(), open(&[after]).bundle())
}

fn changes(before: &Bundle, after: &Bundle) -> Vec<String> {
    let both = Comparison::new(before, after).expect("they are valid");
    let tables = both.diff(&all()).tables;
    let table = tables.iter().find(|table| table.topic == Topic::Functions(0)).expect("functions");
    let mut rows: Vec<String> = (table.rows.iter())
        .map(|row| format!("{} {} {}", row.name, row.before.unwrap_or(0.), row.after.unwrap_or(0.)))
        .collect();
    rows.sort();
    rows
}

#[test]
fn comparisons_match_functions_across_builds() {
    let old = ["f|/old|/1/x/u.c", "f|/old|/1/y/u.c"];
    let swapped = ["f|/new|/2/y/u.c", "f|/new|/2/x/u.c"];
    assert_eq!(compared(&old, &swapped), ["f (x/u.c) 1 2", "f (y/u.c) 2 1"]);
    assert_eq!(compared(&old, &swapped[..1]), ["f (x/u.c) 1 0", "f (y/u.c) 2 1"]);
    assert_eq!(compared(&["f|/old|/s/a.c"], &["f|/new|/s/moved.c"]), ["f 1 1"]);
    assert_eq!(compared(&["f|/old"], &["f|/new"]), ["f 1 1"]);
    assert_eq!(compared(&["f"], &swapped), ["f 1 3"]);
    assert_eq!(compared(&["f|/new"], &swapped), ["f 1 3"]);
    assert_eq!(
        compared(&["main|/sh", "main|/old"], &["main|/new", "main|/sh"]),
        ["main (new) 2 1", "main (sh) 1 2"]
    );
}

#[test]
fn the_sides_of_a_small_link_match_whatever_their_labels_were() {
    let small = |stacks: &[&str]| {
        Abridger::new(&open(&[stacks]), &View::default()).bundle(1000).expect("it is valid")
    };
    assert_eq!(
        changes(&small(&["main|/sh", "main|/cc"]), &small(&["main|/cc"])),
        ["main (cc) 2 1", "main (sh) 1 0"]
    );
    let whole = open(&[&["f|/new|/2/y/u.c", "f|/new|/2/x/u.c"]]);
    assert_eq!(
        changes(&small(&["f|/old|/1/x/u.c", "f|/old|/1/y/u.c"]), whole.bundle()),
        ["f (x/u.c) 1 2", "f (y/u.c) 2 1"]
    );
}

#[test]
fn an_address_holds_where_the_namesake_is_missing() {
    let (both, one) = (open(&[&TWO_WORKS]), open(&[&[TWO_WORKS[0], TWO_WORKS[2]]]));
    let outline = |session: &Session| Outline::new(session.call_tree(0, &all(), &[]), false);
    let (mut from, mut to) = (outline(&both), outline(&one));
    let node = from.find(&both, &["main", "work (a.c)", "left"]);
    let found = to.at_address(&one, &from.address(&both, node));
    assert_eq!(to.path(&one, found), ["main", "work", "left"]);
}

#[test]
fn a_shortened_label_keeps_its_qualifier() {
    let label = "(anonymous namespace)::Walker::visit(llvm::Function&) (licm.cpp)";
    assert_eq!(short_name(label), "Walker::visit (licm.cpp)");
}

#[test]
fn unnamed_time_is_told_by_its_nearest_named_caller() {
    let session =
        open(&[&["[x.so]", "main;parse;[y.so];[x.so]", "main;parse", "main;emit;[x.so];[x.so]"]]);
    let functions = session.call_tree(0, &all(), &[]).functions(&session);
    let callers = functions[0].named_callers.iter().map(|row| (row.label.as_deref(), row.own));
    assert_eq!(Vec::from_iter(callers), [(Some("emit"), 8), (Some("parse"), 2), (None, 1)]);
    assert!(functions[1..].iter().all(|row| row.named_callers.is_empty()));
    let sentence = &session.overview(&all()).findings[0].sentence;
    assert!(sentence.contains("emit (53.3%) and parse (13.3%)"), "{sentence}");
    assert!(sentence.contains("The hottest named function is parse, with 26.7%"), "{sentence}");
}

#[test]
fn unsampled_time_is_not_called_the_hottest_function() {
    let session = open(&[&["cc;lex", "cc;[unsampled]"]]);
    let sentence = &session.overview(&all()).findings[0].sentence;
    assert!(!sentence.contains("is the hottest") && sentence.contains("is lex"), "{sentence}");
}

#[test]
fn the_tiers_of_a_function_are_one_row_with_its_split() {
    let stacks = [
        "main;JS:~f /s/a.js:2:9|/tmp/perf-1.map",
        "main;JS:^f /s/a.js:2:9|/tmp/jitted-1-7.so",
        "main;JS:~f /s/a.js:2:9;JS:*f /s/a.js:2:9||/s/a.js|/s/a.js",
        "main;LazyCompile:*f /s/a.js:2:9",
        "main;JS:+'f /s/a.js:2:9",
        "main;JS:*f /s/b.js:2:9",
        "main;int [p] P::F()[QuickJitted]",
        "main;int [p] P::F()[OptimizedTier1]",
        "main;start-liftoff",
    ];
    let rows =
        ["start-liftoff 256", "int [p] P::F() 192", "JS:f /s/b.js:2:9 32", "JS:f /s/a.js:2:9 31"];
    assert_rows(&[&stacks], &rows);
    let split = |session: &Session, transforms: &[Transform]| {
        let functions = session.call_tree(0, &all(), transforms).functions(session);
        let row = functions
            .into_iter()
            .find(|row| row.name(session) == "JS:f /s/a.js:2:9")
            .expect("a row");
        let tiers: Vec<_> =
            row.tiers.iter().map(|tier| format!("{} {}", tier.name, tier.own)).collect();
        (row.total, tiers.join(", "))
    };
    let session = open(&[&stacks]);
    let whole = (31, "mid-tier 16, optimized 12, baseline 2, interpreted 1".to_owned());
    assert_eq!(split(&session, &[]), whole);
    assert_eq!(split(&session, &[Transform::Focus("JS:f /s/a.js:2:9".into())]), whole);
    let one_tier = [Transform::Focus("JS:^f /s/a.js:2:9".into())];
    assert_eq!(split(&session, &one_tier), (2, "baseline 2".into()));
    let abridged = Abridger::new(&session, &View::default()).bundle(1000).expect("it is valid");
    assert_eq!(split(&Session::new(abridged), &[]), whole);
}

#[test]
fn the_overview_names_the_hottest_python_function() {
    let stacks = ["py::<module>:/s/a.py;eval;py::f:/s/a.py;eval", "py::<module>:/s/a.py;eval"];
    let sentence = &open(&[&stacks]).overview(&all()).findings[0].sentence;
    assert!(sentence.contains("Python function is py::<module>:a.py: 66.7%"), "{sentence}");
}
