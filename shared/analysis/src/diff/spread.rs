//! How much a bundle's repeated runs differ from each other.

use perfolio_bundle::Unit;

use super::measure::{MeasuredRow, MeasuredTable, are_repeats, measure};
use super::stats::mean_and_deviation;
use super::topic::Topic;
use crate::{Selection, Session};

/// One row over the repeats, in stored values.
#[derive(Clone, Debug, PartialEq)]
pub struct Spread {
    /// What was measured: the name of the pass, function, op or event.
    pub name: String,
    /// The unit of its values.
    pub unit: Unit,
    /// Its value in each repeat that measured it.
    pub values: Vec<u64>,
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
        are_repeats(self.bundle().runs()).then(|| self.run_labels().len())
    }

    /// Every row's spread over all repeats; empty without repeats. Builds each repeat's call trees.
    pub fn spread(&self, selection: &Selection) -> Vec<SpreadTable> {
        let runs = 0..self.repeats().unwrap_or(0);
        let table = |MeasuredTable { topic, title, rows, .. }| SpreadTable {
            topic,
            title,
            rows: rows.into_iter().map(Spread::of).collect(),
        };
        measure(self, &[runs], selection).into_iter().map(table).collect()
    }
}

impl Spread {
    fn of(row: MeasuredRow) -> Self {
        let values = row.values.concat();
        let (mean, deviation) = mean_and_deviation(&values);
        Self { name: row.name, unit: row.behaviour.unit, values, mean, deviation }
    }

    /// The standard deviation as a share of the mean.
    pub fn variation(&self) -> Option<f64> {
        (self.mean > 0.0).then(|| self.deviation / self.mean)
    }
}
