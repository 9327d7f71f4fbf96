//! How much a bundle's repeated runs differ from each other.

use perfolio_bundle::Unit;
use serde::{Deserialize, Serialize};

use super::{Topic, measure};
use crate::{Selection, Session};

/// One row over the repeats, in stored values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
        measure::are_repeats(self.bundle().runs()).then(|| self.run_labels().len())
    }

    /// Every row's spread over all repeats; empty without repeats. Builds each repeat's call trees.
    pub fn spread(&self, selection: &Selection) -> Vec<SpreadTable> {
        let observations = measure::observe(self, 0..self.repeats().unwrap_or(0), selection);
        let table =
            |(topic, rows): (&Topic, std::collections::BTreeMap<&str, &measure::Nature>)| {
                let row = |(name, nature): (&str, &measure::Nature)| {
                    let values = measure::series(&observations, topic, name);
                    let count = values.len() as f64;
                    let mean = values.iter().map(|value| *value as f64).sum::<f64>() / count;
                    let squares: f64 =
                        values.iter().map(|value| (*value as f64 - mean).powi(2)).sum();
                    Spread {
                        name: name.into(),
                        unit: nature.unit.clone(),
                        values,
                        mean,
                        deviation: (squares / (count - 1.0).max(1.0)).sqrt(),
                    }
                };
                SpreadTable {
                    topic: topic.clone(),
                    title: topic.title(self),
                    rows: rows.into_iter().map(row).collect(),
                }
            };
        measure::all_rows(observations.iter()).into_iter().map(table).collect()
    }
}
