//! From a row's measured values to its verdict.

use super::behaviour::Clock;
use super::design::Design;
use super::machine::MachineChange;
use super::measure::{MeasuredRow, MeasuredTable};
use super::rows::{DiffRow, SideSpread, Verdict};
use super::stats::{self, Estimate};
use super::topic::Topic;

/// A timed row below this share of its table is too small for the gate.
pub(crate) const GATED_SHARE: f64 = 0.01;

/// What holds for all rows of one table.
pub(super) struct Judge<'a> {
    pub(super) topic: &'a Topic,
    pub(super) design: Design,
    pub(super) machine: Option<MachineChange>,
    /// What the rows are shares of, before and after.
    pub(super) wholes: [Option<f64>; 2],
}

impl Judge<'_> {
    /// `risk` is the chance of a false verdict that this row may take.
    pub(super) fn row(&self, row: &MeasuredRow, risk: f64) -> DiffRow {
        let sides = [0, 1].map(|side| row.values[side].as_slice());
        let estimate = self.design.estimate(sides[0], sides[1], row.behaviour.step);
        let [before, after] = match estimate {
            Some(estimate) => [Some(estimate.before), Some(estimate.after)],
            None => sides.map(stats::centre),
        };
        let is_exact = row.is_exact();
        let (change, interval, verdict) = match estimate {
            None => (None, None, None),
            Some(_) if is_exact => {
                let change = i128::from(sides[1][0]) - i128::from(sides[0][0]);
                let verdict = match change {
                    0 => Verdict::Unchanged,
                    1.. => Verdict::Slower,
                    _ => Verdict::Faster,
                };
                (Some(change as f64), None, Some(verdict))
            }
            Some(estimate) => {
                let (interval, verdict) = self.noisy(row, estimate, risk).unzip();
                (Some(estimate.after - estimate.before), interval, verdict)
            }
        };
        let shares = [(before, self.wholes[0]), (after, self.wholes[1])]
            .map(|(value, whole)| Some(value? / whole?));
        let has_large_share =
            shares == [None, None] || shares.iter().flatten().any(|share| *share >= GATED_SHARE);
        let is_slight = change.is_some_and(|change| change.abs() < row.behaviour.slight as f64);
        let is_present = |side: usize| {
            !self.topic.absent_is_zero() || sides[side].iter().any(|value| *value > 0)
        };
        DiffRow {
            key: row.key.clone(),
            name: row.name.clone(),
            unit: row.behaviour.unit.clone(),
            before: before.filter(|_| is_present(0)),
            after: after.filter(|_| is_present(1)),
            change,
            relative: change
                .zip(before.filter(|before| *before > 0.0))
                .map(|(change, before)| change / before),
            shares,
            spreads: sides.map(spread),
            interval,
            verdict,
            gated: row.behaviour.is_cost && (is_exact || has_large_share && !is_slight),
            is_exact,
            is_echo: false,
            noise: estimate.and_then(|it| it.noise).map(|noise| (noise, risk)),
        }
    }

    /// The interval and the verdict of a value that differs from run to run.
    fn noisy(
        &self,
        row: &MeasuredRow,
        estimate: Estimate,
        risk: f64,
    ) -> Option<((f64, f64), Verdict)> {
        let (change, margin) = (estimate.after - estimate.before, estimate.noise?.margin(risk)?);
        let by_noise_alone = verdict(change - margin, change + margin);

        // What is not the program's doing widens the interval on its side.
        let clock = row.behaviour.clock;
        let by_machine =
            self.machine.map_or(0.0, |machine| machine.explains(clock) * estimate.before);
        let may_drift = self.design == Design::Blocks && clock != Clock::None;
        let drift = may_drift.then(|| stats::drift(&row.values[0], &row.values[1])).flatten();
        let by_drift = drift.unwrap_or(0.0);
        let low = change - margin - by_machine.max(by_drift).max(0.0);
        let high = change + margin - by_machine.min(by_drift).min(0.0);

        let verdict = match (verdict(low, high), self.machine.map(|_| clock)) {
            (_, Some(Clock::Scheduler)) | (Verdict::NoEvidence, Some(Clock::Wall)) => {
                Verdict::Inconclusive
            }
            (verdict, _) if verdict != by_noise_alone => Verdict::Inconclusive,
            (verdict, _) => verdict,
        };
        // Nothing shrinks by more than all of it.
        Some(((low.max(-estimate.before), high), verdict))
    }
}

fn verdict(low: f64, high: f64) -> Verdict {
    if low > 0.0 {
        Verdict::Slower
    } else if high < 0.0 {
        Verdict::Faster
    } else {
        Verdict::NoEvidence
    }
}

fn spread(values: &[u64]) -> Option<SideSpread> {
    let least = *values.iter().min().filter(|_| values.len() > 1)?;
    Some(SideSpread { deviation: stats::mean_and_deviation(values).1, least })
}

/// By how much each row's risk differs from an even share of its table's.
///
/// In a long table, half of the risk goes by the rows' sizes. Hundreds of tiny passes then do not
/// hide a change in a large one. The size is that of both sides, and so says nothing of the change.
pub(super) fn risk_factors(topic: &Topic, rows: &[MeasuredRow]) -> Vec<f64> {
    const LONG_TABLE: usize = 20;
    let size = |row: &MeasuredRow| match row.is_exact() {
        true => 0.0,
        false => row.values.iter().flatten().map(|value| *value as f64).sum(),
    };
    let (tested, all) =
        (rows.iter().filter(|row| !row.is_exact()).count(), rows.iter().map(size).sum::<f64>());
    // Only the tables that count absent rows as zero have one unit for all rows.
    let goes_by_size = tested > LONG_TABLE && topic.absent_is_zero();
    rows.iter()
        .map(|row| if goes_by_size { 0.5 + 0.5 * tested as f64 * size(row) / all } else { 1.0 })
        .collect()
}

/// For each table, the part of the whole risk that one of its rows may take.
pub(super) fn parts_of_risk(tables: &[MeasuredTable]) -> Vec<f64> {
    let tested = |table: &MeasuredTable| table.rows.iter().filter(|row| !row.is_exact()).count();
    let tested: Vec<_> = tables.iter().map(|table| (&table.topic, tested(table))).collect();
    share_out_risk(&tested)
}

/// The same from each table's number of noisy rows, by Bonferroni's correction. A third goes to the
/// totals and a third to the passes, so that thousands of functions do not drown those.
pub(crate) fn share_out_risk(tables: &[(&Topic, usize)]) -> Vec<f64> {
    let is_major = |topic: &Topic| matches!(topic, Topic::Totals | Topic::Passes);
    let tested = || tables.iter().filter(|(_, rows)| *rows > 0).map(|(topic, _)| *topic);
    let minor_tables = tested().filter(|topic| !is_major(topic)).count().max(1);
    let weight = |topic: &Topic| if is_major(topic) { minor_tables } else { 1 };
    let all = tested().map(weight).sum::<usize>();
    tables.iter().map(|(topic, rows)| weight(topic) as f64 / (all * rows).max(1) as f64).collect()
}
