//! A comparison for people: in a terminal, or as a pull-request comment.

use perfolio_analysis::diff::{Diff, DiffRow, DiffTable, Topic, Verdict};
use perfolio_analysis::units;
use perfolio_formats::tables::{Table, diff_table};

use super::{Args, Regression};
use crate::document::{Document, Style};

/// GitHub refuses a comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
const LONGEST_NAME_IN_COMMENT: usize = 160;

impl Args {
    pub(super) fn verdict(&self, diff: &Diff, regressions: &[Regression]) -> String {
        let rows = || diff.tables.iter().flat_map(|table| &table.rows);
        let count = |verdict| rows().filter(|row| row.verdict == Some(verdict)).count() as u64;
        match (
            self.fail_above,
            regressions.len() as u64,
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

    /// Markdown with as many rows as fit a pull-request comment.
    pub(super) fn comment(&self, diff: &Diff, regressions: &[Regression]) -> String {
        let longest = diff.tables.iter().map(|table| table.rows.len()).sum();
        let mut rows = if self.top == 0 { longest } else { self.top };
        loop {
            let text = self.document(diff, regressions, Style::Markdown, rows);
            if text.len() <= COMMENT_BYTES || rows <= 1 {
                return text;
            }
            rows /= 2;
        }
    }

    pub(super) fn document(
        &self,
        diff: &Diff,
        regressions: &[Regression],
        style: Style,
        rows: usize,
    ) -> String {
        let mut document = Document::new(style);
        document.heading(&self.verdict(diff, regressions));
        let [before, after] = diff.repeats.map(|count| units::counted(count as u64, "run"));
        document.paragraph(&format!(
            "{} ({before}) against {} ({after})",
            self.before.display(),
            self.after.display()
        ));
        let placed = |(table, row): &Regression| DiffRow {
            name: format!("{} ({})", row.name, table.title),
            ..(*row).clone()
        };
        let failed: Vec<DiffRow> = regressions.iter().map(placed).collect();
        let distinct = diff.tables.iter().filter(|table| !repeats_self_weights(diff, table));
        let sections = distinct.map(|table| (table.title.as_str(), worth_showing(table)));
        for (title, shown) in [("Regressions", failed)]
            .into_iter()
            .chain(sections)
            .filter(|(_, shown)| !shown.is_empty())
        {
            document.table(self.table(title, shown, style, rows));
        }
        document.list("Warnings", &diff.warnings);
        document.list("Notes", diff.advice.as_slice());
        document.finish()
    }

    fn table(&self, title: &str, mut rows: Vec<DiffRow>, style: Style, most: usize) -> Table {
        for row in rows.iter_mut().filter(|_| style == Style::Markdown) {
            if let Some((end, _)) = row.name.char_indices().nth(LONGEST_NAME_IN_COMMENT) {
                row.name.replace_range(end.., "…");
            }
        }
        let mut table = diff_table(title, &rows, self.normalise);
        table.truncate(if most == 0 { usize::MAX } else { most });
        table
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
