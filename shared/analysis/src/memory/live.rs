//! What was live at one moment: all that had been allocated by then, less all that had been freed.

use std::collections::BTreeMap;

use perfolio_bundle::{MemoryProfile, Run, Sample};

use crate::Selection;
use crate::selection::RunFilter;

/// The last instant of the selected time or phase, or else the peak of the largest selected heap.
pub(super) fn moment_ns(run: &Run, selection: &Selection) -> Option<u64> {
    let filter = of_processes(run, selection);
    if filter.restricts_time() {
        return filter.end_ns()?.checked_sub(1);
    }
    let processes = run.memory.iter().filter(|process| filter.has_thread(Some(process.thread)));
    let peak = processes.filter_map(|process| process.peak).max_by_key(|peak| peak.bytes)?;
    Some(peak.time_ns)
}

/// One sample for each process and stack, dated at the moment. A block may be freed by another
/// thread and in another pass, so those cannot be selected.
pub(crate) fn live_samples(run: &Run, selection: &Selection) -> Vec<Sample> {
    let Some(moment_ns) = moment_ns(run, selection) else { return Vec::new() };
    let filter = of_processes(run, selection);
    let until_then = |sort: MemoryProfile| {
        let profiles = run.profiles.iter().filter(move |profile| sort.is(profile));
        let samples = profiles.flat_map(|profile| profile.samples.iter());
        samples.filter(|it| it.time_ns <= Some(moment_ns) && filter.has_thread(it.thread))
    };
    let key = |it: &Sample| (it.thread.map(|thread| run.threads[thread.index()].pid), it.stack);
    let mut live = BTreeMap::new();
    for sample in until_then(MemoryProfile::Allocated) {
        let (time_ns, thread) = (Some(moment_ns), sample.thread);
        let none = Sample { time_ns, thread, ..Sample::new(sample.stack, 0) };
        live.entry(key(&sample)).or_insert(none).weight += sample.weight;
    }
    for sample in until_then(MemoryProfile::Freed) {
        if let Some(sum) = live.get_mut(&key(&sample)) {
            sum.weight = sum.weight.saturating_sub(sample.weight);
        }
    }
    live.into_values().filter(|sample| sample.weight > 0).collect()
}

fn of_processes(run: &Run, selection: &Selection) -> RunFilter {
    RunFilter::new(run, &Selection { thread: None, ..selection.clone() })
}
