//! Telling a stack from other text that ends in a number, such as a line of a server's log.

use crate::decimal::Decimal;

/// What the text before a line's count looks like.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    /// Frames with a bare `;` between them, which little else has.
    Stack,
    /// What could be the name of one function or thread.
    Name,
    /// A sentence, a setting or a row of a table. Among stacks it is a name all the same.
    Other,
    /// A line of a log, with its time.
    Logged,
}

/// With more words than this, a name needs a mark of code. The names of passes have several.
const MAX_PLAIN_WORDS: usize = 6;

impl Likeness {
    pub(super) fn of(text: &str) -> Self {
        let outermost = text.split(';').next().unwrap_or(text);
        if is_logged(outermost) {
            Self::Logged
        } else if text.split(';').skip(1).any(|frame| !frame.starts_with(' ')) {
            Self::Stack
        } else if is_code(text) || is_plain_name(text) {
            Self::Name
        } else {
            Self::Other
        }
    }
}

/// Whether it has a date or a time of day among other words. A command line may have one too, but
/// in the quotes that follow a process's id.
fn is_logged(text: &str) -> bool {
    let text = text.split(":\"").next().unwrap_or(text);
    let digit_as_nine = |byte: u8| if byte.is_ascii_digit() { b'9' } else { byte };
    let shape: Vec<u8> = text.bytes().map(digit_as_nine).collect();
    let has = |time: &str| memchr::memmem::find(&shape, time.as_bytes()).is_some();
    text.contains(' ') && ["99:99:99", "9999-99-99", "9999/99/99"].into_iter().any(has)
}

/// Whether it has a scope, parameters or a module, as `void a::f<int>(int) const` has.
fn is_code(text: &str) -> bool {
    let follows_name = |(at, _): (usize, &str)| {
        text[..at].ends_with(|last: char| last.is_alphanumeric() || last == '_' || last == '>')
    };
    text.contains("::") || text.match_indices(['(', '<', '`']).any(follows_name)
}

/// Whether it is a few words besides what stands in brackets, as `run (app.py:3)` is.
fn is_plain_name(text: &str) -> bool {
    let (mut depth, mut outside) = (0usize, String::new());
    for character in text.chars() {
        match character {
            '(' | '[' | '<' | '{' => depth += 1,
            ')' | ']' | '>' | '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    let words: Vec<&str> = outside.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
    let is_value = |word: &&str| Decimal::is_number(word) || word.starts_with(['/', '"']);
    // A name may be a path, or end in a number as `worker 1` does.
    let has_values = words.len() > 2 && words.iter().any(is_value);
    let has_letter = text.contains(|character: char| character.is_alphabetic() || character == '?');
    has_letter
        && !has_values
        && words.len() <= MAX_PLAIN_WORDS
        && !words.iter().any(|word| word.ends_with([':', '=', ',']))
}
