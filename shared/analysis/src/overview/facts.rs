//! The headline figures.

use perfolio_bundle::Run;

use super::finding::Fact;
use crate::counters::IPC;
use crate::threads::process_name;
use crate::{CounterTable, Selection, Session, units};

impl Session {
    pub(super) fn facts(&self, selection: &Selection, counters: &CounterTable) -> Vec<Fact> {
        let runs = || self.runs(selection).map(|(_, run)| run);
        let usages = || runs().filter_map(|run| run.info.usage);
        let charged = usages().map(|usage| usage.user_ns.saturating_add(usage.system_ns));
        let cpu_time = counters.whole.cpu_time_ns().or(charged.reduce(u64::saturating_add));
        // A profile's own figures cover every run.
        let profile = self.profiles().first().filter(|_| selection.run.is_none());
        let total = profile.filter(|_| cpu_time.is_none());
        let threads = runs().filter(|run| !run.info.abridged).map(|run| run.threads.len()).sum();
        let ipc = counters.whole.ratios.iter().find(|ratio| ratio.name == IPC);
        let several = |count: usize| (count > 1).then(|| units::count(count as u64));
        let facts = [
            ("Runs", several(runs().count())),
            ("Wall time", self.wall_time_ns(selection).map(units::duration)),
            ("CPU time", cpu_time.map(units::duration)),
            ("Total", total.map(|profile| units::amount_with_unit(profile.total, &profile.unit))),
            ("Samples", profile.and_then(|profile| profile.samples).map(units::count)),
            ("Threads", several(threads)),
            ("Peak memory", runs().filter_map(peak_memory).max().map(|(_, text)| text)),
            (IPC, ipc.map(|ipc| units::three_digits(ipc.value))),
        ];
        facts
            .into_iter()
            .filter_map(|(label, value)| Some(Fact { label: label.into(), value: value? }))
            .collect()
    }
}

/// The largest resident size of any one process, and that with the process's name if it is known.
fn peak_memory(run: &Run) -> Option<(u64, String)> {
    let bytes = run.info.usage?.max_rss_bytes;
    let largest = run.memory.iter().find(|process| process.max_resident_bytes == Some(bytes));
    let name = largest.map(|process| process_name(&run.threads[process.thread.index()]));
    Some((bytes, units::bytes(bytes) + &name.map(|name| format!(" ({name})")).unwrap_or_default()))
}
