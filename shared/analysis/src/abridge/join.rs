//! Joining runs where there is no room to keep them apart, as for the many files of one build.

use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{
    Combine, Counter, Counters, Folding, Phase, Profile, Quality, Reading, Run, RunInfo, Severity,
};

use super::samples::SampleSums;
use super::{instruments, passes};
use crate::counters::combine;
use crate::folded::run_count;
use crate::{Selection, Session, units};

/// Runs stay apart when there is this much detail for each.
const DETAIL_PER_RUN: usize = 24;

/// The runs that one side has in the copy, each as the positions of the runs that it is made of.
/// `on_screen` is the run whose timeline the sender sees.
pub(super) fn groups(
    session: &Session,
    selection: &Selection,
    side: Range<usize>,
    on_screen: Option<usize>,
    detail: usize,
    stays_apart: bool,
) -> Vec<Vec<usize>> {
    // A joined run has no times or threads to select by.
    let selects_inside_runs = selection.time.is_some()
        || selection.phase.is_some()
        || selection.process.is_some()
        || selection.thread.is_some();
    let has_room = session.bundle().runs().len() * DETAIL_PER_RUN <= detail;
    if stays_apart || has_room || (selects_inside_runs && selection.run.is_none()) {
        return side.map(|run| vec![run]).collect();
    }
    let mut groups = vec![Vec::new(); 3];
    for run in side {
        let is_chosen = selection.run.is_some() && session.is_selected(run, selection);
        groups[if on_screen == Some(run) { 0 } else { 1 + usize::from(!is_chosen) }].push(run);
    }
    groups.into_iter().filter(|group| !group.is_empty()).collect()
}

/// The sum of abridged runs. If there are several, they must have no threads or sample times.
pub(super) fn runs(mut parts: Vec<Run>) -> Run {
    if parts.len() <= 1 {
        return parts.pop().unwrap_or_default();
    }
    let runs = run_count(&parts) as u32;
    let folding = parts[0].folding.clone().map(|first| Box::new(Folding { runs, ..*first }));
    let mut sum = Run { info: joined_info(&parts), folding, ..Run::default() };
    for part in parts {
        let Run {
            info: _,
            threads: _,
            profiles,
            passes,
            spans,
            ops,
            callsites,
            metrics,
            counters,
            // A process needs a thread, so all of them have been dropped.
            memory: _,
            // Times within different runs do not add up.
            wall: _,
            notes,
            folding: _,
        } = part;
        for profile in profiles {
            add_profile(&mut sum.profiles, profile);
        }
        sum.passes.extend(passes);
        // A span needs a thread, so all of them have been dropped.
        sum.spans.dropped = sum.spans.dropped.saturating_add(spans.dropped);
        sum.ops.extend(ops);
        sum.callsites.extend(callsites);
        sum.metrics.extend(metrics);
        add_counters(&mut sum.counters, counters);
        for note in notes {
            // Repeats explain the same things with other figures, which hold for one of them only.
            if !sum.notes.contains(&note) && note.severity == Severity::Warning {
                sum.notes.push(note);
            }
        }
    }
    sum.passes = passes::add_up(sum.passes);
    sum.ops = instruments::add_up_ops(sum.ops);
    for profile in &mut sum.profiles {
        let mut sums = SampleSums::default();
        profile.samples.iter().for_each(|sample| sums.add(sample));
        profile.samples = sums.finish();
    }
    sum
}

fn joined_info(parts: &[Run]) -> RunInfo {
    let durations = parts.iter().filter_map(|part| part.info.duration_ns);
    RunInfo {
        label: units::counted(run_count(parts) as u64, "run"),
        origin: common(parts, |info| &info.origin),
        command: common(parts, |info| &info.command),
        host: common(parts, |info| &info.host),
        started_unix_ms: None,
        duration_ns: durations.reduce(u64::saturating_add),
        exit: common(parts, |info| &info.exit),
        usage: None,
        repeat: None,
        abridged: true,
        labels: common(parts, |info| &info.labels),
        pairing: common(parts, |info| &info.pairing),
    }
}

/// A field's value if all runs agree on it, and otherwise "not known".
fn common<T: Clone + Default + PartialEq>(parts: &[Run], field: fn(&RunInfo) -> &T) -> T {
    let first = field(&parts[0].info);
    if parts.iter().all(|part| field(&part.info) == first) { first.clone() } else { T::default() }
}

/// Adds a value that may not have been measured. The sum is of those that were.
fn add_measured(sum: &mut Option<u64>, part: Option<u64>) {
    if let Some(part) = part {
        *sum = Some(sum.unwrap_or(0).saturating_add(part));
    }
}

/// The first profile of a name and unit gives the sum its kind and its sampling rate.
fn add_profile(sums: &mut Vec<Profile>, part: Profile) {
    let Profile { name, unit, kind: _, quality, samples } = &part;
    let Some(sum) = sums.iter_mut().find(|sum| sum.name == *name && sum.unit == *unit) else {
        sums.push(part);
        return;
    };
    samples.iter().for_each(|sample| sum.samples.push(sample));
    let Quality { frequency_hz: _, lost, throttled, cut, unsampled_ns, has_estimated_stacks } =
        *quality;
    sum.quality.has_estimated_stacks |= has_estimated_stacks;
    add_measured(&mut sum.quality.lost, lost);
    add_measured(&mut sum.quality.throttled, throttled);
    add_measured(&mut sum.quality.cut, cut);
    add_measured(&mut sum.quality.unsampled_ns, unsampled_ns);
}

/// The n-th phases of one name become one. They lose their place in time, and counters lose their series.
fn add_counters(sum: &mut Counters, part: Counters) {
    let Counters { events, phases } = part;
    // By the part's event, that event's position in the sum.
    let mut positions = Vec::new();
    for Counter { event, unit, combine, unavailable, series: _ } in events {
        let known = sum.events.iter().position(|known| known.event == event && known.unit == unit);
        positions.push(known.unwrap_or(sum.events.len()));
        if known.is_none() {
            sum.events.push(Counter { event, unit, combine, unavailable, series: Vec::new() });
        }
    }
    let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
    for (at, known) in sum.phases.iter().enumerate().rev() {
        by_name.entry_ref(&known.name).or_default().push(at);
    }
    for Phase { name, start_ns: _, duration_ns, readings } in phases {
        let known = by_name.get_mut(&name).and_then(Vec::pop);
        let at = known.unwrap_or(sum.phases.len());
        if known.is_none() {
            sum.phases.push(Phase {
                name,
                start_ns: None,
                duration_ns: None,
                readings: Vec::new(),
            });
        }
        let phase = &mut sum.phases[at];
        add_measured(&mut phase.duration_ns, duration_ns);
        for Reading { counter, cpu, value, coverage } in readings {
            let position = positions[counter as usize];
            let reading = Reading { counter: position as u32, cpu, value, coverage };
            add_reading(&mut phase.readings, reading, sum.events[position].combine);
        }
    }
}

/// Means stay side by side, since a mean of means would weigh the later runs more.
fn add_reading(sums: &mut Vec<Reading>, part: Reading, how: Combine) {
    match sums.iter_mut().find(|sum| sum.counter == part.counter && sum.cpu == part.cpu) {
        Some(sum) if how != Combine::Mean => {
            sum.value = combine(how, [sum.value, part.value].into_iter());
        }
        _ => sums.push(part),
    }
}
