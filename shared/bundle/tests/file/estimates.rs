//! The section `ESTM`. Its fixture is frozen: when a test fails, the code is wrong.

use perfolio_bundle::*;

use crate::craft;

const FILE: &[u8] = include_bytes!("../fixtures/estimates.perfolio");

fn expected() -> Bundle {
    let profile = |name, has_estimated_stacks| Profile {
        quality: Quality { has_estimated_stacks, ..Quality::default() },
        ..Profile::new(name, Unit::count(), ProfileKind::Exact)
    };
    let run = Run { profiles: vec![profile("a", false), profile("b", true)], ..Run::default() };
    Builder::new().finish(vec![Run::default(), run]).expect("the bundle is valid")
}

#[test]
fn the_fixture_opens_whole_and_is_still_written_byte_for_byte() {
    assert_eq!(Bundle::from_bytes(FILE).unwrap(), expected());
    let sections = craft::split(&expected().to_bytes(Effort::Quick).unwrap());
    assert_eq!(sections, craft::split(FILE));
    assert!(sections.contains(&(*b"ESTM", vec![2, 0, 2, 0, 1])));
}

#[test]
fn entries_that_do_not_line_up_with_the_profiles_are_refused() {
    for content in [&[1, 0][..], &[2, 0, 1, 1], &[2, 1, 1, 1, 1]] {
        let mut sections = craft::split(FILE);
        sections.retain(|(tag, _)| tag != b"ESTM");
        sections.push((*b"ESTM", content.into()));
        let refusal = craft::refusal(&craft::join(&sections)).to_string();
        assert!(refusal.contains("each profile"), "{refusal}");
    }
}
