//! A comparison's result as a small link carries it, and back.

use perfolio_bundle::{Builder, SentRow, SentTable, SentVerdict};

use super::comparison::Comparison;
use super::key::Measured;
use super::rows::{Diff, DiffRow, DiffTable, Verdict};
use super::topic::Topic;
use crate::folded::{as_sent, has_verdict};
use crate::{Selection, Session};

const OTHER_SELECTION: &str = "This link has verdicts only for the selection that it was sent with. For others, ask for the file.";

impl Comparison {
    /// What a page shows: [`Comparison::diff`], or in a small link the sender's own result.
    pub fn shown_diff(&self, selection: &Selection) -> Diff {
        let mut diff = self.diff(selection);
        let is_from_link = self.runs(0).iter().all(|run| run.folding.is_some());
        let Some(run) = self.runs(1).first().filter(|run| is_from_link && has_verdict(run)) else {
            return diff;
        };
        match as_sent(run, selection).and_then(|folding| folding.verdict.as_ref()) {
            Some(sent) => diff.take_sent(sent, self.session()),
            None => {
                let rows = diff.tables.iter_mut().flat_map(|table| &mut table.rows);
                rows.filter(|row| !row.is_exact)
                    .for_each(|row| (row.verdict, row.interval) = (None, None));
                (diff.summary, diff.advice) = (OTHER_SELECTION.into(), None);
            }
        }
        diff
    }
}

impl Diff {
    fn take_sent(&mut self, sent: &SentVerdict, session: &Session) {
        let SentVerdict { summary, method, warnings, headlines, tables } = sent;
        self.tables = tables.iter().filter_map(|table| table_from_sent(table, session)).collect();
        let headlines = self.rows(&Topic::Totals).iter().take(*headlines as usize);
        self.headline_keys = headlines.map(|row| row.key.clone()).collect();
        (self.summary, self.method, self.warnings) =
            (summary.clone(), method.clone(), warnings.clone());
        self.advice = self.advice_on_repeats();
    }
}

fn table_from_sent(table: &SentTable, session: &Session) -> Option<DiffTable> {
    let topic = Topic::from_sent(table, session)?;
    let rows = table.rows.iter().map(|row| DiffRow::from_sent(row, table.wholes, session));
    let (profile, title) = (table.profile.clone(), topic.title(session));
    Some(DiffTable { topic, profile, title, wholes: table.wholes, rows: rows.collect() })
}

impl DiffRow {
    pub(crate) fn to_sent(&self, builder: &mut Builder) -> SentRow {
        let (name, pass) = match &self.key {
            Measured::Subject { pass, subject } => (subject, Some(builder.string(pass))),
            _ => (&self.name, None),
        };
        let (low, high) = self.interval.unzip();
        SentRow {
            name: builder.string(name),
            pass,
            unit: self.unit.clone(),
            figures: [self.before, self.after, low, high],
            verdict: self.verdict.map_or("", Verdict::key).into(),
            has_change: self.change.is_some(),
            is_exact: self.is_exact,
        }
    }

    fn from_sent(row: &SentRow, wholes: [Option<f64>; 2], session: &Session) -> Self {
        let text = |id| session.tables().string(id).to_owned();
        let key = match row.pass {
            Some(pass) => Measured::Subject { pass: text(pass), subject: text(row.name) },
            None => Measured::Named(text(row.name)),
        };
        let [before, after, low, high] = row.figures;
        // Where there is a change, a side that lacks the row has none of it.
        let sides = [before, after].map(|side| side.or(row.has_change.then_some(0.0)));
        let change = sides[1].zip(sides[0]).map(|(after, before)| after - before);
        let verdicts = [
            Verdict::Slower,
            Verdict::Faster,
            Verdict::NoEvidence,
            Verdict::Inconclusive,
            Verdict::Unchanged,
        ];
        Self {
            name: key.name(session),
            key,
            unit: row.unit.clone(),
            before,
            after,
            change,
            relative: change.zip(before.filter(|it| *it > 0.0)).map(|(change, of)| change / of),
            shares: [0, 1].map(|side| Some(sides[side]? / wholes[side]?)),
            spreads: [None; 2],
            interval: low.zip(high),
            verdict: verdicts.into_iter().find(|verdict| verdict.key() == row.verdict),
            gated: false,
            is_echo: false,
            is_exact: row.is_exact,
            noise: None,
        }
    }
}
