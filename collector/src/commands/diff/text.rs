//! A comparison for people: in a terminal, or as a pull-request comment.

use std::io::{self, Write};
use std::path::Path;

use perfolio_analysis::diff::{Diff, DiffRow, DiffTable, Topic, Verdict};
use perfolio_analysis::tables::changes_table;
use perfolio_analysis::units;
use perfolio_formats::tables::Printout;

use crate::document::{Document, Style};

/// GitHub refuses a comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
const LONGEST_NAME_IN_COMMENT: usize = 160;

/// A comparison, with what the command line says about showing it.
pub(super) struct DiffText<'a> {
    pub(super) diff: &'a Diff,
    /// The rows that fail the gate, each with its table.
    pub(super) regressions: &'a [(&'a DiffTable, &'a DiffRow)],
    /// The files before and after.
    pub(super) files: [&'a Path; 2],
    pub(super) fail_above: Option<f64>,
    pub(super) normalise: bool,
}

impl DiffText<'_> {
    pub(super) fn verdict(&self) -> String {
        let rows = || self.diff.tables.iter().flat_map(|table| &table.rows);
        let count = |verdict| rows().filter(|row| row.verdict == Some(verdict)).count() as u64;
        match (
            self.fail_above,
            self.regressions.len() as u64,
            count(Verdict::Slower),
            count(Verdict::Faster),
        ) {
            (Some(limit), failed @ 1.., ..) => {
                format!("{} of more than {limit}%", units::counted(failed, "regression"))
            }
            _ if rows().all(|row| row.verdict.is_none()) => "No verdict".into(),
            (Some(limit), ..) => format!("No regression of more than {limit}%"),
            (None, _, 0, 0) => "No evidence of a change".into(),
            (None, _, slower, faster) => {
                format!("{} slower, {faster} faster", units::counted(slower, "row"))
            }
        }
    }

    /// Markdown with at most `top` rows per table, and as many as fit a pull-request comment.
    pub(super) fn write_comment(&self, out: &mut dyn Write, top: usize) -> io::Result<()> {
        let all_rows = self.diff.tables.iter().map(|table| table.rows.len()).sum();
        let mut rows = if top == 0 { all_rows } else { top };
        loop {
            let mut text = Vec::new();
            self.write(&mut text, Style::Markdown, rows)?;
            if text.len() <= COMMENT_BYTES || rows <= 1 {
                return out.write_all(&text);
            }
            rows /= 2;
        }
    }

    /// Writes at most `top` rows per table, or all for 0.
    pub(super) fn write(&self, out: &mut dyn Write, style: Style, top: usize) -> io::Result<()> {
        let (diff, mut document) = (self.diff, Document::new(style, out));
        document.heading(&self.verdict())?;
        let [before, after] = diff.repeats.map(|count| units::counted(count as u64, "run"));
        let [before_file, after_file] = self.files.map(Path::display);
        document.paragraph(&format!("{before_file} ({before}) against {after_file} ({after})"))?;
        let placed = |(table, row): &(&DiffTable, &DiffRow)| DiffRow {
            name: format!("{} ({})", row.name, table.title),
            ..(*row).clone()
        };
        let failed: Vec<DiffRow> = self.regressions.iter().map(placed).collect();
        let distinct = diff.tables.iter().filter(|table| !repeats_self_weights(diff, table));
        let sections = distinct.map(|table| (table.title.as_str(), worth_showing(table)));
        for (title, mut rows) in [("Regressions", failed)].into_iter().chain(sections) {
            if rows.is_empty() {
                continue;
            }
            if style == Style::Markdown {
                rows.iter_mut().for_each(shorten_name);
            }
            let table = changes_table(title, rows, self.normalise);
            document.table(Printout::for_report(&table).truncated(if top == 0 {
                usize::MAX
            } else {
                top
            }))?;
        }
        document.list("Warnings", &diff.warnings)?;
        document.list("Notes", diff.advice.as_slice())
    }
}

fn shorten_name(row: &mut DiffRow) {
    if let Some((end, _)) = row.name.char_indices().nth(LONGEST_NAME_IN_COMMENT) {
        row.name.replace_range(end.., "…");
    }
}

fn worth_showing(table: &DiffTable) -> Vec<DiffRow> {
    let is_shown = |row: &&DiffRow| table.topic == Topic::Totals || row.change != Some(0.0);
    table.rows.iter().filter(is_shown).cloned().collect()
}

/// In a profile without callers, such as that of waits, total weights are the self weights again.
fn repeats_self_weights(diff: &Diff, totals: &DiffTable) -> bool {
    let Topic::FunctionTotals(profile) = totals.topic else { return false };
    fn values(table: &DiffTable) -> impl Iterator<Item = (&str, Option<f64>, Option<f64>)> {
        table.rows.iter().map(|row| (row.name.as_str(), row.before, row.after))
    }
    (diff.tables.iter())
        .any(|own| own.topic == Topic::Functions(profile) && values(own).eq(values(totals)))
}
