//! The one check of indices, limits and sums that lets everything after it index and add freely.

use hashbrown::HashMap;

use crate::{
    Histogram, Invalid, MAX_NAME_BYTES, MAX_STACK_DEPTH, MetricValue, PassTimes, Run, SourceFile,
    StackId, StrId, Tables, Unit,
};

pub(crate) fn all(tables: &Tables, runs: &[Run], sources: &[SourceFile]) -> Result<(), Invalid> {
    shared_tables(tables)?;
    require(sources.iter().all(|source| has_strings(tables, [source.path])), "sources")?;
    runs.iter().try_for_each(|run| indices(tables, run))?;
    short_enough(runs.iter().flat_map(names))?;
    sums(runs)
}

fn require(holds: bool, part: &'static str) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid::Inconsistent(part)) }
}

fn has_strings(tables: &Tables, ids: impl IntoIterator<Item = StrId>) -> bool {
    ids.into_iter().all(|id| id.index() < tables.string_count())
}

fn short_enough<'a>(names: impl Iterator<Item = &'a str>) -> Result<(), Invalid> {
    let too_long = names.map(str::len).find(|length| *length > MAX_NAME_BYTES);
    too_long.map_or(Ok(()), |length| Err(Invalid::NameTooLong(length)))
}

/// The names that are not interned.
fn names(run: &Run) -> impl Iterator<Item = &str> {
    let Run { info, threads, profiles, metrics, counters, .. } = run;
    (threads.iter().flat_map(|thread| [&thread.name, &thread.process]))
        .chain(profiles.iter().flat_map(|profile| [&profile.name, &profile.unit.name]))
        .chain(metrics.iter().flat_map(|metric| [&metric.name, &metric.unit.name]))
        .chain(counters.events.iter().flat_map(|counter| [&counter.event, &counter.unit.name]))
        .chain(counters.phases.iter().map(|phase| &phase.name))
        .chain([&info.label])
        .map(String::as_str)
}

fn shared_tables(tables: &Tables) -> Result<(), Invalid> {
    short_enough(tables.strings())?;
    for frame in &tables.frames {
        require(
            has_strings(tables, [Some(frame.name), frame.module, frame.file].into_iter().flatten()),
            "frames",
        )?;
    }
    let mut depths = Vec::with_capacity(tables.stack_count());
    depths.push(0u32);
    for node in &tables.nodes {
        require(
            node.parent.index() < depths.len() && node.frame.index() < tables.frames.len(),
            "stacks",
        )?;
        let depth = depths[node.parent.index()] + 1;
        if depth as usize > MAX_STACK_DEPTH {
            return Err(Invalid::StackTooDeep);
        }
        depths.push(depth);
    }
    Ok(())
}

fn indices(tables: &Tables, run: &Run) -> Result<(), Invalid> {
    let (stacks, threads) = (tables.stack_count() as u64, run.threads.len() as u64);
    let unit = |unit: &Unit| unit.decimals <= Unit::MAX_DECIMALS;
    for profile in &run.profiles {
        require(unit(&profile.unit) && profile.samples.is_valid(stacks, threads), "samples")?;
    }
    require(run.passes.iter().all(|pass| pass_is_valid(tables, run, pass)), "passes")?;
    require(run.spans.is_valid(stacks, threads, tables.string_count() as u64), "spans")?;
    require(
        run.ops.iter().all(|row| has_strings(tables, row.procedure.into_iter().chain([row.op]))),
        "ops",
    )?;
    for site in &run.callsites {
        require(
            has_strings(tables, [site.caller]) && site.unique_evals.len() == site.total_evals.len(),
            "callsites",
        )?;
    }
    for metric in &run.metrics {
        let broken =
            matches!(&metric.value, MetricValue::Histogram(histogram) if !histogram.is_valid());
        require(unit(&metric.unit) && !broken, "metrics")?;
    }
    require(run.counters.events.iter().all(|counter| unit(&counter.unit)), "counters")?;
    for reading in run.counters.phases.iter().flat_map(|phase| &phase.readings) {
        let covered = reading.coverage.is_none_or(|share| (0.0..=1.0).contains(&share));
        require(covered && (reading.counter as usize) < run.counters.events.len(), "counters")?;
    }
    Ok(())
}

fn pass_is_valid(tables: &Tables, run: &Run, pass: &PassTimes) -> bool {
    pass.path != StackId::EMPTY
        && pass.path.index() < tables.stack_count()
        && pass.thread.is_none_or(|thread| thread.index() < run.threads.len())
        && pass.durations.as_ref().is_none_or(Histogram::is_valid)
        && has_strings(tables, pass.slowest.iter().filter_map(|instance| instance.subject))
}

fn sums(runs: &[Run]) -> Result<(), Invalid> {
    let mut totals = HashMap::new();
    for profile in runs.iter().flat_map(|run| &run.profiles) {
        let total = totals.entry((&profile.name, &profile.unit)).or_insert(0);
        *total = add(*total, profile.samples.iter().map(|sample| sample.weight), "weights")?;
    }
    let passes = || runs.iter().flat_map(|run| &run.passes);
    add(0, passes().map(|pass| pass.total_ns.max(pass.self_ns.unwrap_or(0))), "pass times")?;
    add(0, passes().map(|pass| pass.unfinished.max(pass.calls.unwrap_or(0))), "pass calls")?;
    add(
        0,
        runs.iter().flat_map(|run| run.spans.iter()).map(|span| span.duration_ns),
        "span times",
    )?;
    add(0, runs.iter().flat_map(|run| &run.ops).map(|row| row.count), "op counts")?;
    Ok(())
}

fn add(
    start: u64,
    mut values: impl Iterator<Item = u64>,
    what: &'static str,
) -> Result<u64, Invalid> {
    values.try_fold(start, u64::checked_add).ok_or(Invalid::Overflow(what))
}
