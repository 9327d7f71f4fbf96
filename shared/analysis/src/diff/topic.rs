//! The tables of a comparison.

use perfolio_bundle::{PassCounter, SentTable};

use crate::Session;

/// What a table of values is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// The run's times and peak memory, its phases' wall times, and each profile's total.
    Totals,
    /// Each pass's total time.
    Passes,
    /// Each subject's total time in each pass.
    Subjects,
    /// The same for each template, with all its instantiations.
    Templates,
    /// The default profile's weight by process name, where there are several.
    Processes,
    /// Each function's self weight in the profile at this position.
    Functions(usize),
    /// Each function's total weight in the profile at this position.
    FunctionTotals(usize),
    /// Each op's count.
    Ops,
    /// Each procedure's ops.
    Procedures,
    /// Each callsite's calls and evaluations.
    Callsites,
    /// The instruments that the program named itself.
    Instruments,
    /// Each event's count, in all and per phase.
    Counters,
}

impl Topic {
    /// Its name in JSON, which is promised.
    pub fn key(&self) -> &'static str {
        self.names().0
    }

    /// That of a table in a link, unless it is from a later version.
    pub(super) fn from_sent(table: &SentTable, session: &Session) -> Option<Self> {
        let profile = table.profile.as_ref().map_or(Some(0), |name| session.profile_named(name))?;
        let all = [
            Self::Totals,
            Self::Passes,
            Self::Subjects,
            Self::Templates,
            Self::Processes,
            Self::Functions(profile),
            Self::FunctionTotals(profile),
            Self::Ops,
            Self::Procedures,
            Self::Callsites,
            Self::Instruments,
            Self::Counters,
        ];
        let topic = all.into_iter().find(|topic| topic.key() == table.topic)?;
        topic.profile().is_none_or(|at| at < session.profiles().len()).then_some(topic)
    }

    /// Whether its table is shown beside this profile. Each profile has function tables of its own.
    pub fn goes_with(&self, profile: usize) -> bool {
        !matches!(self, Self::Functions(at) | Self::FunctionTotals(at) if *at != profile)
    }

    pub(crate) fn title(&self, session: &Session) -> String {
        let profile = self.profile().map(|at| session.profiles()[at].name.as_str());
        let counts_passes = profile.and_then(PassCounter::of_profile).is_some();
        let title = match self {
            Self::Functions(_) if counts_passes => "Passes, self",
            Self::FunctionTotals(_) if counts_passes => "Passes, total",
            Self::Passes if session.ran_together() => "Passes, CPU time",
            _ => self.names().1,
        };
        profile.map_or(title.into(), |profile| format!("{title} {profile}"))
    }

    fn names(&self) -> (&'static str, &'static str) {
        match self {
            Self::Totals => ("totals", "Totals"),
            Self::Passes => ("passes", "Passes"),
            Self::Subjects => ("subjects", "Subjects"),
            Self::Templates => ("templates", "Templates"),
            Self::Processes => ("processes", "Processes,"),
            Self::Functions(_) => ("functions_self", "Functions, self"),
            Self::FunctionTotals(_) => ("functions_total", "Functions, total"),
            Self::Ops => ("ops", "Ops"),
            Self::Procedures => ("procedures", "Procedures"),
            Self::Callsites => ("callsites", "Callsites"),
            Self::Instruments => ("instruments", "Instruments"),
            Self::Counters => ("counters", "Counters"),
        }
    }

    /// The position of the profile that it is about.
    pub(crate) fn profile(&self) -> Option<usize> {
        match self {
            Self::Processes => Some(0),
            Self::Functions(profile) | Self::FunctionTotals(profile) => Some(*profile),
            _ => None,
        }
    }

    /// Whether a row that a run lacks was 0 there, rather than not measured.
    pub(crate) fn absent_is_zero(&self) -> bool {
        !matches!(self, Self::Totals | Self::Counters | Self::Instruments)
    }
}
