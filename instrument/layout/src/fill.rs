//! From [`Totals`] to a run of the bundle.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use perfolio_bundle::{
    self as bundle, Bucket, Builder, Frame, FrameKind, Histogram, MetricValue, OpCount,
    PassCounter, PassTimes, Profile, ProfileKind, Run, Sample, StackId, ThreadId, Unit,
};

use crate::{Choice, Distribution, Instance, Totals, merge, v1};

/// Adds the chosen instruments of closed totals to a run. `run_time` turns a time of the
/// instruments' clock into nanoseconds since the run began.
pub fn fill(
    threads: &[(ThreadId, &Totals)],
    choice: &Choice,
    run_time: &dyn Fn(u64) -> u64,
    builder: &mut Builder,
    run: &mut Run,
) {
    let all: Vec<&Totals> = threads.iter().map(|(_, totals)| *totals).collect();
    let mut filler = Filler { builder, run, run_time, room: [u64::MAX; 4], overflowed: false };
    for (thread, totals) in threads.iter().filter(|_| choice.has("passes")) {
        filler.passes(*thread, totals);
    }
    if choice.has("stacks") {
        filler.guest_profiles(threads);
    }
    if choice.has("passes") {
        filler.pass_counters(threads);
    }
    if choice.has("ops") {
        filler.ops(&all);
    }
    if choice.has("callsites") {
        filler.callsites(&all);
    }
    filler.metrics(&all, choice);
    if filler.overflowed {
        run.warn("the instruments' totals add up to more than 64 bits hold, and were cut there");
    }
    merge::warnings(&all).into_iter().for_each(|warning| run.warn(warning));
}

/// Interns the paths that follow those in `paths`, which has one for each pass node of the totals.
pub fn add_pass_paths(totals: &Totals, paths: &mut Vec<StackId>, builder: &mut Builder) {
    for node in totals.passes.iter().skip(paths.len()) {
        let frame = builder.named_frame(&totals.names[node.name], FrameKind::Pass);
        let outer = node.parent.map_or(StackId::EMPTY, |parent| paths[parent]);
        paths.push(builder.push(outer, frame));
    }
}

/// Interns the guest stacks that follow those in `stacks`, which has one for each frame of the totals.
pub fn add_guest_stacks(totals: &Totals, stacks: &mut Vec<StackId>, builder: &mut Builder) {
    for node in totals.frames.iter().skip(stacks.len()) {
        let name = &totals.names[node.name];
        let kind = if name == v1::CUT_FRAME { FrameKind::Marker } else { FrameKind::Guest };
        let file = node.file.map(|file| builder.string(&totals.names[file]));
        let frame = Frame::new(builder.string(name), kind);
        let frame = builder.frame(Frame { file, line: node.line, ..frame });
        let callers = node.parent.map_or(StackId::EMPTY, |parent| stacks[parent]);
        stacks.push(builder.push(callers, frame));
    }
}

/// The sums that a bundle requires to fit 64 bits.
#[derive(Clone, Copy)]
enum Sum {
    PassTimes,
    PassCalls,
    Weights,
    Ops,
}

struct Filler<'a> {
    builder: &'a mut Builder,
    run: &'a mut Run,
    run_time: &'a dyn Fn(u64) -> u64,
    room: [u64; 4],
    overflowed: bool,
}

impl Filler<'_> {
    fn fit(&mut self, sum: Sum, value: u64) -> u64 {
        let room = &mut self.room[sum as usize];
        let granted = value.min(*room);
        *room -= granted;
        self.overflowed |= granted < value;
        granted
    }

    fn passes(&mut self, thread: ThreadId, totals: &Totals) {
        let mut paths = Vec::new();
        add_pass_paths(totals, &mut paths, self.builder);
        for ((node, self_ns), path) in totals.passes.iter().zip(totals.self_times()).zip(paths) {
            if node.calls == 0 && node.total_ns == 0 {
                continue;
            }
            let mut durations = histogram(&totals.distributions[node.durations]);
            node.open.iter().for_each(|open| durations.record(open.duration_ns));
            let mut slowest: Vec<&Instance> = node.slowest.iter().chain(&node.open).collect();
            slowest.sort_by_key(|call| Reverse(call.duration_ns));
            let total_ns = self.fit(Sum::PassTimes, node.total_ns);
            let calls = self.fit(Sum::PassCalls, node.calls);
            let row = PassTimes {
                path,
                thread: Some(thread),
                calls: Some(calls),
                total_ns,
                self_ns: Some(self_ns.min(total_ns)),
                unfinished: u64::from(node.open.is_some()).min(calls),
                durations: Some(durations),
                slowest: slowest.into_iter().map(|call| self.instance(call)).collect(),
                subjects: Vec::new(),
            };
            self.run.passes.push(row);
        }
    }

    /// Makes a profile of each counter that every pass has. Its stacks are the passes' paths.
    fn pass_counters(&mut self, threads: &[(ThreadId, &Totals)]) {
        let nodes =
            || threads.iter().flat_map(|(_, totals)| &totals.passes).filter(|it| it.calls > 0);
        for (at, counter) in PassCounter::ALL.into_iter().enumerate() {
            let counted = nodes().filter(|node| node.counts[at].is_some()).count();
            if counted == 0 {
                continue;
            }
            if counted < nodes().count() {
                let event = counter.event();
                self.run
                    .warn(format!("passes have no {event}: only some threads could count that"));
                continue;
            }
            let mut profile = counter.empty_profile();
            for (thread, totals) in threads {
                let mut paths = Vec::new();
                add_pass_paths(totals, &mut paths, self.builder);
                for (node, path) in totals.passes.iter().zip(paths) {
                    if let Some(count @ 1..) = node.counts[at] {
                        let sample = Sample::new(path, self.fit(Sum::Weights, count));
                        profile.samples.push(Sample {
                            thread: Some(*thread),
                            pass: Some(path),
                            ..sample
                        });
                    }
                }
            }
            self.run.profiles.push(profile);
        }
    }

    fn instance(&mut self, call: &Instance) -> bundle::Instance {
        bundle::Instance {
            subject: (!call.subject.is_empty()).then(|| self.builder.string(&call.subject)),
            start_ns: Some((self.run_time)(call.start)),
            duration_ns: call.duration_ns,
        }
    }

    fn guest_profiles(&mut self, threads: &[(ThreadId, &Totals)]) {
        let mut profiles = BTreeMap::new();
        for (thread, totals) in threads {
            for (path, text) in &totals.sources {
                self.builder.source(&totals.names[*path], text.as_str());
            }
            let unit = totals.unit.map_or("ops", |unit| &totals.names[unit]);
            let mut stacks = Vec::new();
            add_guest_stacks(totals, &mut stacks, self.builder);
            for cell in totals.ops.iter().filter(|cell| cell.count > 0) {
                let op = self.builder.named_frame(&totals.names[cell.name], FrameKind::Op);
                let callers = cell.frame.map_or(StackId::EMPTY, |frame| stacks[frame]);
                let stack = self.builder.push(callers, op);
                let sample = Sample::new(stack, self.fit(Sum::Weights, cell.count));
                let profile = profiles.entry(unit).or_insert_with(|| {
                    Profile::new(format!("guest: {unit}"), Unit::new(unit), ProfileKind::Exact)
                });
                profile.samples.push(Sample { thread: Some(*thread), ..sample });
            }
        }
        self.run.profiles.extend(profiles.into_values());
    }

    fn ops(&mut self, threads: &[&Totals]) {
        for ((procedure, op), count) in merge::ops(threads) {
            let count = self.fit(Sum::Ops, count);
            let (procedure, op) = (Some(self.builder.string(procedure)), self.builder.string(op));
            self.run.ops.push(OpCount { procedure, op, count });
        }
    }

    fn callsites(&mut self, threads: &[&Totals]) {
        for ((caller, id), sums) in merge::callsites(threads) {
            self.run.callsites.push(bundle::Callsite {
                caller: self.builder.string(caller),
                id,
                calls: sums.calls,
                unique_evals: sums.unique,
                total_evals: sums.total,
            });
        }
    }

    fn metrics(&mut self, threads: &[&Totals], choice: &Choice) {
        let counters = merge::counters(threads).into_iter();
        let counters = counters.map(|(key, sum)| (key, MetricValue::Counter(sum)));
        let histograms = merge::histograms(threads).into_iter();
        let histograms =
            histograms.map(|(key, values)| (key, MetricValue::Histogram(histogram(&values))));
        for ((name, unit), value) in counters.chain(histograms) {
            if choice.has(name) {
                let (name, unit) = (name.to_owned(), Unit::new(unit));
                self.run.metrics.push(bundle::Metric { name, unit, value });
            }
        }
    }
}

fn histogram(values: &Distribution) -> Histogram {
    let Some((min, max)) = values.extremes() else { return Histogram::default() };
    let buckets = values.buckets().map(|(bounds, count)| Bucket {
        low: *bounds.start(),
        high: *bounds.end(),
        count,
    });
    Histogram { sum: values.sum, min, max, buckets: buckets.collect() }
}
