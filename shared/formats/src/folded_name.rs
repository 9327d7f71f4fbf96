//! Folded stacks have no escapes, so a name gets look-alikes for what would be read as syntax.

use crate::decimal::Decimal;

/// The Greek question mark, which other writers use too.
const SEMICOLON: &str = "\u{37e}";
const NO_BREAK_SPACE: char = '\u{a0}';

/// A name that stays one frame on one line, and is valid in XML.
pub(crate) fn guard(name: &str) -> String {
    let is_unsafe =
        |character: char| character.is_control() || matches!(character, '\u{fffe}' | '\u{ffff}');
    match name.replace(';', SEMICOLON).replace(is_unsafe, " ").trim() {
        "" => "[unknown]".into(),
        // A line that starts with `#` is a comment.
        name => {
            name.strip_prefix('#').map_or_else(|| name.to_owned(), |rest| format!("\u{ff03}{rest}"))
        }
    }
}

/// Keeps a number that ends a name from being read as a count.
pub(crate) fn guard_number(name: &str) -> String {
    swap_before_number(name, ' ', NO_BREAK_SPACE)
}

/// Undoes [`guard`] and [`guard_number`], as far as they can be.
pub(crate) fn restore(name: &str) -> String {
    let name = swap_before_number(name, NO_BREAK_SPACE, ' ').replace(SEMICOLON, ";");
    name.strip_prefix('\u{ff03}').map(|rest| format!("#{rest}")).unwrap_or(name)
}

fn swap_before_number(name: &str, from: char, to: char) -> String {
    match name.rsplit_once(from) {
        Some((words, number)) if Decimal::is_number(number) => format!("{words}{to}{number}"),
        _ => name.to_owned(),
    }
}
