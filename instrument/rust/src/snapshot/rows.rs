//! A snapshot's totals over all threads.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use perfolio_instrument_layout::{Totals, merge};

use super::Snapshot;

/// All calls of the passes with one name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassTotal {
    /// The name.
    pub name: String,
    /// How many calls began.
    pub calls: u64,
    /// Wall time, with the passes inside. A recursive pass counts once.
    pub total_time: Duration,
    /// Wall time, without the passes inside.
    pub self_time: Duration,
}

/// How often one procedure ran one op.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpTotal {
    /// The innermost guest procedure, or `<unknown>`.
    pub procedure: String,
    /// The op.
    pub op: String,
    /// The sum of its weights.
    pub count: u64,
}

/// The argument evaluations at one callsite.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallsiteTotal {
    /// The calling function.
    pub caller: String,
    /// Which of its callsites this is.
    pub id: i64,
    /// How often it was called.
    pub calls: u64,
    /// Per argument, the calls that evaluated it at all.
    pub unique_evals: Vec<u64>,
    /// Per argument, all its evaluations.
    pub total_evals: Vec<u64>,
}

/// A [`Counter`](crate::Counter) or a [`Histogram`](crate::Histogram).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MetricTotal {
    /// Its name.
    pub name: String,
    /// Its unit.
    pub unit: String,
    /// The sum of all that it was given.
    pub sum: u64,
    /// How many of a histogram's values fell in each range, ascending. Empty for a counter.
    pub buckets: Vec<(RangeInclusive<u64>, u64)>,
}

/// Each method adds up the threads, in time about linear in the snapshot's size.
impl Snapshot {
    /// The passes that ran, longest first.
    pub fn passes(&self) -> Vec<PassTotal> {
        let mut by_name = BTreeMap::new();
        for thread in &self.threads {
            let times = thread.self_times().into_iter().zip(recursive_nodes(thread));
            for (node, (self_ns, recursive)) in thread.passes.iter().zip(times) {
                let row = by_name.entry(&thread.names[node.name]).or_insert_with_key(|name| {
                    let (total_time, self_time) = Default::default();
                    PassTotal { name: name.to_string(), calls: 0, total_time, self_time }
                });
                row.calls += node.calls;
                row.self_time += Duration::from_nanos(self_ns);
                row.total_time += Duration::from_nanos(if recursive { 0 } else { node.total_ns });
            }
        }
        let mut rows = Vec::from_iter(by_name.into_values());
        rows.retain(|row| row.calls > 0 || !row.total_time.is_zero());
        rows.sort_by_key(|row| Reverse(row.total_time));
        rows
    }

    /// The ops of each procedure, most counted first.
    pub fn ops(&self) -> Vec<OpTotal> {
        let row = |((procedure, op), count): ((&str, &str), u64)| OpTotal {
            procedure: procedure.into(),
            op: op.into(),
            count,
        };
        let mut rows: Vec<OpTotal> = merge::ops(&self.threads()).into_iter().map(row).collect();
        rows.sort_by_key(|row| Reverse(row.count));
        rows
    }

    /// The callsites, by caller and id.
    pub fn callsites(&self) -> Vec<CallsiteTotal> {
        let sites = merge::callsites(&self.threads()).into_iter();
        let rows = sites.map(|((caller, id), sums)| CallsiteTotal {
            caller: caller.into(),
            id,
            calls: sums.calls,
            unique_evals: sums.unique,
            total_evals: sums.total,
        });
        rows.collect()
    }

    /// The counters and then the histograms, each by name.
    pub fn metrics(&self) -> Vec<MetricTotal> {
        let row = |(name, unit): (&str, &str), sum, buckets| MetricTotal {
            name: name.into(),
            unit: unit.into(),
            sum,
            buckets,
        };
        let threads = self.threads();
        let counters = merge::counters(&threads).into_iter();
        let counters = counters.map(|(key, sum)| row(key, sum, Vec::new()));
        let histograms = merge::histograms(&threads).into_iter();
        let histograms = histograms.map(|(key, all)| row(key, all.sum, all.buckets().collect()));
        counters.chain(histograms).collect()
    }

    /// Sentences on how the instruments were misused or outgrown, then those given to
    /// [`Snapshot::warn`].
    pub fn warnings(&self) -> Vec<String> {
        [merge::warnings(&self.threads()), self.own_warnings.clone()].concat()
    }
}

/// For each node of the pass tree, whether one around it has the same name.
fn recursive_nodes(thread: &Totals) -> Vec<bool> {
    let mut children = vec![Vec::new(); thread.passes.len()];
    let mut work = Vec::new();
    for (index, node) in thread.passes.iter().enumerate() {
        node.parent.map_or(&mut work, |parent| &mut children[parent]).push((index, true));
    }
    let mut recursive = vec![false; thread.passes.len()];
    let mut open = vec![false; thread.names.len()];
    while let Some((index, entering)) = work.pop() {
        let is_open = &mut open[thread.passes[index].name];
        if entering {
            recursive[index] = std::mem::replace(is_open, true);
            work.push((index, false));
            work.append(&mut children[index]);
        } else {
            *is_open = recursive[index];
        }
    }
    recursive
}
