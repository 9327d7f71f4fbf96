//! Adding up the rows of one pass over its threads and runs.

use std::collections::BTreeMap;

use perfolio_bundle::{Histogram, Instance, PassTimes, ThreadId};

use super::times::keep_slowest;
use super::{PassRow, PassThread, SlowCall};
use crate::threads::{thread_key, thread_label};
use crate::{CallTree, Distribution, Session};

/// A sum that is unknown as soon as one part is.
pub(super) fn add_known(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    Some(a? + b?)
}

#[derive(Clone)]
pub(super) struct Times {
    calls: Option<u64>,
    pub(super) total_ns: u64,
    self_ns: Option<u64>,
}

impl Default for Times {
    fn default() -> Self {
        Self { calls: Some(0), total_ns: 0, self_ns: Some(0) }
    }
}

impl Times {
    fn add(&mut self, pass: &PassTimes, outermost: bool) {
        self.calls = add_known(self.calls, pass.calls);
        self.self_ns = add_known(self.self_ns, pass.self_ns);
        self.total_ns += if outermost { pass.total_ns } else { 0 };
    }
}

#[derive(Clone, Default)]
pub(super) struct Tally {
    /// The runs that have rows here.
    pub(super) runs: Vec<usize>,
    pub(super) times: Times,
    /// Sampled CPU time and waiting time.
    pub(super) joined: [Option<u64>; 2],
    unfinished: u64,
    durations: Histogram,
    slowest: Vec<(usize, Instance)>,
    threads: BTreeMap<(usize, ThreadId), Times>,
}

impl Tally {
    pub(super) fn add(&mut self, run: usize, pass: &PassTimes, outermost: bool) {
        if self.runs.last() != Some(&run) {
            self.runs.push(run);
        }
        self.times.add(pass, outermost);
        self.unfinished += pass.unfinished;
        pass.durations.iter().for_each(|durations| self.durations.merge(durations));
        for call in &pass.slowest {
            keep_slowest(&mut self.slowest, (run, *call), |(_, call)| call.duration_ns);
        }
        if let Some(thread) = pass.thread {
            self.threads.entry((run, thread)).or_default().add(pass, outermost);
        }
    }

    pub(super) fn row(&self, session: &Session, name: &str) -> PassRow {
        let slow_call = |(run, call): &(usize, Instance)| SlowCall {
            subject: call.subject.map(|subject| session.tables().string(subject).into()),
            run: session.run_labels()[*run].clone(),
            start_ns: call.start_ns,
            duration_ns: call.duration_ns,
        };
        let thread = |((run, thread), times): (&(usize, ThreadId), &Times)| {
            let thread = &session.bundle().runs()[*run].threads[thread.index()];
            let Times { calls, total_ns, self_ns } = *times;
            PassThread {
                key: thread_key(thread),
                name: thread_label(thread),
                calls,
                total_ns,
                self_ns,
            }
        };
        PassRow {
            name: name.into(),
            calls: self.times.calls,
            total_ns: self.times.total_ns,
            self_ns: self.times.self_ns,
            cpu_ns: self.joined[0],
            waiting_ns: self.joined[1],
            unfinished: self.unfinished,
            durations: Distribution::of(&self.durations),
            slowest: self.slowest.iter().map(slow_call).collect(),
            threads: self.threads.iter().map(thread).collect(),
            ..PassRow::default()
        }
    }
}

/// A pass known only by those inside it, as on a thinned timeline, lasted at least as long as they
/// did. Gives such nodes that time, and returns them.
pub(super) fn infer_missing(tree: &CallTree, tallies: &mut [Tally]) -> Vec<usize> {
    let mut in_children = vec![0; tallies.len()];
    let mut missing = Vec::new();
    for (node, tally) in tallies.iter_mut().enumerate().skip(1).rev() {
        if tally.runs.is_empty() {
            tally.times = Times { calls: None, total_ns: in_children[node], self_ns: None };
            missing.push(node);
        }
        in_children[tree.nodes[node].parent as usize] += tally.times.total_ns;
    }
    missing
}
