//! The sections `LABL` and `PAIR`. Their fixture is frozen: when a test fails, the code is wrong.

use perfolio_bundle::*;

use crate::craft;

const FILE: &[u8] = include_bytes!("../fixtures/labels.perfolio");

fn expected() -> Bundle {
    let mut runs = vec![Run::default(); 3];
    for (key, value) in [("b", "old"), ("a", ""), ("b", "2")] {
        runs[0].info.set_label(Label { key: key.into(), value: value.into() });
    }
    let pairing =
        Pairing { comparison: 300, is_after: false, ran_together: true, stopped_early: false };
    runs[0].info.pairing = Some(pairing);
    runs[1].info.pairing =
        Some(Pairing { is_after: true, ran_together: false, stopped_early: true, ..pairing });
    Builder::new().finish(runs).expect("the bundle is valid")
}

#[test]
fn the_fixture_opens_whole_and_is_still_written_byte_for_byte() {
    assert_eq!(Bundle::from_bytes(FILE).unwrap(), expected());
    let sections = craft::split(&expected().to_bytes(Effort::Quick).unwrap());
    assert_eq!(sections, craft::split(FILE));
    assert!(sections.contains(&(*b"LABL", vec![3, 2, 1, b'a', 0, 1, b'b', 1, b'2', 0, 0])));
    assert!(sections.contains(&(*b"PAIR", vec![3, 1, 0xac, 2, 0, 1, 0, 1, 0xac, 2, 1, 0, 1, 0])));
}

#[test]
fn a_key_that_comes_twice_is_refused() {
    let mut sections = craft::split(FILE);
    sections.retain(|(tag, _)| tag != b"LABL");
    sections.push((*b"LABL", vec![3, 2, 1, b'a', 0, 1, b'a', 0, 0, 0]));
    let refusal = craft::refusal(&craft::join(&sections)).to_string();
    assert!(refusal.contains("LABL") && refusal.contains("do not ascend"), "{refusal}");
}

#[test]
fn only_a_bundle_of_nothing_but_pairs_has_two_sides() {
    assert_eq!(expected().compared_sides(), None);
    let [before, after] = expected().with_runs(&|run| run < 2).compared_sides().unwrap();
    assert_eq!([before.runs(), after.runs()].concat(), expected().runs()[..2]);
}
