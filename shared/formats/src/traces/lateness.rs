//! Finding how late rustc has dated its trace.
//!
//! rustc starts the clock of its events, creates its file, and only then reads the time of day. So
//! all its events seem late by one amount: a few hundred microseconds, or far more on a busy machine.
//! That is longer than most queries, which would get their neighbours' samples.
//!
//! A query runs inside a function that has its name. So each sample votes for the amounts that would
//! put it into a query that its stack names, and against those that would put it into any other.
//! Hundreds of samples agree on one amount to within a few microseconds.

use hashbrown::{HashMap, HashSet};
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{FrameId, Run, StackId, StrId, Tables};

use super::process::Process;

/// The amounts that are tried: each multiple of the step, up to the greatest.
const STEP_NS: u64 = 4_000;
const GREATEST_NS: u64 = 50_000_000;
/// A shorter span hardly ever holds a sample.
const SHORTEST_SPAN_NS: u64 = 10_000;
/// More would only take longer.
const MOST_SAMPLES: usize = 2000;
/// With a smaller lead over no lateness at all, the best amount may be chance.
const LEAST_LEAD: i64 = 5;

/// Calls its second argument with each frame of a recorded stack, and with that frame's name.
pub type VisitFrames<'a> = dyn Fn(StackId, &mut dyn FnMut(FrameId, &str)) + 'a;

/// A sample's time, and the passes that its stack names.
type Witness = (u64, Vec<StrId>);

/// `on_clock` gives a time of the trace on the recording's clock, by the trace's own date.
pub(super) fn estimate_ns(
    trace: &Run,
    tables: &Tables,
    on_clock: &dyn Fn(u64) -> u64,
    process: &Process,
    visit_frames: &VisitFrames<'_>,
) -> u64 {
    let witnesses = witnesses(trace, tables, process, visit_frames);
    let named: HashSet<StrId> = witnesses.iter().flat_map(|(_, passes)| passes).copied().collect();
    // For each amount, how many more votes it has than the one before.
    let mut changes = vec![0i64; (GREATEST_NS / STEP_NS) as usize + 1];
    for span in trace.spans.iter().filter(|span| span.duration_ns >= SHORTEST_SPAN_NS) {
        let Some(pass) = pass_name(tables, span.path).filter(|it| named.contains(it)) else {
            continue;
        };
        let (start_ns, end_ns) = (on_clock(span.start_ns), on_clock(span.end_ns()));
        let first =
            witnesses.partition_point(|(at_ns, _)| *at_ns < start_ns.saturating_sub(GREATEST_NS));
        for (at_ns, passes) in witnesses[first..].iter().take_while(|(at_ns, _)| *at_ns < end_ns) {
            let vote = if passes.contains(&pass) { 1 } else { -1 };
            let amount =
                |ns: u64| ns.saturating_sub(*at_ns).min(GREATEST_NS).div_ceil(STEP_NS) as usize;
            changes[amount(start_ns)] += vote;
            changes[amount(end_ns)] -= vote;
        }
    }
    changes.pop();
    let mut sum = 0;
    let votes: Vec<i64> = changes
        .iter()
        .map(|change| {
            sum += change;
            sum
        })
        .collect();
    let most = votes.iter().copied().max().unwrap_or(0);
    if most < votes[0] + LEAST_LEAD {
        return 0;
    }
    let best: Vec<usize> = (0..votes.len()).filter(|amount| votes[*amount] == most).collect();
    best[best.len() / 2] as u64 * STEP_NS
}

fn pass_name(tables: &Tables, path: StackId) -> Option<StrId> {
    Some(tables.frame(tables.split(path)?.1).name)
}

/// The first samples whose stacks name a pass, in time order.
fn witnesses(
    trace: &Run,
    tables: &Tables,
    process: &Process,
    visit_frames: &VisitFrames<'_>,
) -> Vec<Witness> {
    let names = trace.passes.iter().filter_map(|row| pass_name(tables, row.path));
    let ids: HashMap<&str, StrId> = names.map(|name| (tables.string(name), name)).collect();
    let mut by_frame: HashMap<FrameId, Vec<StrId>> = HashMap::new();
    let mut witnesses = Vec::new();
    for sample in process.samples.iter().take(1).flat_map(|list| list.iter()).take(MOST_SAMPLES) {
        let mut passes = Vec::new();
        visit_frames(sample.stack, &mut |frame, name| {
            let in_name = || name.split("::").filter_map(|part| ids.get(part).copied()).collect();
            passes.extend_from_slice(by_frame.entry(frame).or_insert_with(in_name));
        });
        if let Some(time_ns) = sample.time_ns.filter(|_| !passes.is_empty()) {
            witnesses.push((time_ns, passes));
        }
    }
    witnesses.order_by_key(|(time_ns, _)| *time_ns);
    witnesses
}
