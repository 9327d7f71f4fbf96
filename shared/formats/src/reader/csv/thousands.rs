//! The thousands separators that a spreadsheet may put into a number.

/// Whether `mark` parts the digits as it would thousands.
pub(crate) fn is_grouped(cell: &str, mark: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    cell.split_once(mark).is_some_and(|(first, rest)| {
        (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && is_digits(first)
            && rest.split(mark).all(|group| group.len() == 3 && is_digits(group))
    })
}

/// The cell without its thousands separators, where they can be nothing else.
pub(crate) fn ungrouped(cell: &str) -> String {
    let is_separator = |mark: &char| {
        is_grouped(cell, *mark) && (!matches!(mark, ',' | '.') || cell.matches(*mark).count() > 1)
    };
    match [',', '.', ' ', '\u{a0}', '\u{202f}', '\''].into_iter().find(is_separator) {
        Some(mark) => cell.replace(mark, ""),
        None => cell.to_owned(),
    }
}
