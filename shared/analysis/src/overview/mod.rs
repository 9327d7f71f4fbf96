//! Where the time went, in sentences that point to their evidence.

mod facts;
mod finding;
mod generated;
mod instruments;
mod machine;
mod memory;
mod profiles;
mod subjects;
mod waiting;
mod wall;

use perfolio_bundle::{Note, PassCounter, WeightsAre};
use serde::{Deserialize, Serialize};

pub use self::finding::{Bar, Evidence, Fact, Finding};
use crate::{Selection, Session};

/// The most profiles that get a finding.
const PROFILES: usize = 3;

/// The first thing to read about a bundle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    /// The headline figures.
    pub facts: Vec<Fact>,
    /// What stands out, one finding per kind of data.
    pub findings: Vec<Finding>,
    /// How far to trust it.
    pub notes: Vec<Note>,
}

impl Session {
    /// The overview of a selection. Scans the samples of the first few profiles.
    pub fn overview(&self, selection: &Selection) -> Overview {
        let counters = self.counters(selection);
        let stored =
            (0..self.profiles().len()).filter(|profile| self.parts(*profile).next().is_some());
        // The stacks of these are passes, and no functions.
        let stored =
            stored.filter(|at| PassCounter::of_profile(&self.profiles()[*at].name).is_none());
        // Memory, guests and the wall clock have findings of their own, and the last tells of the waits.
        let stored = stored.filter(|at| match self.profiles()[*at].meaning().weights {
            WeightsAre::Work | WeightsAre::Costs => true,
            WeightsAre::Waits => self.wall_share().is_none(),
            WeightsAre::Allocated | WeightsAre::Freed | WeightsAre::Held => false,
            WeightsAre::WallTime | WeightsAre::GuestWork => false,
        });
        let findings = [
            self.wall_clock(selection),
            self.peak_memory(selection),
            self.short_lived(selection),
            self.top_passes(selection),
            self.top_subjects(selection),
            self.top_runs(selection),
            self.top_processes(selection),
            self.top_procedures(selection),
        ]
        .into_iter()
        .chain(stored.take(PROFILES).map(|profile| self.top_functions(profile, selection)))
        .chain([
            self.top_ops(selection),
            machine::phases(&counters),
            self.lazy_arguments(selection),
            machine::cpu_load(&counters),
        ]);
        Overview {
            facts: self.facts(selection, &counters),
            findings: findings.flatten().collect(),
            notes: self.notes(selection),
        }
    }
}
