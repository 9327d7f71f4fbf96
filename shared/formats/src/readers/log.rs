//! What the formats that are printed amid other text have in common.

use std::borrow::Cow;

use super::{READERS, Reader};
use crate::decimal::Decimal;
use crate::error::Result;
use crate::import::{Head, Target};
use crate::input::{Input, Line};

/// No line that tells a format is longer, whereas stacks often are.
const LONGEST_MARK: usize = 1000;

/// Hands `visit` each line that is not blank, without its colours. `visit` says whether the line
/// was its own; if another reader would have claimed one of the rest, the run gets a warning.
pub(super) fn each_line(
    input: &mut Input<'_>,
    target: &mut Target<'_>,
    visit: &mut dyn FnMut(Line<'_>, &mut Target<'_>) -> Result<bool>,
) -> Result<()> {
    let is_other =
        |reader: &&dyn Reader| reader.is_found_in_logs() && reader.name() != target.run.info.origin;
    let mut others: Vec<_> = READERS.iter().copied().filter(is_other).collect();
    input.each_line(&mut |line| {
        let text = plain(line.text);
        if text.trim().is_empty() || visit(Line { text: text.trim_end(), ..line }, target)? {
            return Ok(());
        }
        let head = Head::of_text(text.as_bytes());
        for other in others.extract_if(.., |other| other.recognises(&head)) {
            target.run.warn(format!(
                "Skipped the {} from line {} on: a file is read as one format, so save that part \
                 on its own.",
                other.name(),
                line.number
            ));
        }
        Ok(())
    })
}

/// Whether any line, without its colours, passes the test.
pub(super) fn any_line(head: &Head<'_>, test: fn(&str) -> bool) -> bool {
    head.lines().any(|line| line.len() <= LONGEST_MARK && test(plain(line).trim_end()))
}

/// Without colours, and without the no-break spaces of a table that was copied from a web page.
pub(super) fn plain(text: &str) -> Cow<'_, str> {
    let text = uncoloured(text);
    if text.is_ascii() { text } else { text.replace('\u{a0}', " ").into() }
}

fn uncoloured(text: &str) -> Cow<'_, str> {
    let Some((plain, coloured)) = text.split_once('\x1b') else { return text.into() };
    let after_code = |part| {
        str::split_once(part, |c: char| c.is_ascii_alphabetic()).map_or("", |(_, rest)| rest)
    };
    [plain].into_iter().chain(coloured.split('\x1b').map(after_code)).collect()
}

/// A count of seconds as nanoseconds.
pub(super) fn seconds(text: &str) -> Option<u64> {
    Decimal::parse(text)?.scaled(9)
}

/// The first word and all that follows it.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

/// What a logger put before a table's header, and so before its rows, give or take some digits.
#[derive(Default)]
pub(super) struct Prefix(Vec<String>);

impl Prefix {
    pub(super) fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(shape).collect())
    }

    pub(super) fn strip<'a>(&self, line: &'a str) -> &'a str {
        self.strip_keeping_blanks(line).trim_start()
    }

    pub(super) fn strip_keeping_blanks<'a>(&self, line: &'a str) -> &'a str {
        let mut rest = line;
        for expected in &self.0 {
            match first_word(rest) {
                (word, after) if shape(word) == *expected => rest = after,
                _ => break,
            }
        }
        rest
    }
}

fn shape(word: &str) -> String {
    word.replace(|character: char| character.is_ascii_digit(), "")
}
