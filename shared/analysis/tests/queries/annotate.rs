//! Listings of machine code, on hand-made AArch64 functions.

use perfolio_analysis::Query;
use perfolio_analysis::annotate::{Annotation, CodeChoice, CodeWeights, Layout, Listing, Loop};
use perfolio_analysis::{Abridger, Redaction, Selection, Session, Transform, View};
use perfolio_bundle::*;

use crate::model::*;

const NOP: u32 = 0xd503_201f;
const RET: u32 = 0xd65f_03c0;

/// `b`, by this many instructions.
fn jump(rows: i32) -> u32 {
    0x1400_0000 | rows as u32 & 0x03ff_ffff
}

/// `b.ne`, by this many instructions.
fn branch(rows: i32) -> u32 {
    0x5400_0001 | (rows as u32 & 0x7_ffff) << 5
}

/// A function's name, and each of its instructions with its weight.
type Function<'a> = (&'a str, &'a [(u32, u64)]);

/// Instruction `n` is on line `n + 1` of `a.c`. Odd weights are in the pass `odd`.
fn program(functions: &[Function]) -> Session {
    session(|builder, run| {
        let mut samples = Vec::new();
        let odd = builder.named_stack(["odd"], FrameKind::Pass);
        for (name, instructions) in functions {
            let plain = Frame::new(builder.string(name), FrameKind::Native);
            let file = Some(builder.string("/src/a.c"));
            let mut origins = Vec::new();
            for row in 0..instructions.len() as u32 {
                let frame = builder.frame(Frame { file, line: Some(row + 1), ..plain });
                origins.push(CodeOrigin { offset: row * 4, stack: builder.stack([frame]) });
            }
            let code = builder.code(Code {
                instruction_set: InstructionSet::Aarch64,
                address: 0x1000,
                bytes: instructions.iter().flat_map(|(word, _)| word.to_le_bytes()).collect(),
                origins: origins.clone(),
                targets: Vec::new(),
            });
            for (CodeOrigin { offset, stack }, (_, weight)) in
                origins.into_iter().zip(*instructions)
            {
                let pass = Some(if weight % 2 == 1 { odd } else { StackId::EMPTY });
                let position = Some(CodePosition { code, offset });
                samples.extend((*weight > 0).then_some(Sample {
                    pass,
                    position,
                    ..Sample::new(stack, *weight)
                }));
            }
        }
        run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
    })
}

fn listing(session: &Session, name: &str, selection: &Selection) -> Option<Listing> {
    let choice = CodeChoice::Function { name: name.into(), part: String::new() };
    Some(CodeWeights::new(session, 0, selection, &[]).page(&choice)?.listing)
}

fn hottest_loop(instructions: &[(u32, u64)]) -> Option<(usize, usize, u64)> {
    let found = listing(&program(&[("f", instructions)]), "f", &all())?.hottest_loop;
    found.map(|Loop { first, last, own }| (first, last, own))
}

fn column(annotation: &Annotation, most_rows: usize, heading: &str) -> Vec<String> {
    let table = annotation.tables(Layout::Terminal, most_rows).remove(0).table;
    let column = table.columns().iter().position(|column| column.heading == heading);
    (0..table.row_count())
        .map(|row| table.value(row, column.expect("it is there")).readable())
        .collect()
}

/// An outer loop around two inner ones.
fn nested(first: u64, second: u64) -> [(u32, u64); 7] {
    [
        (NOP, 2),
        (NOP, first),
        (branch(-1), 0),
        (NOP, second),
        (branch(-1), 0),
        (branch(-5), 2),
        (RET, 0),
    ]
}

#[test]
fn the_hottest_loop_is_the_one_with_the_most_weight_of_its_own() {
    assert_eq!(hottest_loop(&nested(50, 40)), Some((1, 2, 50)));
    assert_eq!(hottest_loop(&nested(40, 50)), Some((3, 4, 50)));
    assert_eq!(hottest_loop(&nested(1, 1)), Some((0, 5, 6)));
    let two_paths = [(NOP, 30), (branch(2), 10), (jump(-2), 10), (NOP, 20), (jump(-4), 20)];
    assert_eq!(hottest_loop(&two_paths), Some((0, 4, 90)));
    let back_from_a_rare_path = [(branch(3), 1), (NOP, 90), (RET, 1), (NOP, 1), (jump(-3), 1)];
    assert_eq!(hottest_loop(&back_from_a_rare_path), None);
}

#[test]
fn a_pass_has_its_own_instructions_and_loop() {
    let session = program(&[("f", &nested(50, 41))]);
    let in_pass = listing(&session, "f", &Selection { pass: vec!["odd".into()], ..all() }).unwrap();
    assert_eq!((in_pass.own, in_pass.hottest_row, in_pass.hottest_loop.unwrap().first), (41, 3, 3));
}

#[test]
fn jumps_are_drawn_without_crossing_and_name_their_targets() {
    let annotation =
        Annotation::new(&program(&[("f", &nested(50, 40))]), "f", &Query::default()).unwrap();
    assert_eq!(column(&annotation, 0, "jumps"), ["┌─►", "│┌►", "│└─", "│┌►", "│└─", "└──", ""]);
    assert_eq!(column(&annotation, 0, "instruction")[4], "b.ne 0x100c");
}

#[test]
fn a_long_function_is_cut_around_its_samples_and_the_gaps_keep_their_weight() {
    let mut instructions = vec![(NOP, 0); 1000];
    (instructions[100].1, instructions[500].1, instructions[900].1) = (1, 90, 9);
    let annotation =
        Annotation::new(&program(&[("f", &instructions)]), "f", &Query::default()).unwrap();
    let [texts, shares] = ["instruction", "self %"].map(|heading| column(&annotation, 10, heading));
    assert_eq!((texts.len(), &*texts[0], &*shares[0]), (17, "… 497 instructions", "1.0%"));
    assert_eq!([&shares[4], &shares[12]], ["90.0%", "9.0%"]);
}

#[test]
fn a_short_name_is_enough_unless_it_fits_several() {
    let body: &[(u32, u64)] = &[(RET, 1)];
    let names = [
        "a::parse(int)",
        "b::parse<T>(int)",
        "a::lex(Vec<parse>)",
        "JS:hot job.js:1",
        "run",
        "vm::run",
    ];
    let session = program(&names.map(|name| (name, body)));
    let found = |name| match Annotation::new(&session, name, &Query::default()) {
        Ok(annotation) => annotation.function().to_owned(),
        Err(error) => error.to_string(),
    };
    assert_eq!(["b::parse", "lex", "hot", "run"].map(found), names[1..5]);
    assert!(found("parse").ends_with("`a::parse(int)`, `b::parse<T>(int)`; name one of them"));
    assert!(found("absent").starts_with("there is no function named `absent`; it has "));
}

#[test]
fn an_abridged_copy_keeps_the_code_on_screen_whole_and_the_hottest_that_fits() {
    let session = program(&[("hot", &nested(500, 40)), ("cold", &[(NOP, 1); 300])]);
    let choice = CodeChoice::Function { name: "cold".into(), part: String::new() };
    let part = CodeWeights::new(&session, 0, &all(), &[]).page(&choice).unwrap().part;
    let copy = |code, detail| {
        let view = View {
            screen: perfolio_analysis::Screen::Source { place: None, code },
            ..View::default()
        };
        Session::new(Abridger::new(&session, &view).bundle(detail).unwrap())
    };
    let small = copy(None, 20);
    assert_eq!(listing(&small, "hot", &all()), listing(&session, "hot", &all()));
    assert_eq!(listing(&small, "cold", &all()), None);
    assert!(small.bundle().runs()[0].notes[0].text.ends_with("remains for 1 of 2 functions."));
    assert_eq!(listing(&copy(Some(part), 0), "cold", &all()), listing(&session, "cold", &all()));
}

#[test]
fn the_switch_for_source_text_removes_code_and_the_one_for_paths_reaches_into_it() {
    let session = program(&[("f", &nested(50, 40))]);
    let redacted = |redaction: Redaction| Session::new(redaction.apply(session.bundle()).unwrap());
    let without = redacted(Redaction { sources: true, ..Redaction::default() });
    assert!(without.tables().codes().is_empty() && without.profiles()[0].total == 94);
    let without_paths = redacted(Redaction { paths: true, ..Redaction::default() });
    assert!(without_paths.tables().strings().all(|text| !text.contains("/src")));
    assert!(listing(&without_paths, "f", &all()).unwrap().origin(6).is_from("a.c", Some(7)));
}

#[test]
fn the_lines_follow_the_transforms() {
    let session = session(|builder, run| {
        builder.source("a.c", "f() {\n  g();\n}\n");
        let (name, file) = (builder.string("f"), Some(builder.string("a.c")));
        let f = builder.frame(Frame { file, line: Some(2), ..Frame::new(name, FrameKind::Native) });
        let g = builder.named_frame("g", FrameKind::Native);
        let samples = [Sample::new(builder.stack([f]), 10), Sample::new(builder.stack([f, g]), 90)];
        run.profiles.push(profile("cpu", ProfileKind::Sampled, samples));
    });
    let query = Query { transforms: vec![Transform::Drop("g".into())], ..Query::default() };
    let annotation = Annotation::new(&session, "f", &query).unwrap();
    assert_eq!(column(&annotation, 0, "total %")[1], "100%");
}
