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
use crate::{Selection, Session, Transform};

/// The most profiles that get a finding.
const PROFILES: usize = 3;
/// The profile in which an instrumented program counts its ops.
const OP_COUNTS: &str = "guest: ops";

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
        self.transformed_overview(selection, &[])
    }

    /// The same, with the functions and the holders of memory that some transforms leave.
    pub fn transformed_overview(
        &self,
        selection: &Selection,
        transforms: &[Transform],
    ) -> Overview {
        let (counters, whole_runs) =
            (self.counters(selection), self.counters(&selection.runs_only()));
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
        // Where ops have times, their counts are not what they cost.
        let has_times = self.guest_time().is_some();
        let stored = stored.filter(|at| !has_times || self.profiles()[*at].name != OP_COUNTS);
        let findings = [
            self.wall_clock(selection),
            self.peak_memory(selection, transforms),
            self.short_lived(selection, transforms),
            self.top_passes(selection),
            self.top_subjects(selection),
            self.top_runs(selection),
            self.top_processes(selection),
            self.top_procedures(selection),
        ]
        .into_iter()
        .chain(
            stored.take(PROFILES).map(|profile| self.top_functions(profile, selection, transforms)),
        )
        .chain([
            self.top_ops(selection),
            machine::phases(&whole_runs),
            self.lazy_arguments(selection),
            machine::cpu_load(&counters),
        ]);
        Overview {
            facts: self.facts(selection, &whole_runs),
            findings: findings.flatten().collect(),
            notes: self.notes(selection),
        }
    }
}
