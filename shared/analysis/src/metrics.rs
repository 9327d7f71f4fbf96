//! The instruments that a program named itself.

use std::collections::BTreeMap;

use perfolio_bundle::{Histogram, MetricValue, Unit};
use serde::{Deserialize, Serialize};

use crate::{Distribution, Selection, Session};

/// One counter or value histogram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricRow {
    /// Its name.
    pub name: String,
    /// The unit of its values.
    pub unit: Unit,
    /// The counter's value, or the sum of the histogram's values.
    pub total: u64,
    /// The histogram's values.
    pub distribution: Option<Distribution>,
}

impl Session {
    /// The metrics of the selected runs, by name. No other facet applies to them.
    pub fn metrics(&self, selection: &Selection) -> Vec<MetricRow> {
        let mut merged: BTreeMap<_, (u64, Histogram)> = BTreeMap::new();
        for metric in self.runs(selection).flat_map(|(_, run)| &run.metrics) {
            let is_histogram = matches!(metric.value, MetricValue::Histogram(_));
            let (count, values) = merged
                .entry((&metric.name, &metric.unit.name, metric.unit.decimals, is_histogram))
                .or_default();
            match &metric.value {
                MetricValue::Counter(value) => *count = count.saturating_add(*value),
                MetricValue::Histogram(histogram) => values.merge(histogram),
            }
        }
        let row = |((name, unit, decimals, _), (count, values)): (
            (&String, &String, u8, bool),
            (u64, Histogram),
        )| MetricRow {
            name: name.clone(),
            unit: Unit { name: unit.clone(), decimals },
            total: count.max(values.sum),
            distribution: Distribution::of(&values),
        };
        merged.into_iter().map(row).collect()
    }
}
