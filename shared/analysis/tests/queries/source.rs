//! Cost per source file and line.

use perfolio_analysis::{Session, Transform};
use perfolio_bundle::*;

use crate::model::*;

fn program() -> Session {
    session(|builder, run| {
        builder.source("main.nr", "one\ntwo\nthree\n");
        builder.source("lib.nr", "one\n");
        builder.source("unused.nr", "");
        let mut at = |name, file, line| {
            let plain = Frame::new(builder.string(name), FrameKind::Guest);
            let frame = Frame { file: Some(builder.string(file)), line: Some(line), ..plain };
            builder.frame(frame)
        };
        let (main, call, leaf) =
            (at("main", "main.nr", 1), at("f", "main.nr", 2), at("f", "main.nr", 3));
        let hash = at("hash", "lib.nr", 1);
        let op = builder.named_frame("add", FrameKind::Op);
        let host = builder.named_frame("memcpy", FrameKind::Native);
        let stacks: [(&[FrameId], u64); 4] = [
            (&[main, call, call, leaf], 1),
            (&[main, call, hash, op], 20),
            (&[main, op], 300),
            (&[main, leaf, host], 4000),
        ];
        let samples =
            stacks.map(|(frames, weight)| Sample::new(builder.stack(frames.to_vec()), weight));
        run.profiles.push(profile("gates", ProfileKind::Exact, samples));
    })
}

fn lines(transforms: &[Transform]) -> Vec<(u32, u64, u64)> {
    let source = program().source("main.nr", 0, &all(), transforms).expect("it is embedded");
    source.lines.iter().map(|cost| (cost.line, cost.own, cost.total)).collect()
}

#[test]
fn a_line_counts_each_stack_once_and_owns_the_ops_that_it_runs() {
    assert_eq!(lines(&[]), [(1, 300, 4321), (2, 0, 21), (3, 1, 4001)]);
    assert_eq!(lines(&[Transform::Merge("f".into())]), [(1, 301, 4321)]);
}

#[test]
fn embedded_files_come_heaviest_first_with_their_text() {
    let session = program();
    let files = session.source_files(0, &all(), &[]);
    let files: Vec<_> =
        files.iter().map(|file| (file.path.as_str(), file.own, file.total)).collect();
    assert_eq!(files, [("main.nr", 301, 4321), ("lib.nr", 20, 20), ("unused.nr", 0, 0)]);
    assert_eq!(session.source("lib.nr", 0, &all(), &[]).unwrap().text, "one\n");
    assert_eq!(session.source("absent.nr", 0, &all(), &[]), None);
}
