//! Argument evaluations per callsite, and which arguments could be lazy.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::sorting::OrderByKey;
use crate::{Selection, Session};

/// An argument that fewer than this share of the calls evaluate is worth making lazy.
pub const DEFAULT_LAZY_THRESHOLD: f64 = 0.4;

/// One callsite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CallsiteRow {
    /// The calling function.
    pub caller: String,
    /// Which of its calls this is.
    pub id: i64,
    /// How often it was called.
    pub calls: u64,
    /// Per argument, the calls that evaluated it at all.
    pub unique_evals: Vec<u64>,
    /// Per argument, all its evaluations.
    pub total_evals: Vec<u64>,
}

impl CallsiteRow {
    /// Per argument, the share of the calls that evaluated it; empty with no calls.
    pub fn rates(&self) -> Vec<f64> {
        self.unique_evals
            .iter()
            .filter(|_| self.calls > 0)
            .map(|evals| *evals as f64 / self.calls as f64)
            .collect()
    }

    /// The arguments whose rate is below the threshold.
    pub fn lazy_candidates(&self, threshold: f64) -> Vec<usize> {
        self.rates()
            .into_iter()
            .enumerate()
            .filter_map(|(index, rate)| (rate < threshold).then_some(index))
            .collect()
    }
}

fn add_each(sums: &mut Vec<u64>, values: &[u64]) {
    sums.resize(sums.len().max(values.len()), 0);
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum = sum.saturating_add(*value));
}

impl Session {
    /// The callsites of the selected runs, most called first. No other facet applies to them.
    pub fn callsites(&self, selection: &Selection) -> Vec<CallsiteRow> {
        let mut merged = HashMap::new();
        for site in self.runs(selection).flat_map(|(_, run)| &run.callsites) {
            let caller = self.tables().string(site.caller);
            let new =
                || CallsiteRow { caller: caller.into(), id: site.id, ..CallsiteRow::default() };
            let row = merged.entry((caller, site.id)).or_insert_with(new);
            row.calls = row.calls.saturating_add(site.calls);
            add_each(&mut row.unique_evals, &site.unique_evals);
            add_each(&mut row.total_evals, &site.total_evals);
        }
        let mut rows: Vec<CallsiteRow> = merged.into_values().collect();
        rows.order_by(|a, b| (b.calls, &a.caller, a.id).cmp(&(a.calls, &b.caller, b.id)));
        rows
    }
}
