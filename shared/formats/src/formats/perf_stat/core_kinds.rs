//! One count for an event that perf lists for each kind of core of a hybrid processor.
//!
//! The counts cannot always be added. When perf follows a program, each kind's counter runs only
//! while the program is on that kind of core, and perf scales it up as if it had run all the time:
//!
//! ```text
//! 7,000      cpu_core/cycles/   (99.00%)      really counted 6,930
//! 5,000      cpu_atom/cycles/   ( 1.00%)      really counted    50
//! ```
//!
//! The program took 6,980 cycles and not 12,000: the mean of the counts, weighed by their shares.
//! When perf watches CPUs, each counter has its own CPUs to itself, and the counts do add up.

use hashbrown::HashSet;
use indexmap::IndexMap;
use perfolio_bundle::CoreEvent;

use super::record::Record;
use crate::decimal::Decimal;

/// The most that shares of one program's time add up to, in hundredths of a percent. perf rounds
/// them, and reads the counters one after the other.
const ONE_PROGRAM: u128 = 10_050;
const ALL_THE_TIME: u128 = 10_000;

/// The records of one interval that name a kind of core.
#[derive(Default)]
pub(super) struct CoreKinds(IndexMap<String, EventRecords>);

#[derive(Default)]
struct EventRecords {
    pmus: HashSet<String>,
    by_scope: IndexMap<String, Vec<Record>>,
}

impl CoreKinds {
    pub(super) fn add(&mut self, of_core: CoreEvent<'_>, record: &Record) {
        let records = self.0.entry(of_core.event).or_default();
        records.pmus.insert(of_core.pmu.to_owned());
        records.by_scope.entry(record.scope.clone()).or_default().push(record.clone());
    }

    /// A record for each scope of each event that several kinds of core have. `watches_cpus` says
    /// that perf is known not to have followed a program.
    pub(super) fn totals(self, watches_cpus: bool) -> Vec<Record> {
        let mut totals = Vec::new();
        for (event, records) in self.0.into_iter().filter(|(_, records)| records.pmus.len() > 1) {
            for parts in records.by_scope.values() {
                let total = total(parts, watches_cpus || parts[0].is_of_cpus());
                totals.push(Record { event: event.clone(), ..total });
            }
        }
        totals
    }
}

fn total(parts: &[Record], watches_cpus: bool) -> Record {
    let counted = parts.iter().filter_map(|part| {
        let count = Decimal::parse(&part.value)?.scaled(0)?;
        Some((u128::from(count), part.share().map_or(ALL_THE_TIME, u128::from)))
    });
    let (mut sum, mut weighed_sum, mut shares, mut least_share) = (0, 0, 0, None);
    for (count, share) in counted {
        sum += count;
        weighed_sum += count * share;
        shares += share;
        least_share = Some(least_share.map_or(share, |least: u128| least.min(share)));
    }
    let Some(least_share) = least_share else { return parts[0].clone() };
    let (count, share) = if watches_cpus || !(1..=ONE_PROGRAM).contains(&shares) {
        (sum, least_share)
    } else {
        ((weighed_sum + shares / 2) / shares, shares)
    };
    let running_percent = format!("{}.{:02}", share / 100, share % 100);
    Record { value: count.to_string(), running_percent, ..parts[0].clone() }
}
