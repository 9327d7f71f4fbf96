//! A profile's weight by process and by run: which compilation of a build took most.

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{Sample, Thread, ThreadId};

use crate::sorting::OrderByKey;
use crate::threads::process_name;
use crate::{ProfileInfo, Selection, Session, TimeRange};

/// How long a sample lasts when its weight is no time.
const NOMINAL_SAMPLE_NS: u64 = 1_000_000;

/// The weight of everything that has one name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// A process's name or a run's label, which a [`Selection`] accepts.
    pub name: String,
    /// How many processes or runs have that name and some weight; `None` where a link merged them.
    pub members: Option<u64>,
    /// Their weight.
    pub weight: u64,
}

/// The selected weight of one thread of one run, or of that run's samples that name no thread.
#[derive(Clone, Copy)]
pub(crate) struct ThreadWeight<'a> {
    pub(crate) run: usize,
    pub(crate) thread: Option<&'a Thread>,
    pub(crate) weight: u64,
    /// From its first sample or span to its last.
    pub(crate) active: Option<TimeRange>,
    /// Its [`thread_position`].
    pub(crate) position: usize,
}

impl Session {
    /// The selected weight by process name, heaviest first; empty for a profile without threads.
    pub fn processes(&self, profile: usize, selection: &Selection) -> Vec<Part> {
        let mut by_name: HashMap<&str, (HashSet<_>, u64)> = HashMap::new();
        for ThreadWeight { run, thread, weight, .. } in self.busy_threads(profile, selection) {
            let Some(thread) = thread else { continue };
            let (members, sum) = by_name.entry(process_name(thread)).or_default();
            members.insert((run, thread.pid));
            *sum += weight;
        }
        let is_whole = self.runs(selection).all(|(_, run)| !run.info.abridged);
        ranked(by_name.into_iter().map(|(name, (members, weight))| Part {
            name: name.into(),
            members: is_whole.then_some(members.len() as u64),
            weight,
        }))
    }

    /// Whether some run has processes of different names. A program that was renamed is still one.
    pub(crate) fn has_several_programs(&self) -> bool {
        (self.bundle().runs().iter())
            .any(|run| run.threads.windows(2).any(|pair| pair[0].process != pair[1].process))
    }

    /// The selected weight by run, heaviest first.
    pub(crate) fn weights_of_runs(&self, profile: usize, selection: &Selection) -> Vec<Part> {
        let runs = self.thread_weights(profile, selection);
        let weights = runs.iter().map(|run| run.iter().map(|entry| entry.weight).sum::<u64>());
        let parts = self.run_labels().iter().zip(weights).filter(|(_, weight)| *weight > 0);
        ranked(parts.map(|(label, weight)| Part { name: label.clone(), members: Some(1), weight }))
    }

    /// The selected weight of each thread of each run.
    pub(crate) fn weights_of_threads(
        &self,
        profile: usize,
        selection: &Selection,
    ) -> Vec<Vec<u64>> {
        let weights = |run: Vec<ThreadWeight>| run[1..].iter().map(|entry| entry.weight).collect();
        self.thread_weights(profile, selection).into_iter().map(weights).collect()
    }

    /// The threads that have weight, run by run.
    pub(crate) fn busy_threads(
        &self,
        profile: usize,
        selection: &Selection,
    ) -> Vec<ThreadWeight<'_>> {
        let all = self.thread_weights(profile, selection).into_iter().flatten();
        all.filter(|entry| entry.weight > 0).collect()
    }

    /// For each run, one entry per [`thread_position`].
    pub(crate) fn thread_weights(
        &self,
        profile: usize,
        selection: &Selection,
    ) -> Vec<Vec<ThreadWeight<'_>>> {
        // Where rows are sums they have no times of their own, or in a link rounded ones.
        let timed = self.profiles().get(profile).filter(|info| info.samples.is_some());
        let mut runs = Vec::new();
        for (index, run) in self.bundle().runs().iter().enumerate() {
            let threads = std::iter::once(None).chain(run.threads.iter().map(Some));
            let entry = |(position, thread)| ThreadWeight {
                run: index,
                thread,
                weight: 0,
                active: None,
                position,
            };
            let mut entries: Vec<ThreadWeight> = threads.enumerate().map(entry).collect();
            for span in run.spans.iter().take_while(|_| timed.is_none() && !run.info.abridged) {
                let active = &mut entries[thread_position(Some(span.thread))].active;
                *active = covering_range(
                    *active,
                    Some(TimeRange::lasting(span.start_ns, span.duration_ns)),
                );
            }
            runs.push(entries);
        }
        self.samples(profile, selection, &mut |run, sample| {
            let entry = &mut runs[run][thread_position(sample.thread)];
            entry.weight += sample.weight;
            entry.active =
                covering_range(entry.active, timed.and_then(|of| sample_range(&sample, of)));
        });
        runs
    }
}

/// A thread's position in a list that begins with one entry for the samples that name no thread.
pub(crate) fn thread_position(thread: Option<ThreadId>) -> usize {
    thread.map_or(0, |thread| thread.index() + 1)
}

/// When a sample's weight was spent; `None` when it has no time.
pub(crate) fn sample_range(sample: &Sample, of: &ProfileInfo) -> Option<TimeRange> {
    let lasts = if of.unit.is_time() { sample.weight } else { NOMINAL_SAMPLE_NS };
    Some(TimeRange::lasting(sample.time_ns?, lasts))
}

/// The least range that holds both.
pub(crate) fn covering_range(a: Option<TimeRange>, b: Option<TimeRange>) -> Option<TimeRange> {
    let both = |(a, b): (TimeRange, TimeRange)| TimeRange {
        start_ns: a.start_ns.min(b.start_ns),
        end_ns: a.end_ns.max(b.end_ns),
    };
    a.zip(b).map(both).or(a).or(b)
}

fn ranked(parts: impl Iterator<Item = Part>) -> Vec<Part> {
    let mut parts: Vec<Part> = parts.collect();
    parts.order_by(|a, b| (b.weight, &a.name).cmp(&(a.weight, &b.name)));
    parts
}
