//! The section `DEFS`. Its fixture is frozen: when a test fails, the code is wrong.

use perfolio_bundle::*;

use crate::craft;

const FILE: &[u8] = include_bytes!("../fixtures/definitions.perfolio");

fn expected() -> Bundle {
    let mut builder = Builder::new();
    let name = builder.string("work");
    for (line, path) in (1..).zip([Some("a.c"), None, Some("b.c"), Some("a.c")]) {
        let defined_in = path.map(|path| builder.string(path));
        builder.frame(Frame {
            defined_in,
            line: Some(line),
            ..Frame::new(name, FrameKind::Native)
        });
    }
    builder.finish(vec![Run::default()]).expect("the bundle is valid")
}

#[test]
fn the_fixture_opens_whole_and_is_still_written_byte_for_byte() {
    assert_eq!(Bundle::from_bytes(FILE).unwrap(), expected());
    let sections = craft::split(&expected().to_bytes(Effort::Quick).unwrap());
    assert_eq!(sections, craft::split(FILE));
    assert!(sections.contains(&(*b"DEFS", vec![3, 0, 1, 2, 2, 1, 1])));
}

#[test]
fn wrong_entries_are_refused() {
    let cases: [(&[u8], &str); 3] =
        [(&[1, 4, 1], "does not have"), (&[2, 1, 1, 0, 2], "twice"), (&[1, 0, 9], "frames")];
    for (content, cause) in cases {
        let mut sections = craft::split(FILE);
        sections.retain(|(tag, _)| tag != b"DEFS");
        sections.push((*b"DEFS", content.into()));
        let refusal = craft::refusal(&craft::join(&sections)).to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
