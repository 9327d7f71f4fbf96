//! What there is to select, and the keys that name threads and processes in a selection.

use hashbrown::HashSet;
use perfolio_bundle::Thread;
use serde::{Deserialize, Serialize};

use crate::session::or_else;
use crate::{Selection, Session};

/// A process or thread that can be selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    /// What a [`Selection`] holds: its id, or its name when it has none.
    pub key: String,
    /// What to show.
    pub label: String,
}

/// The values that each facet can take, in the order of their first appearance.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    /// The phases' names.
    pub phases: Vec<String>,
    /// The processes.
    pub processes: Vec<Choice>,
    /// The threads.
    pub threads: Vec<Choice>,
    /// The CPUs' numbers, ascending.
    pub cpus: Vec<u32>,
}

pub(crate) fn thread_key(thread: &Thread) -> String {
    thread.tid.map_or_else(|| thread.name.clone(), |tid| tid.to_string())
}

pub(crate) fn process_key(thread: &Thread) -> String {
    thread.pid.map_or_else(|| thread.process.clone(), |pid| pid.to_string())
}

pub(crate) fn thread_label(thread: &Thread) -> String {
    label(or_else(&thread.name, or_else(&thread.process, "thread")), thread.tid)
}

fn label(name: &str, id: Option<i64>) -> String {
    id.map_or_else(|| name.to_owned(), |id| format!("{name} ({id})"))
}

impl Session {
    /// What can be selected in the selected runs. Scans the samples for their CPUs.
    pub fn choices(&self, selection: &Selection) -> Choices {
        let mut choices = Choices::default();
        let (mut phases, mut processes, mut threads) =
            (HashSet::new(), HashSet::new(), HashSet::new());
        let mut cpus = HashSet::new();
        for (_, run) in self.runs(selection) {
            for phase in &run.counters.phases {
                cpus.extend(phase.readings.iter().filter_map(|reading| reading.cpu));
                if phases.insert(&phase.name) {
                    choices.phases.push(phase.name.clone());
                }
            }
            cpus.extend(
                run.profiles
                    .iter()
                    .flat_map(|profile| profile.samples.iter())
                    .filter_map(|sample| sample.cpu),
            );
            for thread in &run.threads {
                if processes.insert(process_key(thread)) {
                    let label = label(or_else(&thread.process, "process"), thread.pid);
                    choices.processes.push(Choice { key: process_key(thread), label });
                }
                if threads.insert(thread_key(thread)) {
                    choices
                        .threads
                        .push(Choice { key: thread_key(thread), label: thread_label(thread) });
                }
            }
        }
        choices.cpus = cpus.into_iter().collect();
        choices.cpus.sort_unstable();
        choices
    }
}
