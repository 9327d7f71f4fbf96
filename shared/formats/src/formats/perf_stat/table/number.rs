//! A count in any locale: `1,234.56`, `1.234,56`, `1 234,56`, `1'234.56` or `12,34,567`.
//!
//! perf prints no decimals, two or six, and no locale ends in a group of that length. So three
//! digits after a mark are always a group, and the locale need not be known.

use crate::formats::perf_stat::record::is_digits;

const MARKS: [char; 7] = [',', '.', '\'', '\u{2019}', '\u{202f}', '\u{2009}', ' '];

/// The count at the start of `text`, with no groups and a decimal point, and the text after it.
pub(super) fn split(text: &str) -> Option<(String, &str)> {
    if text.starts_with("<not ") {
        let (why, rest) = text.split_at(text.find('>')? + 1);
        return Some((why.to_owned(), rest));
    }
    let is_part = |character: char| character.is_ascii_digit() || MARKS.contains(&character);
    // A plain space parts groups only where three digits follow it, and no more of a name.
    let continues = |at: usize| {
        let word = text[at + 1..].split(' ').next().unwrap_or("");
        word.chars().all(is_part) && word.split(MARKS).next().is_some_and(|group| group.len() == 3)
    };
    let mut spaces = text.match_indices(' ').map(|(at, _)| at);
    let (number, rest) = text.split_at(spaces.find(|at| !continues(*at))?);
    Some((plain(number)?, rest))
}

fn plain(number: &str) -> Option<String> {
    let is_decimals = |whole: &str, last: &str| last.len() != 3 || whole == "0";
    let (whole, decimals) = match number.rsplit_once([',', '.']) {
        Some((whole, last)) if is_decimals(whole, last) => (whole, Some(last)),
        _ => (number, None),
    };
    let groups: Vec<&str> = whole.split(MARKS).collect();
    let is_sound = groups.iter().all(|group| is_digits(group))
        && (groups.len() == 1 || groups.last()?.len() == 3)
        && decimals.is_none_or(|decimals| is_digits(decimals) && decimals.len() != 4);
    let decimals = decimals.map(|decimals| format!(".{decimals}")).unwrap_or_default();
    is_sound.then(|| groups.concat() + &decimals)
}
