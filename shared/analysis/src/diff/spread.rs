//! How much a bundle's repeated runs differ from each other.

use std::ops::Range;

use perfolio_bundle::{Builder, SentRow, SentTable, Unit};

use super::measure::{MeasuredRow, MeasuredTable, are_repeats, measure};
use super::stats::mean_and_deviation;
use super::topic::Topic;
use crate::folded::{as_sent, run_count};
use crate::sorting::OrderByKey;
use crate::{Selection, Session};

/// One row over the repeats, in stored values.
#[derive(Clone, Debug, PartialEq)]
pub struct Spread {
    /// What was measured: the name of the pass, function, op or event.
    pub name: String,
    /// The unit of its values.
    pub unit: Unit,
    /// The least of its values in the repeats that measured it.
    pub least: f64,
    /// The greatest.
    pub most: f64,
    /// Their mean.
    pub mean: f64,
    /// Their standard deviation.
    pub deviation: f64,
}

/// The spread of one topic's rows, by name.
#[derive(Clone, Debug, PartialEq)]
pub struct SpreadTable {
    /// What it is about.
    pub topic: Topic,
    /// Its heading.
    pub title: String,
    /// Its rows.
    pub rows: Vec<Spread>,
}

impl Session {
    /// How many repeats of one command the bundle holds; `None` when its runs are not repeats.
    pub fn repeats(&self) -> Option<usize> {
        are_repeats(self.bundle().runs()).then(|| run_count(self.bundle().runs()))
    }

    /// Every row's spread over all repeats; empty without repeats. Builds each repeat's call trees.
    pub fn spread(&self, selection: &Selection) -> Vec<SpreadTable> {
        let runs = 0..self.repeats().map_or(0, |_| self.bundle().runs().len());
        self.spread_of(runs, selection)
    }

    /// The same for the repeats at these positions. Where a link has added them up, it has only the
    /// rows that came with it, and those only under the sender's selection.
    pub(crate) fn spread_of(&self, runs: Range<usize>, selection: &Selection) -> Vec<SpreadTable> {
        let repeats = &self.bundle().runs()[runs.clone()];
        if run_count(repeats) > repeats.len() {
            let sent = as_sent(&repeats[0], selection).into_iter().flat_map(|it| &it.spread);
            return sent.filter_map(|table| SpreadTable::from_sent(table, self)).collect();
        }
        let table = |MeasuredTable { topic, title, rows, .. }| SpreadTable {
            topic,
            title,
            rows: rows.into_iter().map(Spread::of).collect(),
        };
        measure(self, &[runs], selection).into_iter().map(table).collect()
    }
}

impl SpreadTable {
    fn from_sent(table: &SentTable, session: &Session) -> Option<Self> {
        let topic = Topic::from_sent(table, session)?;
        let row = |row: &SentRow| {
            let [mean, deviation, least, most] = row.figures.map(Option::unwrap_or_default);
            let (name, unit) = (session.tables().string(row.name).into(), row.unit.clone());
            Spread { name, unit, least, most, mean, deviation }
        };
        let mut rows: Vec<Spread> = table.rows.iter().map(row).collect();
        rows.order_by(|a, b| a.name.cmp(&b.name));
        Some(Self { title: topic.title(session), topic, rows })
    }
}

impl Spread {
    fn of(row: MeasuredRow) -> Self {
        let values = row.values.concat();
        let (mean, deviation) = mean_and_deviation(&values);
        let [least, most] =
            [values.iter().min(), values.iter().max()].map(|it| it.map_or(0.0, |it| *it as f64));
        Self { name: row.name, unit: row.behaviour.unit, least, most, mean, deviation }
    }

    pub(crate) fn to_sent(&self, builder: &mut Builder) -> SentRow {
        SentRow {
            name: builder.string(&self.name),
            pass: None,
            unit: self.unit.clone(),
            figures: [self.mean, self.deviation, self.least, self.most].map(Some),
            verdict: String::new(),
            has_change: false,
            is_exact: false,
        }
    }

    /// The standard deviation as a share of the mean.
    pub fn variation(&self) -> Option<f64> {
        (self.mean > 0.0).then(|| self.deviation / self.mean)
    }
}
