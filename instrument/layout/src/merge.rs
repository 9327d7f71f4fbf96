//! Sums over threads, by name. What was never counted is left out.

use std::collections::BTreeMap;

use crate::{Distribution, Faults, Totals};

const UNKNOWN_PROCEDURE: &str = "<unknown>";

const FAULTS: [&str; size_of::<Faults>() / 8] = [
    "a thread's pass tree outgrew 262,144 nodes or a depth of 50,000, \
     so a call was counted as its parent's own time",
    "a thread's guest stacks outgrew 262,144 stacks or a depth of 50,000, \
     so a frame is shown under [cut stack] without its callers",
    "a pop of an empty guest stack was ignored",
    "the end of a call that had not begun was ignored",
    "an evaluation was ignored, since no call was open or it had no such argument",
];

fn add(sum: &mut u64, count: u64) {
    *sum = sum.saturating_add(count);
}

/// Weighted counts by procedure and op.
pub fn ops<'a>(threads: &[&'a Totals]) -> BTreeMap<(&'a str, &'a str), u64> {
    let mut sums = BTreeMap::new();
    for thread in threads {
        for cell in thread.ops.iter().filter(|cell| cell.count > 0) {
            let name = |frame: usize| thread.names[thread.frames[frame].name].as_str();
            let procedure = cell.frame.map_or(UNKNOWN_PROCEDURE, name);
            add(sums.entry((procedure, &*thread.names[cell.name])).or_default(), cell.count);
        }
    }
    sums
}

/// The sums of one callsite.
#[derive(Debug, Default)]
pub struct Evaluations {
    /// How often it was called.
    pub calls: u64,
    /// Per argument, the calls that evaluated it.
    pub unique: Vec<u64>,
    /// Per argument, all its evaluations.
    pub total: Vec<u64>,
}

/// Callsites by caller and id.
pub fn callsites<'a>(threads: &[&'a Totals]) -> BTreeMap<(&'a str, i64), Evaluations> {
    let mut sums = BTreeMap::<_, Evaluations>::new();
    for thread in threads {
        for site in thread.callsites.iter().filter(|site| site.counts.iter().any(|n| *n > 0)) {
            let sum = sums.entry((&*thread.names[site.caller], site.id)).or_default();
            let arguments = sum.unique.len().max(site.counts.len() / 2);
            sum.unique.resize(arguments, 0);
            sum.total.resize(arguments, 0);
            add(&mut sum.calls, site.counts[0]);
            for (argument, pair) in site.counts[1..].chunks_exact(2).enumerate() {
                add(&mut sum.unique[argument], pair[0]);
                add(&mut sum.total[argument], pair[1]);
            }
        }
    }
    sums
}

/// Counters by name and unit. One that was only ever given 0 is there too.
pub fn counters<'a>(threads: &[&'a Totals]) -> BTreeMap<(&'a str, &'a str), u64> {
    let mut sums = BTreeMap::new();
    for thread in threads {
        for metric in thread.metrics.iter().filter(|metric| metric.values.is_none()) {
            let key = (&*thread.names[metric.name], &*thread.names[metric.unit]);
            add(sums.entry(key).or_default(), metric.sum);
        }
    }
    sums
}

/// Histograms by name and unit.
pub fn histograms<'a>(threads: &[&'a Totals]) -> BTreeMap<(&'a str, &'a str), Distribution> {
    let mut sums = BTreeMap::<_, Distribution>::new();
    for thread in threads {
        for metric in &thread.metrics {
            let values = metric.values.map(|values| &thread.distributions[values]);
            if let Some(values) = values.filter(|values| values.extremes().is_some()) {
                let key = (&*thread.names[metric.name], &*thread.names[metric.unit]);
                sums.entry(key).or_default().merge(values);
            }
        }
    }
    sums
}

/// Sentences on how the instruments were misused or outgrown.
pub fn warnings(threads: &[&Totals]) -> Vec<String> {
    let mut early = BTreeMap::new();
    let mut faults = Faults::default();
    for thread in threads {
        for node in thread.passes.iter().filter(|node| node.early_ends > 0) {
            add(early.entry(&thread.names[node.name]).or_default(), node.early_ends);
        }
        faults.iter_mut().zip(thread.faults).for_each(|(sum, count)| add(sum, count));
    }
    let early = early.into_iter().map(|(name, count)| {
        (count, format!("pass {name:?} ended out of order, and the passes inside it ended with it"))
    });
    let all = early.chain(faults.into_iter().zip(FAULTS.map(String::from)));
    let sentences = all.filter_map(|(count, what)| match count {
        0 => None,
        1 => Some(what),
        _ => Some(format!("{what} ({count} times)")),
    });
    sentences.collect()
}
