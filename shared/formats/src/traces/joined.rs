//! The traces that have been joined to one run.

use indexmap::IndexMap;
use perfolio_bundle::{
    Builder, FrameId, FrameKind, Metric, MetricValue, Note, PassTimes, Run, Sample, Severity, Span,
    StackId, Tables, Thread, Unit,
};

use super::kept::{Kept, Limits};
use super::lateness::{self, VisitFrames};
use super::moments::Moments;
use super::process::Process;
use super::threads;

/// Each trace may have warnings of its own, and a build has a thousand traces.
const MOST_WARNINGS: usize = 3;

/// What one compiler process wrote about its passes.
pub struct Trace<'a> {
    /// The trace, as its reader made it.
    pub run: &'a Run,
    /// The tables that `run` refers to.
    pub tables: &'a Tables,
    /// Gives a path of `tables` its id in the recording's tables.
    pub path: &'a dyn Fn(StackId) -> StackId,
}

/// What a join needs of the run that was recorded.
pub struct Recording<'a> {
    /// When it began, in nanoseconds since 1970.
    pub start_unix_ns: u64,
    /// Its threads. It gains those of a trace that it has not seen.
    pub threads: &'a mut Vec<Thread>,
    /// Reads its stacks.
    pub visit_frames: &'a VisitFrames<'a>,
}

/// Holds the passes of any number of traces in bounded memory, until they are put into the run.
#[derive(Default)]
pub struct JoinedTraces {
    kept: Kept,
    counters: IndexMap<String, (Unit, u64)>,
    warnings: Vec<Note>,
    /// How many traces had no times of day.
    undated: usize,
}

impl JoinedTraces {
    /// Like `default`, with every limit divided by `divisor`, so that a test can reach them.
    #[doc(hidden)]
    pub fn with_limits_divided_by(divisor: usize) -> Self {
        Self { kept: Kept::new(Limits::divided_by(divisor)), ..Self::default() }
    }

    /// Takes in a trace, and gives the samples and waits of its process their passes.
    pub fn add(&mut self, trace: &Trace<'_>, process: &mut Process, recording: Recording<'_>) {
        let Recording { start_unix_ns, threads, visit_frames } = recording;
        let started_ms = trace.run.info.started_unix_ms;
        let mut shift_ns =
            i128::from(started_ms.unwrap_or(0)) * 1_000_000 - i128::from(start_unix_ns);
        if threads::is_from_rustc(trace.run) {
            let as_dated = |time_ns| shifted(time_ns, shift_ns);
            shift_ns -= i128::from(lateness::estimate_ns(
                trace.run,
                trace.tables,
                &as_dated,
                process,
                visit_frames,
            ));
        }
        let on_clock = |time_ns| shifted(time_ns, shift_ns);
        let thread_ids = threads::find(trace.run, &on_clock, trace.tables, process, threads);
        if started_ms.is_some() {
            let mut moments = Moments::of(process, &thread_ids);
            for span in trace.run.spans.iter() {
                let start_ns = on_clock(span.start_ns);
                let duration_ns = on_clock(span.end_ns()) - start_ns;
                let (path, thread) = ((trace.path)(span.path), thread_ids[span.thread.index()]);
                let span = Span { path, thread, start_ns, duration_ns, ..span };
                self.kept.add_span(span, moments.cover(&span), trace.tables);
            }
            moments.tag(process);
        } else {
            self.undated += 1;
        }
        let main_thread = thread_ids.first().or(process.threads.first()).copied();
        for row in &trace.run.passes {
            let thread = row.thread.map(|thread| thread_ids[thread.index()]).or(main_thread);
            let mut row = PassTimes { path: (trace.path)(row.path), thread, ..row.clone() };
            for call in &mut row.slowest {
                call.start_ns = call.start_ns.map(on_clock);
            }
            self.kept.add_row(row, trace.tables);
        }
        self.kept.make_room();
        self.add_counters_and_warnings(trace.run);
    }

    /// Whether no trace has had a pass.
    pub fn is_empty(&self) -> bool {
        self.kept.is_empty()
    }

    /// Adds the passes, spans, counters and notes to the run. Their subjects are interned in
    /// `builder`; without one they are left out.
    pub fn fill(&self, run: &mut Run, builder: Option<&mut Builder>) {
        self.kept.fill(run, builder);
        for (name, (unit, sum)) in &self.counters {
            let (name, unit) = (name.clone(), unit.clone());
            run.metrics.push(Metric { name, unit, value: MetricValue::Counter(*sum) });
        }
        if self.undated > 0 {
            run.inform(
                "GCC's table of pass times has no times of day, so it is not joined to the samples: \
                 its passes belong to their process, but have no flamegraph, CPU time or timeline.",
            );
        }
        run.notes.extend(self.warnings.iter().cloned());
    }

    fn add_counters_and_warnings(&mut self, trace: &Run) {
        for Metric { name, unit, value } in &trace.metrics {
            if let MetricValue::Counter(value) = value {
                let (_, sum) = self.counters.entry(name.clone()).or_insert((unit.clone(), 0));
                *sum = sum.saturating_add(*value);
            }
        }
        for note in trace.notes.iter().filter(|note| note.severity == Severity::Warning) {
            if self.warnings.len() < MOST_WARNINGS && !self.warnings.contains(note) {
                self.warnings.push(note.clone());
            }
        }
    }
}

fn shifted(time_ns: u64, shift_ns: i128) -> u64 {
    (i128::from(time_ns) + shift_ns).clamp(0, u64::MAX.into()) as u64
}

/// A wait without a native stack has its passes and then a marker or two, so its stack changes when
/// it gets its passes.
pub fn put_wait_under_pass(wait: Sample, builder: &mut Builder) -> Sample {
    let frames: Vec<_> = builder.tables().walk(wait.stack).take(3).collect();
    let is_marker = |frame: &FrameId| builder.tables().frame(*frame).kind == FrameKind::Marker;
    match wait.pass {
        Some(pass) if frames.len() <= 2 && frames.iter().all(is_marker) => {
            let stack = frames.into_iter().rev().fold(pass, |above, it| builder.push(above, it));
            Sample { stack, ..wait }
        }
        _ => wait,
    }
}
