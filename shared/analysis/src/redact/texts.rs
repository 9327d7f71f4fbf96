//! Every text that a run holds itself, rather than as an id into the bundle's strings.
//!
//! This file names every field of every type in a run. A new field fails to compile here until it
//! is either visited or listed as telling nothing about the machine and its user.

use perfolio_bundle::{
    Bucket, Callsite, Counter, Counters, HeapPeak, Histogram, Host, Instance, Label, Level, Metric,
    MetricValue, Note, OpCount, Pairing, PassTimes, Phase, Point, Process, ProcessMemory, Profile,
    Quality, Reading, Run, RunInfo, Sample, Series, Span, Stretch, SubjectTimes, Thread, Unit,
    Usage, WallClock, assert_fields,
};

use super::paths::Form;
use crate::units;

// These hold only numbers and ids. The strings behind the ids are edited as the run is rewritten.
assert_fields! {
    Usage {
        user_ns, system_ns, max_rss_bytes, minor_faults, major_faults, voluntary_switches,
        involuntary_switches,
    }
    Pairing { comparison, is_after, ran_together, stopped_early }
    Quality { frequency_hz, lost, throttled, cut, unsampled_ns, has_estimated_stacks }
    Sample { stack, weight, time_ns, thread, cpu, pass, position }
    PassTimes { path, thread, calls, total_ns, self_ns, unfinished, durations, slowest, subjects }
    SubjectTimes { subject, calls, total_ns, self_ns, grouped_ns }
    Instance { subject, start_ns, duration_ns }
    Span { path, thread, start_ns, duration_ns, subject, unfinished }
    OpCount { procedure, op, count }
    Callsite { caller, id, calls, unique_evals, total_evals }
    Histogram { sum, min, max, buckets }
    Bucket { low, high, count }
    ProcessMemory { thread, max_resident_bytes, file_bytes, peak, heap, resident }
    HeapPeak { bytes, error_bytes, time_ns, pass }
    Level { time_ns, bytes }
    Series { cpu, points }
    Point { end_ns, value }
    Reading { counter, cpu, value, coverage }
}

/// What a text is, which decides what redaction does to it. Any of them may hold a path.
#[derive(Clone, Copy)]
pub(super) enum TextKind {
    /// What something is called, such as a thread or a unit. Selections refer to it by this text.
    Name,
    /// A thread's name. In a link it may quote that of its process.
    ThreadName,
    /// A process's name, which may include an argument: `cc1 big.c`.
    ProcessName,
    /// One word of the command, as its program got it.
    Argument,
    /// A whole command line in one text, as a shell or an imported file has it.
    CommandLine,
    /// Text that may quote the host's name or the command line, such as a note.
    Remark,
    /// A run's label: a program's name, or the path of the file that the run came from.
    Label,
}

impl TextKind {
    pub(super) fn form(self) -> Form {
        match self {
            Self::Name | Self::ThreadName | Self::Remark => Form::Prose,
            Self::ProcessName | Self::CommandLine => Form::Words,
            Self::Argument | Self::Label => Form::Path,
        }
    }
}

/// A copy of all the parts of a run that [`for_each`] looks at.
pub(super) fn without_ids(run: &Run) -> Run {
    let profile = |old: &Profile| Profile::new(&*old.name, old.unit.clone(), old.kind);
    Run {
        info: run.info.clone(),
        threads: run.threads.clone(),
        profiles: run.profiles.iter().map(profile).collect(),
        metrics: run.metrics.clone(),
        counters: run.counters.clone(),
        wall: run.wall.clone(),
        notes: run.notes.clone(),
        ..Run::default()
    }
}

type Visitor<'a> = &'a mut dyn FnMut(TextKind, &mut String);

pub(super) fn for_each(run: &mut Run, visit: Visitor) {
    let Run {
        info,
        threads,
        profiles,
        passes: _,
        spans: _,
        ops: _,
        callsites: _,
        metrics,
        counters,
        memory: _,
        wall,
        notes,
        // Its results quote names of every kind, so redaction drops them.
        folding: _,
    } = run;
    in_info(info, visit);
    for Thread { pid: _, tid: _, name, process } in threads {
        visit(TextKind::ThreadName, name);
        visit(TextKind::ProcessName, process);
    }
    for Profile { name, unit, kind: _, quality: _, samples: _ } in profiles {
        visit(TextKind::Name, name);
        in_unit(unit, visit);
    }
    for Metric { name, unit, value } in metrics {
        let (MetricValue::Counter(_) | MetricValue::Histogram(_)) = value;
        visit(TextKind::Name, name);
        in_unit(unit, visit);
    }
    in_counters(counters, visit);
    in_wall_clock(wall, visit);
    for Note { severity: _, text } in notes {
        visit(TextKind::Remark, text);
    }
}

fn in_info(info: &mut RunInfo, visit: Visitor) {
    let RunInfo {
        label,
        origin,
        command,
        host,
        started_unix_ms: _,
        duration_ns: _,
        exit: _,
        usage: _,
        repeat: _,
        abridged: _,
        labels,
        pairing: _,
    } = info;
    for Label { key, value } in labels {
        visit(TextKind::Remark, key);
        visit(TextKind::Remark, value);
    }
    visit(TextKind::Label, label);
    visit(TextKind::Name, origin);
    // An imported file gives the whole command line as one word, and a shell gets it as one.
    let is_shell = command.first().is_some_and(|program| units::file_name(program).ends_with("sh"));
    let is_one_word = command.len() == 1;
    for (at, word) in command.iter_mut().enumerate() {
        let is_line = is_one_word || is_shell && at > 0;
        visit(if is_line { TextKind::CommandLine } else { TextKind::Argument }, word);
    }
    let Host { name, kernel, architecture, processor, cpus: _ } = host;
    for text in [name, architecture, processor].into_iter().flatten() {
        visit(TextKind::Name, text);
    }
    // A kernel built by hand is often named after its machine.
    if let Some(release) = kernel {
        visit(TextKind::Remark, release);
    }
}

fn in_counters(counters: &mut Counters, visit: Visitor) {
    let Counters { events, phases } = counters;
    for Counter { event, unit, combine: _, unavailable, series: _ } in events {
        visit(TextKind::Name, event);
        in_unit(unit, visit);
        if let Some(reason) = unavailable {
            visit(TextKind::Remark, reason);
        }
    }
    for Phase { name, start_ns: _, duration_ns: _, readings: _ } in phases {
        visit(TextKind::Name, name);
    }
}

fn in_wall_clock(wall: &mut WallClock, visit: Visitor) {
    // All but `name` and `wait` are numbers.
    assert_fields! {
        Process {
            name, pid, parent, start_ns, duration_ns, cpu_ns, wall_share_ns, max_rss_bytes, is_critical,
        }
        Stretch { start_ns, duration_ns, wanted_ns, slept_ns, lost_ns, process, process_ns, wait }
    }
    let WallClock { processes, cpus: _, busy: _, stretches } = wall;
    for process in processes {
        visit(TextKind::ProcessName, &mut process.name);
    }
    for wait in stretches.iter_mut().filter_map(|stretch| stretch.wait.as_mut()) {
        visit(TextKind::Name, wait);
    }
}

fn in_unit(unit: &mut Unit, visit: Visitor) {
    let Unit { name, decimals: _ } = unit;
    visit(TextKind::Name, name);
}
