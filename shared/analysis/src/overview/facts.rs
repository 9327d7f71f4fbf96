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
        let threads = runs().filter(|run| !run.info.abridged).map(|run| run.threads.len());
        let threads =
            if self.repeats().is_some() { threads.max().unwrap_or(0) } else { threads.sum() };
        let ipc = counters.whole.ratios.iter().find(|ratio| ratio.name == IPC);
        let several = |count: usize| (count > 1).then(|| units::count(count as u64));
        let per_run = |figure: &dyn Fn(&Run) -> Option<u64>| {
            self.repeats()?;
            mean_with_spread(&runs().map(figure).collect::<Option<Vec<u64>>>()?)
        };
        let wall_per_run = per_run(&|run| run.info.duration_ns);
        let cpu_per_run =
            per_run(&|run| run.info.usage.map(|it| it.user_ns.saturating_add(it.system_ns)));
        let facts = [
            ("Runs", several(runs().count())),
            ("Wall time", wall_per_run.or(self.wall_time_ns(selection).map(units::duration))),
            ("CPU time", cpu_per_run.or(cpu_time.map(units::duration))),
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

/// `1.20 s ± 15 ms a run`, with the standard deviation; `None` for fewer than two times.
fn mean_with_spread(times_ns: &[u64]) -> Option<String> {
    let count = Some(times_ns.len() as f64).filter(|count| *count > 1.0)?;
    let mean = times_ns.iter().map(|time| *time as f64).sum::<f64>() / count;
    let squares: f64 = times_ns.iter().map(|time| (*time as f64 - mean).powi(2)).sum();
    let [mean, deviation] =
        [mean, (squares / (count - 1.0)).sqrt()].map(|ns| units::duration(ns as u64));
    Some(format!("{mean} ± {deviation} a run"))
}
