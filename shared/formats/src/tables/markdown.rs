//! Markdown tables, as GitHub draws them.

use super::{Table, printable};

impl Table {
    /// The header and rows as a Markdown table.
    pub fn markdown(&self) -> String {
        let rule =
            (0..self.columns.len()).map(|at| if self.is_text(at) { "---" } else { "---:" }.into());
        let mut out = line(self.columns.iter().map(|name| escape(name))) + &line(rule);
        for row in &self.rows {
            out += &line(row.iter().map(|cell| escape(&cell.readable())));
        }
        out + &self.omission().map(|omission| format!("\n{omission}\n")).unwrap_or_default()
    }
}

fn line(cells: impl Iterator<Item = String>) -> String {
    format!("| {} |\n", cells.collect::<Vec<_>>().join(" | "))
}

/// Text that Markdown shows as it is: no markup, HTML, link or end of a cell.
pub fn escape(text: &str) -> String {
    let text = printable(text);
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let inside_word = || {
            text[..at].ends_with(char::is_alphanumeric)
                && text[at + 1..].starts_with(char::is_alphanumeric)
        };
        match c {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '_' if inside_word() => out.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '@' => {
                out.extend(['\\', c])
            }
            ':' if text[at..].starts_with("://") => out += "\\:",
            _ => out.push(c),
        }
    }
    out
}
