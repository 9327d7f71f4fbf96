//! Joins the traces of compilers to the recording during which they were made.

use hashbrown::{HashMap, HashSet};
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{Builder, KindMeaning, Run, RunInfo, Samples, ThreadId};

use crate::error::Result;
use crate::join::Join;
use crate::runs::ImportedRun;
use crate::traces::{JoinedTraces, Process, Recording, Trace, put_wait_under_pass};

/// A trace goes to the recording that saw its process at its time of day.
pub(super) struct TraceJoin;

impl Join for TraceJoin {
    fn is_supplement(&self, imported: &ImportedRun) -> bool {
        let run = &imported.run;
        run.info.origin != RunInfo::RECORDED
            && run.profiles.is_empty()
            && !run.spans.is_empty()
            && unix_ms(run).is_some()
            && only_process(run).is_some()
    }

    fn find_base(&self, supplement: &ImportedRun, runs: &[ImportedRun]) -> Result<Option<usize>> {
        let trace = &supplement.run;
        let Some((start_ms, end_ms)) = unix_ms(trace) else { return Ok(None) };
        let pid = only_process(trace);
        Ok(runs.iter().position(|ImportedRun { run, .. }| {
            run.info.origin == RunInfo::RECORDED
                && !run.info.abridged
                && unix_ms(run)
                    .is_some_and(|(from, to)| (from..=to).contains(&start_ms.midpoint(end_ms)))
                && run.threads.iter().any(|thread| thread.pid == pid)
        }))
    }

    /// Each join goes through all the samples, so the traces of a build are joined at once.
    fn join(&self, supplement: ImportedRun, base: &mut ImportedRun, _: &mut Builder) -> Result<()> {
        base.put_off.push(supplement.run);
        Ok(())
    }

    fn finish(&self, runs: &mut [ImportedRun], builder: &mut Builder) {
        let has_recording = runs.iter().any(|it| it.run.info.origin == RunInfo::RECORDED);
        for imported in runs {
            let traces = std::mem::take(&mut imported.put_off);
            if !traces.is_empty() {
                join_all(traces, &mut imported.run, builder);
            } else if has_recording && imported.format.is_some() && self.is_supplement(imported) {
                imported.run.warn(
                    "The trace is not joined to the recording, which did not see its process at \
                     its time of day.",
                );
            }
        }
    }
}

/// A run's start and end, in milliseconds since 1970.
fn unix_ms(run: &Run) -> Option<(u64, u64)> {
    let start = run.info.started_unix_ms?;
    Some((start, start.saturating_add(run.info.duration_ns?.div_ceil(1_000_000))))
}

/// The id of the process that all of a run's threads belong to.
fn only_process(run: &Run) -> Option<i64> {
    let pid = run.threads.first()?.pid?;
    run.threads.iter().all(|thread| thread.pid == Some(pid)).then_some(pid)
}

fn join_all(traces: Vec<Run>, run: &mut Run, builder: &mut Builder) {
    let count = traces.len();
    let traces = without_repeats(traces, run);
    if traces.len() < count {
        let skipped = count - traces.len();
        run.warn(format!(
            "Skipped {skipped} of the traces: the recording has their passes already."
        ));
    }
    let mut processes = take_processes(&traces, run);
    let start_unix_ns = run.info.started_unix_ms.unwrap_or(0).saturating_mul(1_000_000);
    let mut joined = JoinedTraces::default();
    for trace in &traces {
        let Some(process) = processes.get_mut(&only_process(trace)) else { continue };
        let tables = builder.tables();
        let recording = Recording {
            start_unix_ns,
            threads: &mut run.threads,
            visit_frames: &|stack, visit| {
                tables.walk(stack).for_each(|frame| visit(frame, tables.frame_name(frame)))
            },
        };
        joined.add(&Trace { run: trace, tables, path: &|path| path }, process, recording);
    }
    give_back(processes.into_values().collect(), run, builder);
    joined.fill(run, Some(builder));
    match &traces[..] {
        [] => {}
        [trace] => {
            run.inform(format!("The passes come from a trace, read as {}.", trace.info.origin))
        }
        _ => run.inform(format!("The passes come from {} traces.", traces.len())),
    }
}

/// Leaves out each trace whose process has passes at the same time, in the run or an earlier trace.
/// A long build uses a process id more than once.
fn without_repeats(mut traces: Vec<Run>, run: &Run) -> Vec<Run> {
    let start_ms = run.info.started_unix_ms.unwrap_or(0);
    let mut by_thread: HashMap<ThreadId, u64> = HashMap::new();
    for span in run.spans.iter() {
        let middle_ms = start_ms.saturating_add(span.start_ns.midpoint(span.end_ns()) / 1_000_000);
        by_thread.entry(span.thread).or_insert(middle_ms);
    }
    let mut busy_ms: HashMap<Option<i64>, Vec<u64>> = HashMap::new();
    for (thread, time_ms) in by_thread {
        busy_ms.entry(run.threads[thread.index()].pid).or_default().push(time_ms);
    }
    traces.retain(|trace| {
        let (from, to) = unix_ms(trace).unwrap_or_default();
        let times = busy_ms.entry(only_process(trace)).or_default();
        let is_new = !times.iter().any(|time_ms| (from..=to).contains(time_ms));
        times.push(from.midpoint(to));
        is_new
    });
    traces
}

/// Moves the samples of the traces' processes out of the run.
fn take_processes(traces: &[Run], run: &mut Run) -> HashMap<Option<i64>, Process> {
    let pids: HashSet<_> = traces.iter().map(only_process).collect();
    let mut processes: HashMap<_, Process> = HashMap::new();
    for (id, thread) in (0..).zip(&run.threads).filter(|(_, thread)| pids.contains(&thread.pid)) {
        let process = processes.entry(thread.pid).or_default();
        process.threads.push(ThreadId(id));
        process.samples.resize(run.profiles.len(), Samples::default());
    }
    for (position, profile) in run.profiles.iter_mut().enumerate() {
        let are_waits = KindMeaning::of(profile.kind).samples_are_waits;
        for sample in std::mem::take(&mut profile.samples).iter() {
            let pid = sample.thread.and_then(|thread| run.threads[thread.index()].pid);
            match processes.get_mut(&pid) {
                Some(process) if are_waits => process.waits.push(sample),
                Some(process) => process.samples[position].push(sample),
                None => profile.samples.push(sample),
            }
        }
    }
    processes
}

fn give_back(mut processes: Vec<Process>, run: &mut Run, builder: &mut Builder) {
    processes.order_by_key(|process| process.threads.first().copied());
    for (position, profile) in run.profiles.iter_mut().enumerate() {
        let are_waits = KindMeaning::of(profile.kind).samples_are_waits;
        for process in &mut processes {
            let samples =
                if are_waits { &mut process.waits } else { &mut process.samples[position] };
            for sample in std::mem::take(samples).iter() {
                profile.samples.push(if are_waits {
                    put_wait_under_pass(sample, builder)
                } else {
                    sample
                });
            }
        }
    }
}
