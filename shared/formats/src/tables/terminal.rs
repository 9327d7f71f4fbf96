//! Aligned text for a terminal.

use std::borrow::Cow;

use unicode_width::UnicodeWidthStr;

use super::Table;

/// A name wider than this overflows its row, rather than widening every row.
const WIDEST_COLUMN: usize = 48;

impl Table {
    /// The header and rows in aligned columns, numbers to the right.
    pub fn terminal(&self) -> String {
        let header = self.columns.iter().map(|name| printable(name).into_owned()).collect();
        let rows = self
            .rows
            .iter()
            .map(|row| row.iter().map(|cell| printable(&cell.readable()).into_owned()).collect());
        let lines: Vec<Vec<String>> = std::iter::once(header).chain(rows).collect();
        let width = |at: usize| {
            lines.iter().filter_map(|line| line.get(at)).map(|cell| cell.width()).max().unwrap_or(0)
        };
        let layout: Vec<(usize, bool)> = (0..self.columns.len())
            .map(|at| (width(at).min(WIDEST_COLUMN), self.is_text(at)))
            .collect();
        let mut out = String::new();
        for line in &lines {
            let padded = line.iter().zip(&layout).map(|(cell, &(width, is_text))| {
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                if is_text { format!("  {cell}{padding}") } else { format!("  {padding}{cell}") }
            });
            out += padded.collect::<String>().trim_end();
            out.push('\n');
        }
        out + &self.omission().map(|omission| format!("  {omission}\n")).unwrap_or_default()
    }
}

/// Text with the characters that steer a terminal or reorder a line written as escapes.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(steers) {
        return text.into();
    }
    let mut out = String::new();
    text.chars().for_each(|c| if steers(c) { out.extend(c.escape_default()) } else { out.push(c) });
    out.into()
}
