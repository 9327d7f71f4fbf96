//! The gate: whether anything grew by more than a given percentage.

use super::key::Measured;
use super::rows::{Diff, DiffRow, DiffTable, Verdict};
use super::summary::{percent, relative_interval};
use crate::view::short_name;

/// The most rows that the gate's sentence names.
const NAMED: usize = 3;

/// What the gate decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Nothing is known to have grown by that much, and the totals are known not to have.
    Passed,
    /// Something grew by more than noise explains, and by more than the percentage.
    Failed,
    /// The runs can neither show such growth nor rule it out.
    Inconclusive,
}

impl Outcome {
    /// Its name in JSON, which is promised.
    pub fn key(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Inconclusive => "inconclusive",
        }
    }
}

/// The gate's outcome, and why.
#[derive(Clone, Debug, PartialEq)]
pub struct Gate {
    /// What it decides.
    pub outcome: Outcome,
    /// That and its reason, for people.
    pub sentence: String,
}

impl Gate {
    pub(crate) fn new(outcome: Outcome, reason: &str) -> Self {
        let sentence = match outcome {
            Outcome::Inconclusive => format!("The gate is inconclusive: {reason}."),
            _ => format!("The gate {}: {reason}.", outcome.key()),
        };
        Self { outcome, sentence }
    }

    /// The gate that these rows have failed. A name may come more than once.
    pub(crate) fn failed_by(names: &mut dyn Iterator<Item = &str>, percent: f64) -> Self {
        let (mut named, mut has_more) = (Vec::new(), false);
        for name in names.map(short_name) {
            if !named.contains(&name) {
                has_more = named.len() == NAMED;
                if has_more {
                    break;
                }
                named.push(name);
            }
        }
        let last = if has_more { "others".into() } else { named.pop().unwrap_or_default() };
        let all = if named.is_empty() { last } else { format!("{} and {last}", named.join(", ")) };
        Self::new(Outcome::Failed, &format!("{all} grew by more than {percent}%"))
    }
}

impl Diff {
    /// The gated rows that are slower, and by more than `percent`. What is new grew without bound.
    /// Rows that only repeat another's change, such as its callers, are left out.
    pub fn regressions(&self, percent: f64) -> impl Iterator<Item = (&DiffTable, &DiffRow)> {
        let failing = move || {
            let rows = self.tables.iter().flat_map(|it| it.rows.iter().map(move |row| (it, row)));
            rows.filter(move |(_, row)| fails(row, percent))
        };
        let has_cause = failing().any(|(_, row)| !row.is_echo);
        failing().filter(move |(_, row)| !(has_cause && row.is_echo))
    }

    /// Decides whether anything grew by more than `limit` percent.
    pub fn gate(&self, limit: f64) -> Gate {
        if self.regressions(limit).next().is_some() {
            let mut names = self.regressions(limit).map(|(_, row)| row.name.as_str());
            return Gate::failed_by(&mut names, limit);
        }
        let mut rows = self.tables.iter().flat_map(|table| &table.rows);
        if !rows.any(|row| row.gated && row.verdict.is_some()) {
            return Gate::new(Outcome::Inconclusive, "nothing that it looks at has a verdict");
        }
        // The times must be known to be within the limit. Without those, the first total must.
        let mut judged = self.headlines();
        judged.retain(|row| row.interval.is_some());
        let is_time = |row: &DiffRow| matches!(row.key, Measured::WallTime | Measured::CpuTime);
        judged.truncate(judged.iter().take_while(|row| is_time(row)).count().max(1));
        for row in judged {
            if let Some([_, high]) = relative_interval(row)
                && high * 100.0 > limit
            {
                let reason =
                    format!("{} may have changed by as much as {}", row.name, percent(high));
                return Gate::new(Outcome::Inconclusive, &(reason + &self.remedy(row, limit)));
            }
        }
        Gate::new(Outcome::Passed, &format!("no regression of more than {limit}%"))
    }

    /// What would settle whether a row is within the limit.
    fn remedy(&self, row: &DiffRow, limit: f64) -> String {
        if row.verdict == Some(Verdict::Inconclusive) {
            return ", since the machine changed".into();
        }
        // The interval must end below the limit, or else begin above zero.
        let (limit, change) =
            (limit / 100.0 * row.before.unwrap_or(0.0), row.change.unwrap_or(0.0));
        let wanted = if change > limit { change } else { limit - change.max(0.0) };
        self.more_runs(row, wanted)
            .map(|more| format!(". About {more} would settle it"))
            .unwrap_or_default()
    }
}

fn fails(row: &DiffRow, percent: f64) -> bool {
    let both = row.change.zip(row.before);
    let is_large = both.is_none_or(|(change, before)| change * 100.0 > percent * before);
    row.gated && row.verdict == Some(Verdict::Slower) && is_large
}
