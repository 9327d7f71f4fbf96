//! The parts of an overview.

use serde::{Deserialize, Serialize};

use crate::TimeRange;

/// The most bars in a finding.
pub(super) const BARS: usize = 6;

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
    /// The holders in a profile of memory, and one of them unless the name is empty.
    Holder {
        /// The profile's name.
        profile: String,
        /// The run to select.
        run: Option<String>,
        /// The process to select.
        process: Option<String>,
        /// The function's name.
        name: String,
    },
    /// The flamegraph of the wall clock.
    WallShare {
        /// The run to select.
        run: Option<String>,
        /// The time to select.
        time: Option<TimeRange>,
    },
    /// The pass table.
    Passes,
    /// One pass.
    Pass(String),
    /// The ranking of subjects.
    Subjects,
    /// One subject of a pass.
    Subject {
        /// The pass's name.
        pass: String,
        /// The subject.
        name: String,
    },
    /// The op histograms.
    Ops,
    /// One op.
    Op(String),
    /// One guest procedure, with its ops.
    Procedure(String),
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
