//! Finding a trace's threads among those of the recorded process.
//!
//! clang writes the kernel's thread ids. rustc numbers its threads itself, so each is matched to the
//! kernel thread that was at work over the same stretch of time:
//!
//! ```text
//! in the trace      3  ━━━━━━━━━━━━━━━━━━━━━━━━━━━━      6  ━━━━━━━━━━━━
//! recorded      rustc  s s s s s s s s s s  . . . s      opt cgu.0  s s s s s s
//!               rustc s . . . . . . . . . . . . . . s    (the first thread, which only waits)
//! ```
//!
//! The workers of several codegen units may start and end together. They are told apart by their
//! names, which end as the name of the unit does.

use hashbrown::{HashMap, HashSet};
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{Run, Tables, Thread, ThreadId};

use super::process::Process;

/// How long a thread may have run before its first sample, and after its last.
const SLACK_NS: u64 = 500_000;
/// What a thread with no sample scores at best. It loses to one that has samples at the right time.
const UNSAMPLED_SCORE: f64 = 0.1;
/// A worse match is no match.
const LEAST_SCORE: f64 = 0.02;

/// From a first time to a last.
type Stretch = (u64, u64);

#[derive(Default)]
struct Traced<'a> {
    stretch: Option<Stretch>,
    /// The subjects of its outermost spans.
    subjects: HashSet<&'a str>,
}

#[derive(Default)]
struct Recorded {
    stretch: Option<Stretch>,
    sample_times: Vec<u64>,
}

pub(super) fn is_from_rustc(trace: &Run) -> bool {
    trace.info.origin.starts_with("rustc")
}

/// For each of the trace's threads, its id in `listed`. One that is not found there is added.
pub(super) fn find(
    trace: &Run,
    on_clock: &dyn Fn(u64) -> u64,
    tables: &Tables,
    process: &Process,
    listed: &mut Vec<Thread>,
) -> Vec<ThreadId> {
    let has_own_numbers = is_from_rustc(trace);
    let found = if has_own_numbers {
        by_time(&traced(trace, on_clock, tables), process, listed)
    } else {
        by_id(trace, process, listed)
    };
    let sibling = process.threads.first().map(|id| listed[id.index()].clone()).unwrap_or_default();
    let mut ids = Vec::new();
    for (thread, found) in trace.threads.iter().zip(found) {
        ids.push(found.unwrap_or_else(|| {
            let (tid, name) = match thread.tid {
                Some(number) if has_own_numbers => (None, format!("rustc's thread {number}")),
                tid => (tid, thread.name.clone()),
            };
            listed.push(Thread { tid, name, ..sibling.clone() });
            ThreadId(listed.len() as u32 - 1)
        }));
    }
    ids
}

fn by_id(trace: &Run, process: &Process, listed: &[Thread]) -> Vec<Option<ThreadId>> {
    let ids: HashMap<_, _> =
        process.threads.iter().map(|id| (listed[id.index()].tid, *id)).collect();
    // An entry without an id stands for all the threads of the process.
    trace.threads.iter().map(|thread| ids.get(&thread.tid).or(ids.get(&None)).copied()).collect()
}

/// Pairs the threads off, the best matches first.
fn by_time(traced: &[Traced<'_>], process: &Process, listed: &[Thread]) -> Vec<Option<ThreadId>> {
    let mut pairs = Vec::new();
    for (id, recorded) in recorded(process) {
        for (position, traced) in traced.iter().enumerate() {
            let score = score(traced, &recorded, &listed[id.index()].name);
            if score >= LEAST_SCORE {
                pairs.push((score, position, id));
            }
        }
    }
    pairs.order_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let (mut found, mut taken) = (vec![None; traced.len()], HashSet::new());
    for (_, position, id) in pairs {
        if found[position].is_none() && taken.insert(id) {
            found[position] = Some(id);
        }
    }
    found
}

/// Up to 1 for the same stretch with every sample inside, and 1 more for the same codegen unit.
fn score(traced: &Traced<'_>, recorded: &Recorded, name: &str) -> f64 {
    let (Some((start, end)), Some((first, last))) = (traced.stretch, recorded.stretch) else {
        return 0.0;
    };
    let (start, end) = (start.saturating_sub(SLACK_NS), end.saturating_add(SLACK_NS));
    let (first, last) = (first.saturating_sub(SLACK_NS), last.saturating_add(SLACK_NS));
    let both_ns = end.min(last).saturating_sub(start.max(first));
    if both_ns == 0 {
        return 0.0;
    }
    let overlap = both_ns as f64 / (end.max(last) - start.min(first)) as f64;
    let times = &recorded.sample_times;
    let inside = times.partition_point(|at| *at <= end) - times.partition_point(|at| *at < start);
    let share = if times.is_empty() { UNSAMPLED_SCORE } else { inside as f64 / times.len() as f64 };
    let is_same_unit = name
        .split_once(' ')
        .is_some_and(|(_, unit)| traced.subjects.iter().any(|subject| names_unit(unit, subject)));
    overlap * share + if is_same_unit { 1.0 } else { 0.0 }
}

/// A worker's name has `cgu.3` for the unit `app.1f2e-cgu.3`. In an incremental build units are
/// named by a hash, and the kernel keeps only its start.
fn names_unit(unit: &str, subject: &str) -> bool {
    match unit.starts_with("cgu") {
        true => subject.ends_with(unit),
        false => !unit.is_empty() && subject.starts_with(unit),
    }
}

fn traced<'a>(trace: &Run, on_clock: &dyn Fn(u64) -> u64, tables: &'a Tables) -> Vec<Traced<'a>> {
    let mut threads: Vec<Traced<'_>> = trace.threads.iter().map(|_| Traced::default()).collect();
    for span in trace.spans.iter().filter(|span| tables.walk(span.path).nth(1).is_none()) {
        let thread = &mut threads[span.thread.index()];
        widen(&mut thread.stretch, on_clock(span.start_ns), on_clock(span.end_ns()));
        // A worker has a few. The main thread has thousands, and is no worker.
        if thread.subjects.len() < 4 {
            thread.subjects.extend(span.subject.map(|subject| tables.string(subject)));
        }
    }
    threads
}

fn recorded(process: &Process) -> HashMap<ThreadId, Recorded> {
    let mut threads: HashMap<ThreadId, Recorded> = HashMap::new();
    for sample in process.samples.iter().take(1).flat_map(|list| list.iter()) {
        if let (Some(id), Some(time_ns)) = (sample.thread, sample.time_ns) {
            let thread = threads.entry(id).or_default();
            widen(&mut thread.stretch, time_ns, time_ns);
            thread.sample_times.push(time_ns);
        }
    }
    for wait in process.waits.iter() {
        if let (Some(id), Some(time_ns)) = (wait.thread, wait.time_ns) {
            let end_ns = time_ns.saturating_add(wait.weight);
            widen(&mut threads.entry(id).or_default().stretch, time_ns, end_ns);
        }
    }
    threads.values_mut().for_each(|thread| thread.sample_times.sort_unstable());
    threads
}

fn widen(stretch: &mut Option<Stretch>, from_ns: u64, to_ns: u64) {
    let (first, last) = stretch.unwrap_or((from_ns, to_ns));
    *stretch = Some((first.min(from_ns), last.max(to_ns)));
}
