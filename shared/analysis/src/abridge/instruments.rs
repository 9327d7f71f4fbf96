//! Folding light ops and callsites, and shortening metrics.

use std::collections::BTreeMap;

use hashbrown::HashSet;
use perfolio_bundle::{Callsite, Metric, MetricValue, OpCount, StrId};

use super::copier::RunCopier;
use crate::OTHER;

pub(super) fn ops(copier: &mut RunCopier, old_rows: &[OpCount]) -> Vec<OpCount> {
    let kept = copier.kept;
    add_up_ops(old_rows.iter().map(|&OpCount { procedure, op, count }| OpCount {
        procedure: procedure.map(|name| name_or_other(copier, name, &kept.procedures)),
        op: name_or_other(copier, op, &kept.ops),
        count,
    }))
}

fn name_or_other(copier: &mut RunCopier, old: StrId, kept: &HashSet<String>) -> StrId {
    let name = copier.tables.string(old);
    copier.rewriter.builder().string(if kept.contains(name) { name } else { OTHER })
}

/// One row per procedure and op.
pub(super) fn add_up_ops(rows: impl IntoIterator<Item = OpCount>) -> Vec<OpCount> {
    let mut sums = BTreeMap::new();
    for OpCount { procedure, op, count } in rows {
        *sums.entry((procedure, op)).or_insert(0) += count;
    }
    sums.into_iter().map(|((procedure, op), count)| OpCount { procedure, op, count }).collect()
}

/// The kept callsites, and one row with the calls of all the others.
pub(super) fn callsites(copier: &mut RunCopier, old_rows: &[Callsite]) -> Vec<Callsite> {
    let mut rows = Vec::new();
    let mut folded_calls: Option<u64> = None;
    for old in old_rows {
        let key = (copier.tables.string(old.caller).to_owned(), old.id);
        if copier.kept.callsites.contains(&key) {
            rows.push(copier.rewriter.callsite(old));
        } else {
            folded_calls = Some(folded_calls.unwrap_or(0).saturating_add(old.calls));
        }
    }
    if let Some(calls) = folded_calls {
        let caller = copier.rewriter.builder().string(OTHER);
        rows.push(Callsite {
            caller,
            id: 0,
            calls,
            unique_evals: Vec::new(),
            total_evals: Vec::new(),
        });
    }
    rows
}

/// A histogram with more buckets than there is room for keeps only its sum.
pub(super) fn metric(old: &Metric, room: usize) -> Metric {
    let Metric { name, unit, value } = old;
    let value = match value {
        MetricValue::Histogram(values) if values.buckets.len() > room / 2 => {
            MetricValue::Counter(values.sum)
        }
        MetricValue::Histogram(_) | MetricValue::Counter(_) => value.clone(),
    };
    Metric { name: name.clone(), unit: unit.clone(), value }
}
