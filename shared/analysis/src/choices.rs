//! What there is to select in a bundle.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::Thread;
use serde::{Deserialize, Serialize};

use crate::sorting::OrderByKey;
use crate::threads::{process_key, process_label, thread_key, thread_label};
use crate::{Selection, Session};

/// A process or thread that can be selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// What a [`Selection`] holds: its id, or its name when it has none.
    pub key: String,
    /// What to show.
    pub label: String,
}

/// The values that each facet can take.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    /// The phases' names, in time order.
    pub phases: Vec<String>,
    /// The processes, heaviest in the default profile first.
    pub processes: Vec<Choice>,
    /// The threads, likewise.
    pub threads: Vec<Choice>,
    /// The CPUs' numbers, ascending.
    pub cpus: Vec<u32>,
}

/// The distinct choices, heaviest first and otherwise in the order given.
fn ranked(weighted: impl Iterator<Item = (Choice, u64)>) -> Vec<Choice> {
    let mut positions = HashMap::new();
    let mut choices: Vec<(Choice, u64)> = Vec::new();
    for (choice, weight) in weighted {
        match *positions.entry(choice.key.clone()).or_insert(choices.len()) {
            at if at < choices.len() => choices[at].1 += weight,
            _ => choices.push((choice, weight)),
        }
    }
    choices.order_by_key(|(_, weight)| Reverse(*weight));
    choices.into_iter().map(|(choice, _)| choice).collect()
}

impl Session {
    /// What can be selected in the selected runs. Scans the samples.
    pub fn choices(&self, selection: &Selection) -> Choices {
        let runs = || self.runs(selection).map(|(_, run)| run);
        let phases = || runs().flat_map(|run| &run.counters.phases);
        let counted = phases().flat_map(|phase| &phase.readings).filter_map(|reading| reading.cpu);
        let samples = runs().flat_map(|run| &run.profiles).flat_map(|part| part.samples.iter());
        // Collecting would first list and sort the CPU of every sample.
        let mut cpus = BTreeSet::new();
        cpus.extend(samples.filter_map(|sample| sample.cpu).chain(counted));

        let weights = self.weights_of_threads(0, &selection.runs_only());
        let threads = || {
            self.runs(selection).flat_map(|(at, run)| run.threads.iter().zip(weights[at].clone()))
        };
        let process =
            |thread: &Thread| Choice { key: process_key(thread), label: process_label(thread) };
        let thread = |thread| Choice { key: thread_key(thread), label: thread_label(thread) };
        let mut seen = HashSet::new();
        Choices {
            phases: phases()
                .filter(|phase| seen.insert(&phase.name))
                .map(|phase| phase.name.clone())
                .collect(),
            processes: ranked(threads().map(|(of, weight)| (process(of), weight))),
            threads: ranked(threads().map(|(of, weight)| (thread(of), weight))),
            cpus: cpus.into_iter().collect(),
        }
    }
}
