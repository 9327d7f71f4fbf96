//! Aligned text for a terminal.

use std::fmt::{self, Display};

use unicode_width::UnicodeWidthStr;

use super::printable::printable;
use super::printout::Printout;

/// A name wider than this overflows its row, rather than widening every row.
const WIDEST_COLUMN: usize = 48;

impl Printout<'_, '_> {
    /// The header and rows in aligned columns, numbers to the right.
    pub fn terminal(&self) -> impl Display {
        fmt::from_fn(|out| {
            let mut widths = vec![0; self.columns.len()];
            for line in self.readable_lines() {
                for (width, cell) in widths.iter_mut().zip(line) {
                    *width = printable(&cell).width().min(WIDEST_COLUMN).max(*width);
                }
            }
            let are_text = self.are_text();
            for line in self.readable_lines() {
                let mut text = String::new();
                for ((cell, width), is_text) in line.iter().zip(&widths).zip(&are_text) {
                    let cell = printable(cell);
                    let padding = " ".repeat(width.saturating_sub(cell.width()));
                    text.extend(if *is_text {
                        ["  ", &cell, &padding]
                    } else {
                        ["  ", &padding, &cell]
                    });
                }
                writeln!(out, "{}", text.trim_end())?;
            }
            match self.omission() {
                Some(omission) => writeln!(out, "  {omission}"),
                None => Ok(()),
            }
        })
    }
}
