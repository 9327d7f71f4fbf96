//! What there is to select in a bundle.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{FrameKind, Thread};
use serde::{Deserialize, Serialize};

use crate::selection::{means_phase, numbered_phases};
use crate::sorting::OrderByKey;
use crate::threads::{process_key, process_label, process_name, thread_key, thread_label};
use crate::{Selection, Session, UnknownName};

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
        let cpus: BTreeSet<u32> = samples.filter_map(|sample| sample.cpu).chain(counted).collect();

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

    /// Checks that the selected run, phase, passes and process exist.
    pub fn check(&self, selection: &Selection) -> Result<(), UnknownName> {
        if let (Some(run), None) = (&selection.run, self.runs(selection).next()) {
            let labels = self.bundle().runs().iter().flat_map(|run| &run.info.labels);
            let labels: BTreeSet<String> = labels.map(ToString::to_string).collect();
            let known = labels.into_iter().chain(self.run_labels().iter().cloned());
            UnknownName::check("run", run, known.collect())?;
        }
        if let Some(phase) = &selection.phase {
            let mut all = self.bundle().runs().iter().flat_map(numbered_phases);
            if !all.any(|(known, number)| means_phase(phase, &known.name, number)) {
                UnknownName::check("phase", phase, self.choices(&Selection::default()).phases)?;
            }
        }
        for pass in &selection.pass {
            // Samples can lie in passes that nothing timed, as pprof's labels do.
            let frames =
                self.tables().frames().iter().filter(|frame| frame.kind == FrameKind::Pass);
            let known: BTreeSet<_> = frames.map(|frame| self.tables().string(frame.name)).collect();
            UnknownName::check("pass", pass, known.into_iter().map(String::from).collect())?;
        }
        if let Some(process) = &selection.process {
            let threads = || self.runs(selection).flat_map(|(_, run)| &run.threads);
            if threads().all(|thread| process_key(thread) != *process) {
                let known: BTreeSet<_> = threads().map(|of| process_name(of).to_owned()).collect();
                UnknownName::check("process", process, known.into_iter().collect())?;
            }
        }
        Ok(())
    }
}
