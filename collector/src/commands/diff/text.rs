//! A comparison for people: in a terminal, or as a pull-request comment.

use std::io::{self, Write};

use perfolio_analysis::diff::{Diff, DiffRow, DiffTable, Gate, Topic};
use perfolio_analysis::table::{Column, ColumnType, Table, TableBuilder, Value};
use perfolio_analysis::tables::changes_table;
use perfolio_bundle::WALL_SHARE;
use perfolio_formats::tables::Printout;

use crate::document::{Document, Style};

/// GitHub refuses a comment of more than 65,536 characters.
const COMMENT_BYTES: usize = 60_000;
const LONGEST_NAME_IN_COMMENT: usize = 160;

/// A comparison, with what the command line says about showing it.
pub(super) struct DiffText<'a> {
    pub(super) diff: &'a Diff,
    pub(super) gate: Option<&'a Gate>,
    /// The rows that fail the gate, each with its table.
    pub(super) regressions: &'a [(&'a DiffTable, &'a DiffRow)],
    /// The files or the commands, before and after.
    pub(super) names: [String; 2],
    pub(super) normalise: bool,
    /// Whether to show rows with no evidence, and those that only repeat another's change.
    pub(super) shows_all: bool,
}

impl DiffText<'_> {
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
        document.heading(&diff.summary)?;
        let gate = self.gate.map(|gate| gate.sentence.clone());
        let [before, after] = &self.names;
        let lines = [format!("Before: {before}"), format!("After:  {after}"), diff.method.clone()];
        document.lines(&gate.into_iter().chain(lines).collect::<Vec<_>>())?;
        let placed = |(table, row): &(&DiffTable, &DiffRow)| {
            let mut row = (*row).clone();
            row.name = format!("{} ({})", row.name, table.title);
            row
        };
        let failed: Vec<DiffRow> = self.regressions.iter().map(placed).collect();
        let distinct = diff.tables.iter().filter(|table| !repeats_self_weights(diff, table));
        let sections = distinct.map(|table| (table.title.as_str(), self.worth_showing(table)));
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
        if let Some(table) = spread_table(diff) {
            document.table(Printout::for_report(&table))?;
        }
        document.list("Warnings", &diff.warnings)?;
        document.list("Notes", diff.advice.as_slice())
    }

    fn worth_showing(&self, table: &DiffTable) -> Vec<DiffRow> {
        let headlines = self.diff.headlines();
        let is_shown = |row: &&DiffRow| match table.topic {
            Topic::Totals if self.shows_all || headlines.contains(row) => true,
            // The wall share is the wall time again, and waits are a sum over all threads.
            Topic::Totals if row.name == WALL_SHARE || !row.gated && row.interval.is_some() => {
                false
            }
            _ if row.change == Some(0.0) => false,
            Topic::Passes => true,
            _ if self.shows_all => true,
            _ => !row.is_echo && (row.interval.is_none() || row.is_significant()),
        };
        table.rows.iter().filter(is_shown).cloned().collect()
    }
}

fn shorten_name(row: &mut DiffRow) {
    if let Some((end, _)) = row.name.char_indices().nth(LONGEST_NAME_IN_COMMENT) {
        row.name.replace_range(end.., "…");
    }
}

/// How the repeats of each side differ from each other, for the leading totals.
fn spread_table(diff: &Diff) -> Option<Table<'_>> {
    let mut rows = diff.headlines();
    rows.retain(|row| row.interval.is_some());
    if rows.is_empty() {
        return None;
    }
    let mut table = TableBuilder::of_rows("Spread of single runs", rows)
        .name("Name", |rows, at| rows[at].name.clone());
    for (side, when) in ["before", "after"].into_iter().enumerate() {
        let column = |id: &str, label: &str| {
            Column::new(&format!("{id}-{when}"), &format!("{label} {when}"))
        };
        table = table
            .column(column("least", "Minimum"), ColumnType::Mixed, move |rows, at| {
                Value::amount(rows[at].spreads[side].map(|it| it.least), &rows[at].unit)
            })
            .column(column("deviation", "Deviation"), ColumnType::Mixed, move |rows, at| {
                Value::mean(rows[at].spreads[side].map(|it| it.deviation), &rows[at].unit)
            });
    }
    Some(table.finish())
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
