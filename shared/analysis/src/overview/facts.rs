//! The headline figures.

use perfolio_bundle::Run;

use super::finding::Fact;
use crate::counters::IPC;
use crate::diff::Measured;
use crate::diff::stats::mean_and_deviation;
use crate::threads::process_name;
use crate::{CounterTable, Selection, Session, units};

impl Session {
    pub(super) fn facts(&self, selection: &Selection, counters: &CounterTable) -> Vec<Fact> {
        let runs = || self.runs(selection).map(|(_, run)| run);
        let usages = || runs().filter_map(|run| run.info.usage);
        let charged = usages().map(|usage| usage.cpu_ns());
        // The counter misses the starts and ends of processes, and the charge misses any that
        // nobody waited for.
        let cpu_time = counters.whole.cpu_time_ns().max(charged.reduce(u64::saturating_add));
        // A profile's own figures cover every run.
        let profile = self.profiles().first().filter(|_| selection.run.is_none());
        let total = profile.filter(|_| cpu_time.is_none());
        let threads = runs().filter(|run| !run.info.abridged).map(|run| run.threads.len());
        let threads =
            if self.repeats().is_some() { threads.max().unwrap_or(0) } else { threads.sum() };
        let ipc = counters.whole.ratios.iter().find(|ratio| ratio.name == IPC);
        let several = |count: usize| (count > 1).then(|| units::count(count as u64));
        let is_added_up = self.run_count(selection) > runs().count();
        let per_run = |key: Measured, figure: &dyn Fn(&Run) -> Option<u64>| {
            self.repeats()?;
            if is_added_up {
                return self.sent_time_per_run(&key).filter(|_| selection.run.is_none());
            }
            let times_ns = runs().map(figure).collect::<Option<Vec<u64>>>()?;
            (times_ns.len() > 1).then(|| in_words(mean_and_deviation(&times_ns)))
        };
        let wall_per_run = per_run(Measured::WallTime, &|run| run.info.duration_ns);
        let cpu_per_run = per_run(Measured::CpuTime, &|run| run.info.usage.map(|it| it.cpu_ns()));
        let facts = [
            ("Runs", several(self.run_count(selection))),
            ("Wall time", wall_per_run.or(self.wall_time_ns(selection).map(units::duration))),
            ("CPU time", cpu_per_run.or(cpu_time.map(units::duration))),
            ("Total", total.map(|profile| units::amount_with_unit(profile.total, &profile.unit))),
            ("Samples", profile.and_then(|profile| profile.samples).map(units::count)),
            ("Threads", several(threads)),
            (
                "Peak memory",
                runs().filter_map(peak_memory).max().filter(|_| !is_added_up).map(|(_, text)| text),
            ),
            (IPC, ipc.map(|ipc| units::three_digits(ipc.value))),
        ];
        facts
            .into_iter()
            .filter_map(|(label, value)| Some(Fact { label: label.into(), value: value? }))
            .collect()
    }

    /// A time per run, of repeats that a link has added up.
    fn sent_time_per_run(&self, key: &Measured) -> Option<String> {
        let totals = self.bundle().runs()[0].folding.as_ref()?.spread.first()?;
        let row =
            totals.rows.iter().find(|row| self.tables().string(row.name) == key.name(self))?;
        Some(in_words((row.figures[0]?, row.figures[1]?)))
    }
}

/// The largest resident size of any one process, and that with the process's name if it is known.
fn peak_memory(run: &Run) -> Option<(u64, String)> {
    let bytes = run.info.usage?.max_rss_bytes;
    let largest = run.memory.iter().find(|process| process.max_resident_bytes == Some(bytes));
    let name = largest.map(|process| process_name(&run.threads[process.thread.index()]));
    Some((bytes, units::bytes(bytes) + &name.map(|name| format!(" ({name})")).unwrap_or_default()))
}

/// `1.20 s ± 15 ms a run`
fn in_words((mean_ns, deviation_ns): (f64, f64)) -> String {
    let [mean, deviation] = [mean_ns, deviation_ns].map(|ns| units::duration(ns as u64));
    format!("{mean} ± {deviation} a run")
}
