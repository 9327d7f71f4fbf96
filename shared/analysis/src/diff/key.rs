//! What a row of a comparison is about.

use crate::{OTHER, Session, units};

/// What was measured. Values of different runs belong together when this is equal, whatever they
/// are called: a profile named `ops` is not the total of the ops.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each variant's comment names its fields")]
pub enum Measured {
    /// The wall time of the run.
    WallTime,
    /// The CPU time that the kernel charged the command.
    CpuTime,
    /// The largest resident size of any of its processes.
    PeakMemory,
    /// The wall time of the phases with this name.
    PhaseTime(String),
    /// The count of all ops.
    OpTotal,
    /// The total of the profile at this position.
    ProfileTotal(usize),
    /// The pass, process, function, op or procedure with this name; the table tells which.
    Named(String),
    /// The calls of a pass on one subject, or on all instantiations of one template.
    Subject { pass: String, subject: String },
    /// The calls at one callsite of a caller.
    Calls { caller: String, id: i64 },
    /// The evaluations of one argument at such a callsite.
    Evaluations { caller: String, id: i64, argument: usize },
    /// An instrument that the program named, in a unit with so many decimals.
    Instrument { name: String, unit: String, decimals: u8 },
    /// An event's count in one phase, or in the whole run, in a unit with so many decimals.
    Event { phase: Option<String>, event: String, unit: String, decimals: u8 },
}

impl Measured {
    /// Whether it has the name of what a link has folded.
    pub(super) fn is_other(&self) -> bool {
        matches!(self, Self::Named(name) | Self::Calls { caller: name, .. } if name == OTHER)
    }

    /// What to call it. Two keys may give the same words.
    pub(crate) fn name(&self, session: &Session) -> String {
        match self {
            Self::WallTime => "wall time".into(),
            Self::CpuTime => "CPU time".into(),
            Self::PeakMemory => "peak memory".into(),
            Self::PhaseTime(phase) => format!("wall time in {phase}"),
            Self::OpTotal => "ops".into(),
            Self::ProfileTotal(profile) => session.profiles()[*profile].name.clone(),
            Self::Named(name) | Self::Instrument { name, .. } => name.clone(),
            Self::Subject { pass, subject } => format!("{subject} ({pass})"),
            Self::Calls { caller, id } => format!("{}: calls", units::callsite(caller, *id)),
            Self::Evaluations { caller, id, argument } => {
                format!("{}: evaluations of argument {argument}", units::callsite(caller, *id))
            }
            Self::Event { phase: None, event, .. } => event.clone(),
            Self::Event { phase: Some(phase), event, .. } => format!("{event} in {phase}"),
        }
    }
}
