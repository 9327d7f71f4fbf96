//! Where the time went, in sentences that point to their evidence.

mod facts;
mod instruments;
mod machine;
mod profiles;

use perfolio_bundle::Note;
use serde::{Deserialize, Serialize};

use crate::{Selection, Session};

/// The most bars in a finding.
const BARS: usize = 6;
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

/// One headline figure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fact {
    /// What it is.
    pub label: String,
    /// Its value with its unit.
    pub value: String,
}

/// One sentence and the small chart behind it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// A heading.
    pub title: String,
    /// What stands out.
    pub sentence: String,
    /// The view that has all of it.
    pub evidence: Evidence,
    /// The largest few.
    pub bars: Vec<Bar>,
}

/// One line of a small chart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bar {
    /// Whose it is.
    pub name: String,
    /// Its value with its unit.
    pub value: String,
    /// Its share of the whole, from 0 to 1; `None` when the whole is not known.
    pub share: Option<f64>,
    /// Where to see more.
    pub evidence: Evidence,
}

/// A view, and perhaps one thing in it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Evidence {
    /// A profile's flamegraph.
    Profile(String),
    /// One function of a profile.
    Function {
        /// The profile's name.
        profile: String,
        /// The function's name.
        name: String,
    },
    /// The pass table.
    Passes,
    /// One pass.
    Pass(String),
    /// The op histograms.
    Ops,
    /// One op.
    Op(String),
    /// The callsites.
    Callsites,
    /// The counters.
    Counters,
    /// One phase.
    Phase(String),
    /// One CPU.
    Cpu(u32),
    /// The processes with this name.
    Process(String),
    /// The run with this label.
    Run(String),
}

impl Session {
    /// The overview of a selection. Scans the samples of the first few profiles.
    pub fn overview(&self, selection: &Selection) -> Overview {
        let counters = self.counters(selection);
        let stored =
            (0..self.profiles().len()).filter(|profile| self.parts(*profile).next().is_some());
        let findings =
            [self.top_passes(selection), self.top_runs(selection), self.top_processes(selection)]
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
