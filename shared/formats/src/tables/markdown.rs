//! Markdown tables, as GitHub draws them.

use std::fmt::{self, Display};

use super::printable::printable;
use super::printout::Printout;

impl Printout<'_, '_> {
    /// The header and rows as a Markdown table.
    pub fn markdown(&self) -> impl Display {
        fmt::from_fn(|out| {
            for (at, line) in self.readable_lines().enumerate() {
                let cells: Vec<String> = line.iter().map(|cell| escape(cell)).collect();
                writeln!(out, "| {} |", cells.join(" | "))?;
                if at == 0 {
                    let rule = |is_text| if is_text { "---" } else { "---:" };
                    let rules: Vec<&str> = self.are_text().into_iter().map(rule).collect();
                    writeln!(out, "| {} |", rules.join(" | "))?;
                }
            }
            match self.omission() {
                Some(omission) => writeln!(out, "\n{omission}"),
                None => Ok(()),
            }
        })
    }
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
