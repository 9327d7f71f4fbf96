//! The ratios that people read counters by, whatever a tool calls the events.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CounterValue, PhaseRow};

pub(crate) const IPC: &str = "IPC";

/// One event divided by another, or by the wall time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ratio {
    /// Its name, such as `IPC`.
    pub name: String,
    /// The quotient.
    pub value: f64,
    /// Whether it is a share, to be shown as a percentage.
    pub is_share: bool,
}

/// Name, dividend, divisor, factor, and whether it is a share.
const RATIOS: [(&str, &str, &str, f64, bool); 5] = [
    (IPC, "instructions", "cycles", 1.0, false),
    ("cache miss rate", "cache-misses", "cache-references", 1.0, true),
    ("branch miss rate", "branch-misses", "branches", 1.0, true),
    ("cache misses per 1k instructions", "cache-misses", "instructions", 1000.0, false),
    ("branch misses per 1k instructions", "branch-misses", "instructions", 1000.0, false),
];

impl PhaseRow {
    /// The time on each CPU.
    pub(crate) fn task_clock(&self) -> Option<&CounterValue> {
        self.counted("task-clock").find(|clock| clock.unit.is_time())
    }

    pub(crate) fn cpu_time_ns(&self) -> Option<u64> {
        self.task_clock()?.total
    }

    fn counted(&self, event: &'static str) -> impl Iterator<Item = &CounterValue> {
        let counted = self.counters.iter().filter(|counter| counter.total.is_some());
        counted.filter(move |counter| perf_name(&counter.event) == event)
    }

    /// An event's count per PMU: a hybrid processor has one for each kind of core.
    fn by_pmu(&self, event: &'static str) -> BTreeMap<&str, f64> {
        let mut counts = BTreeMap::new();
        for counter in self.counted(event) {
            let pmu = counter.event.split_once('/').map_or("", |(pmu, _)| pmu);
            counts.entry(pmu).or_insert(counter.total.unwrap_or(0) as f64);
        }
        // With no PMU named, the count covers them all already.
        counts.get("").map_or(counts.clone(), |all| BTreeMap::from([("", *all)]))
    }
}

/// The ratios whose two events were counted, on the same kinds of core.
pub(super) fn of(row: &PhaseRow) -> Vec<Ratio> {
    let ratio = |name: &str, dividend: f64, divisor: f64, is_share| {
        (divisor > 0.0).then(|| Ratio { name: name.into(), value: dividend / divisor, is_share })
    };
    let busy = (row.cpu_time_ns().zip(row.duration_ns))
        .and_then(|(busy, wall)| ratio("CPUs busy", busy as f64, wall as f64, false));
    let of_events = RATIOS.iter().filter_map(|&(name, dividend, divisor, factor, is_share)| {
        let divisors = row.by_pmu(divisor);
        let (above, below) = (row.by_pmu(dividend).into_iter())
            .filter_map(|(pmu, count)| Some((count, *divisors.get(pmu)?)))
            .fold((0.0, 0.0), |sums, counts| (sums.0 + counts.0, sums.1 + counts.1));
        ratio(name, above * factor, below, is_share)
    });
    busy.into_iter().chain(of_events).collect()
}

/// perf's usual name for an event, without its PMU or modifiers: `cycles` for `cpu_core/cycles:u/`.
pub(crate) fn perf_name(event: &str) -> String {
    let of_core = ["cpu", "armv", "apple_"].iter().find_map(|pmu| event.strip_prefix(pmu));
    let event = of_core.and_then(|rest| rest.split('/').nth(1)).unwrap_or(event);
    let plain =
        event.split_once(':').filter(|(_, flags)| flags.len() <= 3).map_or(event, |(name, _)| name);
    match plain.to_ascii_lowercase().replace('_', "-").as_str() {
        "cpu-cycles" => "cycles".into(),
        "branch-instructions" => "branches".into(),
        other => other.into(),
    }
}
