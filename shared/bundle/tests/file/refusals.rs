//! A cut, damaged, newer or foreign file is told as just that, quickly and without a panic.

use fastrand::Rng;
use perfolio_bundle::{Bundle, Effort, Error, FORMAT_VERSION};

use crate::allocation::within_mib;
use crate::craft::{self, refusal};
use crate::format_1::{self, FILE};

#[test]
fn a_file_cut_at_any_length_is_told_as_cut() {
    for length in 1..FILE.len() {
        let error = within_mib(1, || refusal(&FILE[..length]));
        assert!(matches!(error, Error::Cut { length: told, .. } if told == length), "{error}");
    }
    assert_eq!(
        refusal(&FILE[..30]).to_string(),
        "the bundle is cut short: it ends at byte 30, inside section STRS"
    );
}

#[test]
fn any_flipped_bit_is_told_by_its_place() {
    for (at, bit) in (0..FILE.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut file = FILE.to_vec();
        file[at] ^= 1 << bit;
        let error = within_mib(1, || refusal(&file));
        let is_right = match (at, bit) {
            (..8, _) => matches!(error, Error::Foreign),
            (8, 0) => matches!(error, Error::Damaged { offset: 8, .. }),
            (8..12, _) => matches!(error, Error::Newer(_)),
            _ => matches!(error, Error::Damaged { offset, .. } if offset <= at),
        };
        assert!(is_right, "byte {at}, bit {bit}: {error}");
    }
}

#[test]
fn damage_names_the_section_and_the_cause() {
    let mut file = FILE.to_vec();
    file[30] ^= 0xff;
    assert_eq!(
        refusal(&file).to_string(),
        "the bundle is damaged at byte 12, in section STRS: its checksum does not match"
    );
    file[12..16].copy_from_slice(b"\x1b[2J");
    assert!(refusal(&file).to_string().contains(r"in section \x1b[2J:"));
}

#[test]
fn a_newer_format_asks_for_a_newer_perfolio_whatever_follows() {
    let newer = FORMAT_VERSION + 1;
    let error = refusal(&[&FILE[..8], &newer.to_le_bytes(), b"anything"].concat());
    assert!(matches!(error, Error::Newer(told) if told == newer));
    assert!(error.to_string().contains("needs a newer Perfolio"));
}

#[test]
fn other_files_are_foreign() {
    let as_text = String::from_utf8_lossy(FILE).into_owned().into_bytes();
    let with_crlf = [&FILE[..7], b"\r", &FILE[7..]].concat();
    let files: [&[u8]; 6] =
        [b"", b"main;parse 12\n", b"\x89PNG\r\n\x1a\n", b"PERFILE2", &as_text, &with_crlf];
    for file in files {
        assert!(matches!(refusal(file), Error::Foreign), "{}", file.escape_ascii());
    }
}

fn assert_damaged(file: &[u8], section: &str, words: &str) {
    match within_mib(4, || refusal(file)) {
        Error::Damaged { tag, cause, .. } if tag == section && cause.contains(words) => {}
        other => panic!("expected damage in {section} with `{words}`, not: {other}"),
    }
}

#[test]
fn bytes_after_the_end_are_damage() {
    assert_damaged(&[FILE, b"\n"].concat(), "END", "1 bytes follow");
    assert_damaged(&FILE.repeat(2), "END", "follow the bundle's end");
}

#[test]
fn every_section_must_be_exactly_its_content_and_come_once() {
    let sections = craft::split(FILE);
    for (at, (tag, content)) in sections.iter().enumerate() {
        let tag = str::from_utf8(tag).unwrap();
        let with = |content: &[u8]| {
            let mut sections = sections.clone();
            sections[at].1 = content.to_vec();
            craft::join(&sections)
        };
        assert_damaged(&with(&content[..content.len() - 1]), tag, "");
        assert_damaged(&with(&[content, &[0][..]].concat()), tag, "left over");
        assert_damaged(&with(&craft::varint(u64::MAX >> 1)), tag, "");
        let twice = [&sections[..], &sections[at..=at]].concat();
        assert_damaged(&craft::join(&twice), tag, "two sections");
    }
}

#[test]
fn a_section_must_decompress_to_its_stated_length() {
    let stating =
        |length, stored: &[u8]| craft::file_of(&[craft::framed(*b"STRS", stored, length)]);
    assert_damaged(&stating(1 << 30, &craft::deflate(&[0])), "STRS", "stated length");
    assert_damaged(&stating(1, &craft::deflate(&vec![0; 32 << 20])), "STRS", "stated length");
    assert_damaged(&stating(1, b"\xff\xff"), "STRS", "");
}

#[test]
fn the_parts_of_a_section_must_agree_in_length() {
    assert_damaged(&craft::join(&[(*b"NOTE", vec![1, 0])]), "NOTE", "1 runs of 0");
    assert_damaged(&craft::join(&[(*b"STKS", vec![1, 1, 0])]), "STKS", "differ in length");
}

/// Checksums stop accidents; this is what gets past them.
#[test]
fn changed_content_under_a_true_checksum_is_refused_or_is_a_sound_bundle() {
    let sections = craft::split(FILE);
    let mut rng = Rng::with_seed(1);
    let (mut refused, mut opened) = (0, 0);
    let framed = |(tag, content): &craft::Section| {
        craft::framed(*tag, &craft::deflate(content), content.len() as u32)
    };
    let whole: Vec<Vec<u8>> = sections.iter().map(framed).collect();
    for (at, section) in sections.iter().enumerate() {
        for (byte, value) in
            (0..section.1.len()).flat_map(|byte| [(byte, 0xff), (byte, rng.u8(..9))])
        {
            let (mut changed, mut parts) = (section.clone(), whole.clone());
            changed.1[byte] = value;
            parts[at] = framed(&changed);
            let file = craft::file_of(&parts);
            match within_mib(4, || Bundle::from_bytes(&file)) {
                Err(Error::Damaged { .. } | Error::Invalid(_)) => refused += 1,
                Err(other) => panic!("byte {byte} of section {at}: {other}"),
                Ok(bundle) => {
                    // Absorbing looks up every id that the runs hold.
                    assert_eq!(perfolio_bundle::Builder::new().absorb(&bundle).len(), 3);
                    opened += 1;
                }
            }
        }
    }
    assert!(refused > 100 && opened > 100, "{refused} refused, {opened} opened");
}

#[test]
fn a_failed_write_is_reported() {
    let error = format_1::expected().write(&mut [0; 100][..], Effort::Quick).unwrap_err();
    assert!(matches!(error, Error::Io(_)), "{error}");
}
