//! Before, after, change and verdict for every row.

use perfolio_bundle::Unit;

use super::comparison::Comparison;
use super::key::Measured;
use super::measure::{MeasuredRow, MeasuredTable};
use super::stats::{self, Summary};
use super::topic::Topic;
use crate::Selection;
use crate::sorting::OrderByKey;

/// The chance that two measurements of one program get any verdict of a change, over all rows.
const ALPHA: f64 = 0.05;
/// A timed row below this share of its table is too small for the gate.
const GATED_SHARE: f64 = 0.01;

/// What the runs say about one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It grew by more than noise explains.
    Slower,
    /// It shrank by more than noise explains.
    Faster,
    /// Noise explains the difference.
    NoEvidence,
    /// An exact count that did not change.
    Unchanged,
}

impl Verdict {
    /// The word for it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Slower => "slower",
            Self::Faster => "faster",
            Self::NoEvidence => "no evidence",
            Self::Unchanged => "unchanged",
        }
    }
}

/// One value on both sides. Values are stored values per repeat: a trimmed mean from eight runs on.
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
    /// The confidence interval of the change; the intervals of all rows hold together at 95%.
    pub interval: Option<(f64, f64)>,
    /// `None` for a timed value without repeats, and where one side did not measure it.
    pub verdict: Option<Verdict>,
    /// Whether [`Diff::regressions`] looks at it.
    pub gated: bool,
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
    /// Its rows.
    pub rows: Vec<DiffRow>,
}

/// Everything that was compared.
#[derive(Clone, Debug, PartialEq)]
pub struct Diff {
    /// How many times each side was measured.
    pub repeats: [usize; 2],
    /// One table per topic that either side has.
    pub tables: Vec<DiffTable>,
    /// Why the sides may not be comparable.
    pub warnings: Vec<String>,
    /// How to get the verdicts that are missing.
    pub advice: Option<String>,
}

impl DiffRow {
    /// Whether it grew or shrank by more than noise explains.
    fn is_significant(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Slower | Verdict::Faster))
    }
}

impl Diff {
    /// The wall time and each profile's total, the default profile first.
    pub fn headlines(&self) -> Vec<&DiffRow> {
        let rows = self
            .tables
            .iter()
            .filter(|table| table.topic == Topic::Totals)
            .flat_map(|table| &table.rows);
        let mut rows: Vec<_> = rows
            .filter(|row| matches!(row.key, Measured::WallTime | Measured::ProfileTotal(_)))
            .collect();
        rows.order_by_key(|row| &row.key);
        rows
    }

    /// The gated rows that are slower, and by more than `percent`. What is new grew without bound.
    pub fn regressions(&self, percent: f64) -> impl Iterator<Item = (&DiffTable, &DiffRow)> {
        let fails = move |row: &DiffRow| {
            let is_large = row
                .change
                .zip(row.before)
                .is_none_or(|(change, before)| change * 100.0 > percent * before);
            row.gated && row.verdict == Some(Verdict::Slower) && is_large
        };
        self.tables
            .iter()
            .flat_map(|table| table.rows.iter().map(move |row| (table, row)))
            .filter(move |(_, row)| fails(row))
    }
}

impl MeasuredRow {
    /// A count is exact only if it really is the same in each repeat.
    fn is_exact(&self) -> bool {
        self.behaviour.is_exact
            && self.values.iter().all(|values| values.windows(2).all(|pair| pair[0] == pair[1]))
    }

    fn judge(&self, topic: &Topic, wholes: [Option<f64>; 2], alpha: f64) -> DiffRow {
        let summaries = [0, 1].map(|side| Summary::of(&self.values[side], self.behaviour.step));
        let [before, after] = summaries.map(|summary| summary.map(|summary| summary.centre));
        let both = summaries[0].zip(summaries[1]);
        let interval = both
            .filter(|_| !self.is_exact())
            .and_then(|(before, after)| stats::interval(before, after, alpha));
        let exact = self.values[0].first().zip(self.values[1].first()).filter(|_| self.is_exact());
        let exact = exact.map(|(before, after)| (i128::from(*after) - i128::from(*before)) as f64);
        let verdict = match (exact, interval) {
            (Some(0.0), _) => Some(Verdict::Unchanged),
            (Some(change), _) => Some(if change > 0.0 { Verdict::Slower } else { Verdict::Faster }),
            (None, Some((low, _))) if low > 0.0 => Some(Verdict::Slower),
            (None, Some((_, high))) if high < 0.0 => Some(Verdict::Faster),
            (None, interval) => interval.map(|_| Verdict::NoEvidence),
        };
        let change = exact.or(both.map(|(before, after)| after.centre - before.centre));
        let shares =
            [(before, wholes[0]), (after, wholes[1])].map(|(value, whole)| Some(value? / whole?));
        let is_large =
            shares == [None, None] || shares.iter().flatten().any(|share| *share >= GATED_SHARE);
        let present = |side: usize| {
            !topic.absent_is_zero() || self.values[side].iter().any(|value| *value > 0)
        };
        DiffRow {
            key: self.key.clone(),
            name: self.name.clone(),
            unit: self.behaviour.unit.clone(),
            before: before.filter(|_| present(0) || !present(1)),
            after: after.filter(|_| present(1) || !present(0)),
            change,
            relative: change
                .zip(before.filter(|before| *before > 0.0))
                .map(|(change, before)| change / before),
            shares,
            interval,
            verdict,
            gated: self.behaviour.is_cost && (self.is_exact() || is_large),
        }
    }
}

impl Comparison {
    /// Compares the last group with the first.
    pub fn diff(&self, selection: &Selection) -> Diff {
        self.diff_groups([0, self.session().groups.len().saturating_sub(1)], selection)
    }

    /// Compares every table of two groups: before, then after. The selection's run is ignored.
    pub fn diff_groups(&self, groups: [usize; 2], selection: &Selection) -> Diff {
        let measured = self.measure(&groups, selection);
        let risks = risks(&measured);
        let mut tables = Vec::new();
        for (MeasuredTable { topic, title, wholes, rows }, alpha) in measured.into_iter().zip(risks)
        {
            let wholes = [0, 1].map(|side| typical_whole(&wholes[side]));
            let mut rows: Vec<DiffRow> =
                rows.iter().map(|row| row.judge(&topic, wholes, alpha)).collect();
            rows.sort_by(|a, b| {
                let by_size = size(b, &topic).total_cmp(&size(a, &topic));
                b.is_significant().cmp(&a.is_significant()).then(by_size)
            });
            let profile = topic.profile().map(|at| self.session().profiles()[at].name.clone());
            tables.push(DiffTable { topic, profile, title, rows });
        }
        let lacks_verdict = tables
            .iter()
            .flat_map(|table| &table.rows)
            .any(|row| row.change.is_some() && row.verdict.is_none());
        let advice = lacks_verdict.then(|| {
            "One run cannot tell a change in time from noise. For verdicts, record each side with `perfolio record --repeat 10`.".into()
        });
        let mut warnings = self.warnings(groups);
        if tables.iter().flat_map(|table| &table.rows).all(|row| row.change.is_none()) {
            warnings.push("The two sides measured nothing in common.".into());
        }
        Diff { repeats: groups.map(|group| self.repeats(group)), tables, warnings, advice }
    }
}

/// The risk that each row of each table may take, by Bonferroni's correction. It goes by table
/// first, and half to the passes, so that thousands of functions do not drown a dozen passes.
fn risks(tables: &[MeasuredTable]) -> Vec<f64> {
    let tested_rows: Vec<(&Topic, usize)> = (tables.iter())
        .map(|table| (&table.topic, table.rows.iter().filter(|row| !row.is_exact()).count()))
        .collect();
    let tested = || tested_rows.iter().filter(|(_, rows)| *rows > 0).map(|(topic, _)| *topic);
    let others = tested().filter(|topic| **topic != Topic::Passes).count().max(1);
    let weight = |topic: &Topic| if *topic == Topic::Passes { others } else { 1 };
    let all = tested().map(weight).sum::<usize>();
    let risk = |&(topic, rows): &(&Topic, usize)| {
        ALPHA * weight(topic) as f64 / (all * rows).max(1) as f64
    };
    tested_rows.iter().map(risk).collect()
}

fn typical_whole(wholes: &[u64]) -> Option<f64> {
    Summary::of(wholes, 1).map(|summary| summary.centre).filter(|whole| *whole > 0.0)
}

/// Rows of different units can only be ranked by their relative change.
fn size(row: &DiffRow, topic: &Topic) -> f64 {
    if topic.absent_is_zero() { row.change } else { row.relative }.unwrap_or(0.0).abs()
}
