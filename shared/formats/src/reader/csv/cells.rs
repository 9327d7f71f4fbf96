//! One record's cells.
//!
//! The `csv` crate cannot tell a quote that is never closed, and splits the commands that old
//! joule-profilers quote without escaping.

/// The trimmed cells of a record; `None` while a quote is open.
pub(crate) fn cells(record: &str, delimiter: char) -> Option<Vec<String>> {
    let (mut cells, mut cell, mut quoted, mut was_quoted) =
        (Vec::new(), String::new(), false, false);
    let mut characters = record.chars().chain([delimiter]).peekable();
    while let Some(character) = characters.next() {
        match character {
            '"' if quoted && characters.next_if_eq(&'"').is_some() => cell.push('"'),
            // Writers that quote without escaping leave lone quotes inside a cell.
            '"' if quoted
                && characters.peek().is_some_and(|next| *next != delimiter && *next != ' ') =>
            {
                cell.push('"')
            }
            '"' if quoted => quoted = false,
            '"' if !was_quoted && cell.trim().is_empty() => (quoted, was_quoted) = (true, true),
            _ if character == delimiter && !quoted => {
                cells.push(cell.trim().to_owned());
                cell.clear();
                was_quoted = false;
            }
            _ => cell.push(character),
        }
    }
    (!quoted).then_some(cells)
}
