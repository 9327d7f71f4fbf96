//! The one check of indices, limits and sums that lets everything after it index and add freely.

use hashbrown::HashMap;

use crate::profile::Positions;
use crate::tables::StackNode;
use crate::{
    Bucket, Callsite, Code, CodeOrigin, CodePosition, CodeTarget, Counter, Counters, Folding,
    Frame, HeapPeak, Histogram, Host, Instance, Invalid, Level, MAX_CODE_BYTES, MAX_NAME_BYTES,
    MAX_STACK_DEPTH, Metric, MetricValue, Moment, Note, OpCount, PassTimes, Phase, Point, Process,
    ProcessMemory, Profile, Quality, Reading, Run, RunInfo, Sample, Samples, SentRow, Series,
    SourceFile, Span, Spans, StackId, StrId, Stretch, SubjectTimes, Tables, Thread, Unit, Usage,
    WallClock, assert_fields,
};

// Any value of these is valid, save that a run's label has a limit.
assert_fields! {
    RunInfo {
        label, origin, command, host, started_unix_ms, duration_ns, exit, usage, repeat, abridged,
        labels, pairing,
    }
    Host { name, kernel, architecture, processor, cpus }
    Usage {
        user_ns, system_ns, max_rss_bytes, minor_faults, major_faults, voluntary_switches,
        involuntary_switches,
    }
    Note { severity, text }
    Quality { frequency_hz, lost, throttled, cut, unsampled_ns, has_estimated_stacks }
    Series { cpu, points }
    Point { end_ns, value }
}

pub(crate) fn all(tables: &Tables, runs: &[Run], sources: &[SourceFile]) -> Result<(), Invalid> {
    check_tables(tables)?;
    for SourceFile { path, text: _ } in sources {
        require(has_string(tables, *path), "sources")?;
    }
    for run in runs {
        check_run(tables, run)?;
    }
    check_sums(runs)
}

fn require(holds: bool, part: &'static str) -> Result<(), Invalid> {
    if holds { Ok(()) } else { Err(Invalid::Inconsistent(part)) }
}

fn has_string(tables: &Tables, id: impl Into<Option<StrId>>) -> bool {
    id.into().is_none_or(|id| id.index() < tables.string_count())
}

fn check_name(name: &str) -> Result<(), Invalid> {
    if name.len() > MAX_NAME_BYTES { Err(Invalid::NameTooLong(name.len())) } else { Ok(()) }
}

fn check_unit(unit: &Unit, part: &'static str) -> Result<(), Invalid> {
    let Unit { name, decimals } = unit;
    check_name(name)?;
    require(*decimals <= Unit::MAX_DECIMALS, part)
}

fn check_histogram(histogram: &Histogram, part: &'static str) -> Result<(), Invalid> {
    let Histogram { sum: _, min, max, buckets } = histogram;
    require(min <= max, part)?;
    require(buckets.iter().all(|Bucket { low, high, count: _ }| low <= high), part)?;
    require(buckets.is_sorted_by(|a, b| (a.low, a.high) < (b.low, b.high)), part)
}

fn check_tables(tables: &Tables) -> Result<(), Invalid> {
    let Tables { text: _, text_ends: _, frames, nodes, codes } = tables;
    tables.strings().try_for_each(check_name)?;
    for &Frame { name, module, defined_in, file, line: _, kind: _, inlined: _, partial: _ } in
        frames
    {
        let strings = [Some(name), module, defined_in, file];
        require(strings.into_iter().all(|id| has_string(tables, id)), "frames")?;
    }
    let mut depths = Vec::with_capacity(tables.stack_count());
    depths.push(0u32);
    for StackNode { parent, frame } in nodes {
        require(parent.index() < depths.len() && frame.index() < frames.len(), "stacks")?;
        let depth = depths[parent.index()] + 1;
        if depth as usize > MAX_STACK_DEPTH {
            return Err(Invalid::StackTooDeep);
        }
        depths.push(depth);
    }
    codes.iter().try_for_each(|code| check_code(tables, code))
}

fn check_code(tables: &Tables, code: &Code) -> Result<(), Invalid> {
    const PART: &str = "pieces of machine code";
    let Code { instruction_set: _, address, bytes, origins, targets } = code;
    if bytes.len() > MAX_CODE_BYTES {
        return Err(Invalid::CodeTooLong(bytes.len()));
    }
    require(address.checked_add(bytes.len() as u64).is_some(), PART)?;
    require(origins.first().is_some_and(|first| first.offset == 0), PART)?;
    require(origins.is_sorted_by(|a, b| a.offset < b.offset), PART)?;
    require(targets.is_sorted_by(|a, b| a.offset < b.offset), PART)?;
    for &CodeOrigin { offset, stack } in origins {
        let has_stack = stack != StackId::EMPTY && stack.index() < tables.stack_count();
        require((offset as usize) < bytes.len() && has_stack, PART)?;
    }
    for &CodeTarget { offset, name } in targets {
        require((offset as usize) < bytes.len() && has_string(tables, name), PART)?;
    }
    Ok(())
}

fn check_run(tables: &Tables, run: &Run) -> Result<(), Invalid> {
    let Run {
        info,
        threads,
        profiles,
        passes,
        spans,
        ops,
        callsites,
        metrics,
        counters,
        memory,
        wall,
        notes: _,
        folding,
    } = run;
    check_name(&info.label)?;
    for label in &info.labels {
        check_name(&label.key)?;
        check_name(&label.value)?;
    }
    for Thread { pid: _, tid: _, name, process } in threads {
        check_name(name)?;
        check_name(process)?;
    }
    for Profile { name, unit, kind: _, quality: _, samples } in profiles {
        check_name(name)?;
        check_unit(unit, "samples")?;
        require(samples_are_valid(tables, threads, samples), "samples")?;
    }
    for pass in passes {
        check_pass(tables, threads, pass)?;
    }
    require(spans_are_valid(tables, threads, spans), "spans")?;
    for &OpCount { procedure, op, count: _ } in ops {
        require(has_string(tables, procedure) && has_string(tables, op), "ops")?;
    }
    for Callsite { caller, id: _, calls: _, unique_evals, total_evals } in callsites {
        require(has_string(tables, *caller), "callsites")?;
        require(unique_evals.len() == total_evals.len(), "callsites")?;
    }
    for Metric { name, unit, value } in metrics {
        check_name(name)?;
        check_unit(unit, "metrics")?;
        match value {
            MetricValue::Counter(_) => {}
            MetricValue::Histogram(values) => check_histogram(values, "metrics")?,
        }
    }
    for process in memory {
        check_memory(tables, threads, process)?;
    }
    if let Some(folding) = folding {
        check_folding(tables, threads, folding)?;
    }
    check_wall_clock(wall)?;
    check_counters(counters)
}

fn check_folding(tables: &Tables, threads: &[Thread], folding: &Folding) -> Result<(), Invalid> {
    const PART: &str = "results in a link";
    assert_fields! { Folding { runs, are_repeats, is_inverted, selection, moments, spread, verdict } }
    require(folding.runs > 0, PART)?;
    for &Moment { thread, start_ns: _, duration_ns: _, stack, is_wait: _ } in &folding.moments {
        require(thread.is_none_or(|thread| thread.index() < threads.len()), PART)?;
        require(stack.index() < tables.stack_count(), PART)?;
    }
    let are_finite = |figures: &[Option<f64>]| figures.iter().flatten().all(|it| it.is_finite());
    for table in folding.tables() {
        require(are_finite(&table.wholes), PART)?;
        for row in &table.rows {
            let SentRow { name, pass, unit, figures, verdict: _, has_change: _, is_exact: _ } = row;
            require(has_string(tables, *name) && has_string(tables, *pass), PART)?;
            require(are_finite(figures), PART)?;
            check_unit(unit, PART)?;
        }
    }
    Ok(())
}

fn check_wall_clock(wall: &WallClock) -> Result<(), Invalid> {
    assert_fields! {
        Process {
            name, pid, parent, start_ns, duration_ns, cpu_ns, wall_share_ns, max_rss_bytes, is_critical,
        }
        Stretch { start_ns, duration_ns, wanted_ns, slept_ns, lost_ns, process, process_ns, wait }
    }
    let WallClock { processes, cpus: _, busy: _, stretches } = wall;
    for (process, position) in processes.iter().zip(0..) {
        check_name(&process.name)?;
        require(process.parent < Some(position), "processes")?;
    }
    for stretch in stretches {
        check_name(stretch.wait.as_deref().unwrap_or_default())?;
        require(stretch.process.is_none_or(|at| (at as usize) < processes.len()), "processes")?;
    }
    Ok(())
}

fn check_memory(tables: &Tables, threads: &[Thread], of: &ProcessMemory) -> Result<(), Invalid> {
    const PART: &str = "figures of memory";
    let ProcessMemory { thread, max_resident_bytes: _, file_bytes: _, peak, heap, resident } = of;
    require(thread.index() < threads.len(), PART)?;
    if let Some(HeapPeak { bytes: _, error_bytes: _, time_ns: _, pass: Some(pass) }) = peak {
        require(pass.index() < tables.stack_count(), PART)?;
    }
    let time = |&Level { time_ns, bytes: _ }: &Level| time_ns;
    require(heap.is_sorted_by_key(time) && resident.is_sorted_by_key(time), PART)
}

/// A column of optional ids stores each id plus one, so its greatest value is the number of ids.
fn samples_are_valid(tables: &Tables, threads: &[Thread], samples: &Samples) -> bool {
    assert_fields! { Sample { stack, weight, time_ns, thread, cpu, pass, position } }
    let Samples { rows, stack, weight, time, thread, cpu, pass, positions } = samples;
    let stacks = tables.stack_count() as u64;
    stack.holds(*rows, stacks - 1)
        && weight.holds(*rows, u64::MAX)
        && time.holds(*rows, u64::MAX)
        && thread.holds(*rows, threads.len() as u64)
        && cpu.holds(*rows, 1 << 32)
        && pass.holds(*rows, stacks)
        && positions.as_ref().is_none_or(|columns| positions_are_valid(tables, samples, columns))
}

fn positions_are_valid(tables: &Tables, samples: &Samples, columns: &Positions) -> bool {
    let Positions { code, offset } = columns;
    let is_inside =
        |CodePosition { code, offset }| (offset as usize) < tables.code(code).bytes.len();
    code.holds(samples.rows, tables.codes().len() as u64)
        && offset.holds(samples.rows, u32::MAX.into())
        && samples.iter().filter_map(|sample| sample.position).all(is_inside)
}

fn spans_are_valid(tables: &Tables, threads: &[Thread], spans: &Spans) -> bool {
    assert_fields! { Span { path, thread, start_ns, duration_ns, subject, unfinished } }
    let Spans { dropped: _, rows, path, thread, start, duration, subject, unfinished } = spans;
    (!threads.is_empty() || *rows == 0)
        && path.holds(*rows, tables.stack_count() as u64 - 1)
        && thread.holds(*rows, threads.len().saturating_sub(1) as u64)
        && start.holds(*rows, u64::MAX)
        && duration.holds(*rows, u64::MAX)
        && subject.holds(*rows, tables.string_count() as u64)
        && unfinished.holds(*rows, 1)
        && spans.iter().all(|span| span.path != StackId::EMPTY)
}

fn check_pass(tables: &Tables, threads: &[Thread], pass: &PassTimes) -> Result<(), Invalid> {
    let PassTimes {
        path,
        thread,
        calls: _,
        total_ns: _,
        self_ns: _,
        unfinished: _,
        durations,
        slowest,
        subjects,
    } = pass;
    require(*path != StackId::EMPTY && path.index() < tables.stack_count(), "passes")?;
    require(thread.is_none_or(|thread| thread.index() < threads.len()), "passes")?;
    if let Some(durations) = durations {
        check_histogram(durations, "passes")?;
    }
    for &Instance { subject, start_ns: _, duration_ns: _ } in slowest {
        require(has_string(tables, subject), "passes")?;
    }
    for &SubjectTimes { subject, calls: _, total_ns: _, self_ns: _, grouped_ns: _ } in subjects {
        require(has_string(tables, subject), "subjects")?;
    }
    Ok(())
}

fn check_counters(counters: &Counters) -> Result<(), Invalid> {
    let Counters { events, phases } = counters;
    for Counter { event, unit, combine: _, unavailable: _, series: _ } in events {
        check_name(event)?;
        check_unit(unit, "counters")?;
    }
    for Phase { name, start_ns: _, duration_ns: _, readings } in phases {
        check_name(name)?;
        for &Reading { counter, cpu: _, value: _, coverage } in readings {
            require((counter as usize) < events.len(), "counters")?;
            require(coverage.is_none_or(|share| (0.0..=1.0).contains(&share)), "counters")?;
        }
    }
    Ok(())
}

/// What analysis adds up over all runs must fit 64 bits.
fn check_sums(runs: &[Run]) -> Result<(), Invalid> {
    let mut totals = HashMap::new();
    for profile in runs.iter().flat_map(|run| &run.profiles) {
        let total = totals.entry((&profile.name, &profile.unit)).or_insert(0);
        *total = add(*total, profile.samples.iter().map(|sample| sample.weight), "weights")?;
    }
    let passes = || runs.iter().flat_map(|run| &run.passes);
    add(0, passes().map(|pass| pass.total_ns.max(pass.self_ns.unwrap_or(0))), "pass times")?;
    add(0, passes().map(|pass| pass.unfinished.max(pass.calls.unwrap_or(0))), "pass calls")?;
    let subjects = || passes().flat_map(|pass| &pass.subjects);
    add(0, subjects().map(SubjectTimes::weight_ns), "subject times")?;
    add(0, subjects().map(|times| times.calls), "subject calls")?;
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
