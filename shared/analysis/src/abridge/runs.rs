//! Joining runs where there is no room to keep them apart, as for the many files of one build.

use std::collections::BTreeMap;

use perfolio_bundle::{Counters, OpCount, Phase, Profile, Reading, Run, RunInfo, Sample};

use super::{View, rows};
use crate::counters::combine;
use crate::{Session, units};

const ROOM_PER_RUN: usize = 24;

/// The runs of the copy, each as the runs that it is made of.
pub(super) fn groups(session: &Session, view: &View, detail: usize) -> Vec<Vec<usize>> {
    let all = 0..session.run_labels().len();
    let selection = &view.selection;
    let needs_axis = selection.time.is_some()
        || selection.phase.is_some()
        || selection.process.is_some()
        || selection.thread.is_some();
    if all.len() * ROOM_PER_RUN <= detail || (needs_axis && selection.run.is_none()) {
        return all.map(|run| vec![run]).collect();
    }
    let (chosen, rest): (Vec<usize>, _) =
        all.partition(|run| selection.run.as_ref() == Some(&session.run_labels()[*run]));
    [chosen, rest].into_iter().filter(|group| !group.is_empty()).collect()
}

/// The sum of abridged runs that have no threads or times.
pub(super) fn join(mut parts: Vec<Run>) -> Run {
    if parts.len() <= 1 {
        return parts.pop().unwrap_or_default();
    }
    let mut sum = Run { info: info(&parts), ..Run::default() };
    let mut ops = BTreeMap::new();
    for part in parts {
        part.profiles.into_iter().for_each(|profile| add_profile(&mut sum.profiles, profile));
        part.ops
            .iter()
            .for_each(|row| *ops.entry((row.procedure, row.op)).or_insert(0) += row.count);
        add_counters(&mut sum.counters, part.counters);
        sum.passes.extend(part.passes);
        sum.spans.dropped = sum.spans.dropped.saturating_add(part.spans.dropped);
        sum.callsites.extend(part.callsites);
        sum.metrics.extend(part.metrics);
        for note in part.notes {
            if !sum.notes.contains(&note) {
                sum.notes.push(note);
            }
        }
    }
    sum.passes = rows::add_up(sum.passes);
    sum.ops =
        ops.into_iter().map(|((procedure, op), count)| OpCount { procedure, op, count }).collect();
    for profile in &mut sum.profiles {
        let mut weights = BTreeMap::new();
        profile.samples.iter().for_each(|sample| {
            *weights.entry((sample.pass, sample.cpu, sample.stack)).or_insert(0) += sample.weight
        });
        profile.samples = weights
            .into_iter()
            .map(|((pass, cpu, stack), weight)| Sample { pass, cpu, ..Sample::new(stack, weight) })
            .collect();
    }
    sum
}

fn info(parts: &[Run]) -> RunInfo {
    let first = &parts[0].info;
    let shared = |same: fn(&RunInfo, &RunInfo) -> bool| {
        if parts.iter().all(|part| same(&part.info, first)) {
            first.clone()
        } else {
            RunInfo::default()
        }
    };
    RunInfo {
        label: units::counted(parts.len() as u64, "run"),
        origin: shared(|a, b| a.origin == b.origin).origin,
        command: shared(|a, b| a.command == b.command).command,
        host: shared(|a, b| a.host == b.host).host,
        exit: shared(|a, b| a.exit == b.exit).exit,
        duration_ns: parts
            .iter()
            .filter_map(|part| part.info.duration_ns)
            .reduce(u64::saturating_add),
        abridged: true,
        ..RunInfo::default()
    }
}

fn add_profile(sums: &mut Vec<Profile>, part: Profile) {
    let Some(sum) = sums.iter_mut().find(|sum| (&sum.name, &sum.unit) == (&part.name, &part.unit))
    else {
        return sums.push(part);
    };
    part.samples.iter().for_each(|sample| sum.samples.push(sample));
    let (sum, part) = (&mut sum.quality, part.quality);
    let faults = [&mut sum.lost, &mut sum.throttled, &mut sum.cut, &mut sum.unsampled_ns];
    for (sum, part) in
        faults.into_iter().zip([part.lost, part.throttled, part.cut, part.unsampled_ns])
    {
        *sum = sum.iter().copied().chain(part).reduce(u64::saturating_add);
    }
}

/// Phases of one name become one, and lose their place in time.
fn add_counters(sum: &mut Counters, part: Counters) {
    let mut positions = Vec::new();
    for mut counter in part.events {
        counter.series.clear();
        let known = sum
            .events
            .iter()
            .position(|known| (&known.event, &known.unit) == (&counter.event, &counter.unit));
        positions.push(known.unwrap_or(sum.events.len()));
        sum.events.extend(known.is_none().then_some(counter));
    }
    for phase in part.phases {
        let known = sum.phases.iter().position(|known| known.name == phase.name);
        let at = known.unwrap_or(sum.phases.len());
        sum.phases.extend(known.is_none().then(|| Phase {
            name: phase.name,
            start_ns: None,
            duration_ns: None,
            readings: Vec::new(),
        }));
        let joined = &mut sum.phases[at];
        joined.duration_ns =
            joined.duration_ns.into_iter().chain(phase.duration_ns).reduce(u64::saturating_add);
        for reading in phase.readings {
            let position = positions[reading.counter as usize];
            let (reading, how) =
                (Reading { counter: position as u32, ..reading }, sum.events[position].combine);
            let same = joined
                .readings
                .iter_mut()
                .find(|known| (known.counter, known.cpu) == (reading.counter, reading.cpu));
            match same.filter(|_| how != perfolio_bundle::Combine::Mean) {
                Some(known) => known.value = combine(how, [known.value, reading.value].into_iter()),
                None => joined.readings.push(reading),
            }
        }
    }
}
