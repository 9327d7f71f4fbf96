//! A profile's weight by process and by run: which compilation of a build took most.

use hashbrown::{HashMap, HashSet};

use crate::threads::process_name;
use crate::{Selection, Session};

/// The weight of everything that has one name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    /// A process's name or a run's label, which a [`Selection`] accepts.
    pub name: String,
    /// How many processes or runs have that name and some weight.
    pub members: u64,
    /// Their weight.
    pub weight: u64,
}

impl Session {
    /// The selected weight by process name, heaviest first; empty for a profile without threads.
    pub fn processes(&self, profile: usize, selection: &Selection) -> Vec<Part> {
        let mut by_name: HashMap<&str, (HashSet<_>, u64)> = HashMap::new();
        let weights = self.weights_of_threads(profile, selection);
        for (index, (run, weights)) in self.bundle().runs().iter().zip(weights).enumerate() {
            for (thread, weight) in run.threads.iter().zip(weights).filter(|(_, sum)| *sum > 0) {
                let (members, sum) = by_name.entry(process_name(thread)).or_default();
                members.insert((index, thread.pid));
                *sum += weight;
            }
        }
        ranked(by_name.into_iter().map(|(name, (members, weight))| Part {
            name: name.into(),
            members: members.len() as u64,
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
        let mut weights = vec![0; self.run_labels().len()];
        self.samples(profile, selection, &mut |run, sample| weights[run] += sample.weight);
        let parts = self.run_labels().iter().zip(weights).filter(|(_, weight)| *weight > 0);
        ranked(parts.map(|(label, weight)| Part { name: label.clone(), members: 1, weight }))
    }

    /// The selected weight of each thread of each run.
    pub(crate) fn weights_of_threads(
        &self,
        profile: usize,
        selection: &Selection,
    ) -> Vec<Vec<u64>> {
        let mut weights: Vec<Vec<u64>> =
            self.bundle().runs().iter().map(|run| vec![0; run.threads.len()]).collect();
        if weights.iter().any(|threads| !threads.is_empty()) {
            self.samples(profile, selection, &mut |run, sample| {
                if let Some(thread) = sample.thread {
                    weights[run][thread.index()] += sample.weight;
                }
            });
        }
        weights
    }
}

fn ranked(parts: impl Iterator<Item = Part>) -> Vec<Part> {
    let mut parts: Vec<Part> = parts.collect();
    parts.sort_unstable_by(|a, b| (b.weight, &a.name).cmp(&(a.weight, &b.name)));
    parts
}
