//! What the formats that are printed amid other text have in common.

use std::borrow::Cow;

use super::head::Head;
use super::output::ReaderOutput;
use crate::decimal::Decimal;
use crate::error::Result;
use crate::input::{Input, Line};

/// No line that tells a format is longer than this. The limit saves searching long stacks.
const MAX_TELLING_LINE_BYTES: usize = 1000;

/// Calls `visit` with each line that is not blank, without its colours. `visit` returns whether the
/// line was in its format. The other lines are reported, in case they are in another format.
pub(crate) fn each_line(
    input: &mut Input<'_>,
    output: &mut ReaderOutput<'_>,
    visit: &mut dyn FnMut(Line<'_>, &mut ReaderOutput<'_>) -> Result<bool>,
) -> Result<()> {
    input.each_line(&mut |line| {
        let text = plain(line.text);
        if text.trim().is_empty() {
            return Ok(());
        }
        let was_used = visit(Line { text: text.trim_end(), ..line }, output)?;
        if !was_used {
            output.report_unused_line(Line { text: &text, ..line });
        }
        Ok(())
    })
}

/// Whether any line, without its colours, passes the test.
pub(crate) fn any_line(head: &Head<'_>, test: fn(&str) -> bool) -> bool {
    head.lines().any(|line| line.len() <= MAX_TELLING_LINE_BYTES && test(plain(line).trim_end()))
}

/// Without colours, and without the no-break spaces of a table that was copied from a web page.
pub(crate) fn plain(text: &str) -> Cow<'_, str> {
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
pub(crate) fn seconds(text: &str) -> Option<u64> {
    Decimal::parse(text)?.scaled(9)
}

/// The first word and all that follows it.
pub(crate) fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()))
}

/// The words that a logger puts before each line, such as `12:00:01 INFO`. They are learnt from a
/// table's header and taken off its rows. Digits are ignored, since times differ from line to line.
#[derive(Default)]
pub(crate) struct Prefix(Vec<String>);

impl Prefix {
    pub(crate) fn new(text: &str) -> Self {
        Self(text.split_whitespace().map(without_digits).collect())
    }

    pub(crate) fn strip<'a>(&self, line: &'a str) -> &'a str {
        self.strip_keeping_blanks(line).trim_start()
    }

    pub(crate) fn strip_keeping_blanks<'a>(&self, line: &'a str) -> &'a str {
        let mut rest = line;
        for expected in &self.0 {
            match first_word(rest) {
                (word, after) if without_digits(word) == *expected => rest = after,
                _ => break,
            }
        }
        rest
    }
}

fn without_digits(word: &str) -> String {
    word.replace(|character: char| character.is_ascii_digit(), "")
}
