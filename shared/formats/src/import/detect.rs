//! Telling a file's format from its content. No reader runs until one has been chosen.

use perfolio_bundle::MAGIC;

use super::Head;
use crate::error::{Cause, Fault, Result, quote};
use crate::input::{Input, MAX_LINE_BYTES};
use crate::readers::{READERS, Reader};

const WINDOW: usize = 64 << 10;

/// Files that people will try, with what to do instead.
const ADVICE: [(&[u8], &str); 9] = [
    (b"PK\x03\x04", "it is a zip archive or a workbook; unpack it, or save it as CSV"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; decompress it first"),
    (b"\xfd7zXZ\0", "it is compressed with xz; decompress it first"),
    (b"BZh9", "it is compressed with bzip2; decompress it first"),
    (b"\x1f\x8b\x08", "it is gzipped more than twice; decompress it first"),
    (b"\x7fELF", "it is a program; profile it with `perfolio record`"),
    (b"<?xml", "it is XML or SVG; open the profile that it was drawn from"),
    (b"<!doctype html", "it is a web page; if Perfolio made it, open it and export the bundle"),
    (b"\xff\xfe\0\0", "it is UTF-32; save it as UTF-8"),
];

pub(super) enum Content {
    Bundle,
    Foreign(&'static dyn Reader),
}

pub(super) fn content(input: &mut Input<'_>) -> Result<Content> {
    let start = input.peek(WINDOW)?;
    // A bundle that is cut short, or whose magic a text transfer changed, gets the bundle's errors.
    if start.starts_with(&MAGIC[..start.len().clamp(1, 5)]) {
        return Ok(Content::Bundle);
    }
    if [b"PERFILE2", b"2ELIFREP", b"PERFFILE"].iter().any(|magic| start.starts_with(*magic)) {
        return Err(Cause::PerfData.into());
    }
    if let Some((_, advice)) = ADVICE.iter().find(|(magic, _)| start.starts_with(magic)) {
        return Err(unrecognised(advice));
    }
    let reader = if let Some(reader) = claimant(&Head::of_binary(start)) {
        reader
    } else if is_binary(start) {
        return Err(unrecognised(
            "it is binary, but neither a Perfolio bundle nor a pprof profile",
        ));
    } else if is_json(start) {
        json(input)?
    } else {
        text(input)?
    };
    Ok(Content::Foreign(reader))
}

fn claimant(head: &Head<'_>) -> Option<&'static dyn Reader> {
    READERS.iter().copied().find(|reader| reader.recognises(head))
}

fn unrecognised(why: &str) -> Fault {
    Cause::Unrecognised(why.to_owned()).into()
}

/// A name may hold a stray control character, but text does not teem with them.
fn is_binary(start: &[u8]) -> bool {
    let odd = start.iter().filter(|byte| matches!(byte, 0..=6 | 14..=25 | 28..=31)).count();
    odd > 4 && odd > start.len() / 16
}

fn is_json(start: &[u8]) -> bool {
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next(), marks.next()),
        (Some(b'{'), Some(b'"'), _)
            | (Some(b'['), Some(b'{'), Some(b'"' | b'}'))
            | (Some(b'{' | b'['), Some(b'}' | b']') | None, None)
    )
}

/// Looks further and further, since the telling key may follow a large value.
fn json(input: &mut Input<'_>) -> Result<&'static dyn Reader> {
    for length in [WINDOW, 16 * WINDOW, MAX_LINE_BYTES] {
        if let Some(reader) = claimant(&Head::of_json(input.peek(length)?)) {
            return Ok(reader);
        }
    }
    let start = input.peek(WINDOW)?;
    Err(if start.contains(&b'"') {
        unrecognised(&format!(
            "it is JSON, but no Chrome trace, speedscope file, V8 profile, Noir artifact, gates \
             report, perf stat or joule-profiler output; it starts {}",
            quote(&String::from_utf8_lossy(start))
        ))
    } else {
        Fault::no_data("its JSON is empty")
    })
}

/// Slides along the file, since a table may stand anywhere in a long log.
fn text(input: &mut Input<'_>) -> Result<&'static dyn Reader> {
    let mut first_line = None;
    loop {
        let bytes = input.peek_lines(WINDOW)?;
        let (head, is_last) = (Head::of_text(bytes), bytes.len() < WINDOW);
        if first_line.is_none()
            && let Some((offset, reader)) = json_after_text(bytes)
        {
            input.skip_lines(offset)?;
            return Ok(reader);
        }
        // Nothing but tables is looked for past other text, which would go unread and unreported.
        let eligible = |reader: &&dyn Reader| first_line.is_none() || reader.is_found_in_logs();
        if let Some(reader) =
            READERS.iter().copied().filter(eligible).find(|reader| reader.recognises(&head))
        {
            return Ok(reader);
        }
        first_line =
            first_line.or_else(|| head.lines().find(|line| !line.starts_with('#')).map(quote));
        if is_last {
            break;
        }
        input.skip_lines(WINDOW / 2)?;
    }
    Err(match first_line {
        Some(line) => unrecognised(&format!(
            "it holds no folded stacks (`main;parse 12`), perf output, timing table or other \
             profile that Perfolio reads; its first line is {line}"
        )),
        None => Fault::no_data("it is empty, or all comments"),
    })
}

/// A document saved from a terminal, below a prompt or the program's own output.
fn json_after_text(bytes: &[u8]) -> Option<(usize, &'static dyn Reader)> {
    let mut starts = memchr::memchr_iter(b'\n', bytes).map(|newline| newline + 1);
    let offset = starts.find(|start| {
        matches!(bytes.get(*start), Some(b'{' | b'[')) && is_json(&bytes[*start..])
    })?;
    Some((offset, claimant(&Head::of_json(&bytes[offset..]))?))
}
