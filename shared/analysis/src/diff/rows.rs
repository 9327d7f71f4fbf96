//! Before, after, change and verdict for every row.

use perfolio_bundle::Unit;

use super::design::Design;
use super::key::Measured;
use super::stats::Noise;
use super::topic::Topic;

const NEEDS_REPEATS: &str = "One run cannot tell a change in time from noise. For verdicts, use \
    `perfolio compare`, or record each side with `perfolio record --repeat 10`.";

/// What the runs say about one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It grew by more than noise explains.
    Slower,
    /// It shrank by more than noise explains.
    Faster,
    /// Noise explains the difference.
    NoEvidence,
    /// The machine changed between the sides, which may explain the difference or hide one.
    Inconclusive,
    /// An exact count that did not change.
    Unchanged,
}

impl Verdict {
    /// Its name in JSON, which is promised.
    pub fn key(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::NoEvidence => "no evidence",
            Self::Inconclusive => "inconclusive",
            Self::Unchanged => "unchanged",
        }
    }
}

/// How the values of one side's repeats differ from each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SideSpread {
    /// Their standard deviation.
    pub deviation: f64,
    /// The least of them.
    pub least: u64,
}

/// One value on both sides. Values are stored values per repeat: a trimmed mean if there are many.
#[derive(Clone, Debug, PartialEq)]
pub struct DiffRow {
    /// What was measured.
    pub key: Measured,
    /// What to call it, which no other row of its table is called.
    pub name: String,
    /// The unit of its values.
    pub unit: Unit,
    /// Its value before; `None` when that side does not have it.
    pub before: Option<f64>,
    /// Its value after; `None` when that side does not have it.
    pub after: Option<f64>,
    /// After less before; `None` when one side did not measure it.
    pub change: Option<f64>,
    /// The change over the value before; `None` when that is nothing.
    pub relative: Option<f64>,
    /// Its share of its table's whole, before and after: the normalised values.
    pub shares: [Option<f64>; 2],
    /// Before and after; `None` for a side without repeats.
    pub spreads: [Option<SideSpread>; 2],
    /// The confidence interval of the change; the intervals of all rows hold together at 95%.
    pub interval: Option<(f64, f64)>,
    /// `None` for a timed value without repeats, and where one side did not measure it.
    pub verdict: Option<Verdict>,
    /// Whether it can fail the gate.
    pub gated: bool,
    /// Whether its change only repeats that of other rows, as a caller's does its callee's.
    pub is_echo: bool,
    /// Whether it is a count that is the same in each repeat.
    pub(super) is_exact: bool,
    /// The noise of the change, and the risk that its interval takes.
    pub(super) noise: Option<(Noise, f64)>,
}

/// The rows of one topic: changes with a verdict first, then by the size of the change.
#[derive(Clone, Debug, PartialEq)]
pub struct DiffTable {
    /// What it is about.
    pub topic: Topic,
    /// The name of the profile that it is about.
    pub profile: Option<String>,
    /// Its heading.
    pub title: String,
    /// What its rows are shares of, before and after.
    pub wholes: [Option<f64>; 2],
    /// Its rows.
    pub rows: Vec<DiffRow>,
}

/// Everything that was compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Diff {
    /// What changed and where, in a sentence or two.
    pub summary: String,
    /// How many runs there were, and what kind of mean the values are.
    pub method: String,
    /// How the sides were recorded.
    pub design: Design,
    /// How many times each side was measured.
    pub repeats: [usize; 2],
    /// One table per topic that either side has.
    pub tables: Vec<DiffTable>,
    /// Why the sides may not be comparable.
    pub warnings: Vec<String>,
    /// How to get the verdicts that are missing.
    pub advice: Option<String>,
    /// The totals that say most about the whole, in the order to show them.
    pub(super) headline_keys: Vec<Measured>,
}

impl DiffRow {
    /// Whether it grew or shrank by more than noise explains.
    pub fn is_significant(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Slower | Verdict::Faster))
    }

    /// Its verdict as people read it. Only a time, or a count of work, gets slower or faster.
    pub fn verdict_in_words(&self) -> Option<&'static str> {
        let [grew, shrank] = match self.unit.name.as_str() {
            "bytes" => ["larger", "smaller"],
            name if name == "nanoseconds" || self.is_exact => ["slower", "faster"],
            _ => ["higher", "lower"],
        };
        Some(match self.verdict? {
            Verdict::Slower => grew,
            Verdict::Faster => shrank,
            other => other.key(),
        })
    }

    /// How far it changed, in either direction.
    pub(super) fn size(&self) -> f64 {
        self.change.unwrap_or(0.0).abs()
    }

    /// The larger of its two values.
    pub(super) fn larger_side(&self) -> f64 {
        self.before.unwrap_or(0.0).max(self.after.unwrap_or(0.0))
    }
}

impl Diff {
    /// The totals that say most about the whole: times, exact counts, and memory.
    pub fn headlines(&self) -> Vec<&DiffRow> {
        self.headline_keys.iter().filter_map(|key| self.total(key)).collect()
    }

    /// How to get the verdicts that are missing, if some are.
    pub(super) fn advice_on_repeats(&self) -> Option<String> {
        let mut rows = self.tables.iter().flat_map(|table| &table.rows);
        rows.any(|row| row.change.is_some() && row.verdict.is_none()).then(|| NEEDS_REPEATS.into())
    }

    /// The rows of one topic; none if there is no such table.
    pub(super) fn rows(&self, topic: &Topic) -> &[DiffRow] {
        self.tables.iter().find(|table| table.topic == *topic).map_or(&[], |table| &table.rows)
    }

    pub(super) fn total(&self, key: &Measured) -> Option<&DiffRow> {
        self.rows(&Topic::Totals).iter().find(|row| row.key == *key)
    }

    /// About how many more runs would bring a row's margin down to `wanted`, in words.
    pub(super) fn more_runs(&self, row: &DiffRow, wanted: f64) -> Option<String> {
        let (noise, risk) = row.noise?;
        let runs = self.repeats[0].min(self.repeats[1]);
        // The further runs would be a new comparison that is left to finish.
        let planned = Design::Pairs { ran_together: false, stopped_early: false };
        let risk = risk * (planned.risk(runs) / self.design.risk(runs)).max(1.0);
        let more = noise.runs_for(wanted, risk, runs)? - runs;
        Some(self.design.more(if more > 20 { more.next_multiple_of(10) } else { more }))
    }
}
