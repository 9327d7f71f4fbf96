//! Sections from a newer Perfolio are dropped, and every copy says which.

use perfolio_bundle::{Builder, Bundle, Effort};

use crate::{craft, format_1};

fn warning(sections: &str) -> String {
    format!(
        "A newer Perfolio stored more in the original file than version {} can read. Dropped \
         here, and from every copy saved or shared from here: {sections}.",
        env!("CARGO_PKG_VERSION")
    )
}

fn fixture_with(tags: impl IntoIterator<Item = [u8; 4]>) -> Bundle {
    let mut sections = craft::split(format_1::FILE);
    sections.extend(tags.into_iter().map(|tag| (tag, vec![0xff])));
    Bundle::from_bytes(&craft::join(&sections)).expect("unknown sections are no fault")
}

#[test]
fn they_are_skipped_with_a_warning_wherever_they_are() {
    let (tables, mut runs, sources) = format_1::expected().into_parts();
    for run in &mut runs {
        run.warn(warning("section NEW1"));
    }
    let warned = Bundle::new(tables, runs, sources).unwrap();
    let sections = craft::split(format_1::FILE);
    for at in 0..=sections.len() {
        let mut grown = sections.clone();
        grown.insert(at, (*b"NEW1", b"\xff not postcard".to_vec()));
        assert_eq!(Bundle::from_bytes(&craft::join(&grown)).unwrap(), warned);
    }
    let undecodable = craft::framed(*b"NEW1", b"\xff not DEFLATE", 99);
    assert_eq!(Bundle::from_bytes(&craft::file_of(&[undecodable])).unwrap(), Bundle::default());
}

#[test]
fn a_merged_copy_lacks_them_and_names_them() {
    let mut builder = Builder::new();
    let parts =
        [fixture_with([*b"NEW1", *b"NEW2"]), format_1::expected(), fixture_with([*b"NEW3"])];
    // The fixture's first run holds the greatest weight, which cannot be added to itself.
    let runs = parts.iter().map(|part| builder.absorb(part).remove(1)).collect();
    let copy = builder.finish(runs).unwrap().to_bytes(Effort::Quick).unwrap();
    assert!(craft::split(&copy).iter().all(|(tag, _)| !tag.starts_with(b"NEW")));
    assert_eq!(
        Vec::from_iter(Bundle::from_bytes(&copy).unwrap().dropped_section_warnings()),
        [warning("section NEW3"), warning("sections NEW1, NEW2")]
    );
    assert!(format_1::expected().dropped_section_warnings().is_empty());
}

#[test]
fn the_warning_stays_short_and_printable() {
    let bundle = fixture_with((0..100).map(|n| [b'N', b'E', b'W', 0x80 + n]));
    let named = r"NEW\x80, NEW\x81, NEW\x82, NEW\x83, NEW\x84, NEW\x85, NEW\x86, NEW\x87";
    assert_eq!(
        Vec::from_iter(bundle.dropped_section_warnings()),
        [warning(&format!("sections {named} and 92 more"))]
    );
}
