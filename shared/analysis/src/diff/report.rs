//! Putting a comparison's result together: its tables, its warnings and its summary.

use perfolio_bundle::{PassCounter, ThreadTime, WeightsAre};

use super::comparison::Comparison;
use super::design::Design;
use super::exact::OwnChanges;
use super::judge::{Judge, parts_of_risk, risk_factors};
use super::key::Measured;
use super::machine::{self, MachineChange};
use super::measure::{MeasuredRow, MeasuredTable};
use super::rows::{Diff, DiffRow, DiffTable, Verdict};
use super::topic::Topic;
use super::{echoes, stats, summary};
use crate::folded::run_count;
use crate::sorting::OrderByKey;
use crate::{Selection, Session};

const DRIFTED: &str = "The times drift from run to run within each side. What that may explain is \
    inconclusive. `perfolio compare` runs both sides under the same conditions.";

impl Comparison {
    /// Compares the last group with the first.
    pub fn diff(&self, selection: &Selection) -> Diff {
        self.diff_groups([0, self.session().groups.len().saturating_sub(1)], selection)
    }

    /// Compares every table of two groups: before, then after. The selection's run is ignored.
    pub fn diff_groups(&self, groups: [usize; 2], selection: &Selection) -> Diff {
        let session = self.session();
        let selection = &Selection { run: None, ..selection.clone() };
        let sides = groups.map(|group| self.runs(group));
        let (design, repeats) = (Design::of(sides), groups.map(|group| self.repeats(group)));
        // In pairs, whatever the machine does falls on both sides alike, and is part of the noise.
        let machine = MachineChange::between(sides).filter(|_| design == Design::Blocks);

        let mut measured = self.measure(&groups, selection);
        let is_on_both_sides = |row: &MeasuredRow| !row.values.iter().any(Vec::is_empty);
        let has_common_row = measured.iter().flat_map(|table| &table.rows).any(is_on_both_sides);
        for table in &mut measured {
            table.rows.retain(|row| row.values.iter().flatten().any(|value| *value > 0));
        }
        measured.retain(|table| !table.rows.is_empty());
        let parts = parts_of_risk(&measured);
        let mut tables = Vec::new();
        for (MeasuredTable { topic, title, wholes, rows }, part) in measured.into_iter().zip(parts)
        {
            let wholes = [0, 1].map(|side| stats::centre(&wholes[side]).filter(|it| *it > 0.0));
            let risk = design.risk(repeats[0]) * part;
            let judge = Judge { topic: &topic, design, machine, wholes };
            let mut rows: Vec<DiffRow> = rows
                .iter()
                .zip(risk_factors(&topic, &rows))
                .map(|(row, factor)| judge.row(row, risk * factor))
                .collect();
            if topic.absent_is_zero() {
                excuse_renamed(&mut rows);
            }
            rows.order_by(|a, b| {
                let by_size = rank(b, &topic).total_cmp(&rank(a, &topic));
                b.is_significant().cmp(&a.is_significant()).then(by_size)
            });
            let profile = topic.profile().map(|at| session.profiles()[at].name.clone());
            tables.push(DiffTable { topic, profile, title, wholes, rows });
        }

        let rows = || tables.iter().flat_map(|table| &table.rows);
        let mut warnings = self.warnings(groups, design);
        if !has_common_row {
            warnings.push("The two sides measured nothing in common.".into());
        }
        if let Some(machine) = machine.filter(|_| rows().any(|row| row.interval.is_some())) {
            warnings.push(machine.warning());
        } else if rows().any(|row| row.verdict == Some(Verdict::Inconclusive)) {
            warnings.push(DRIFTED.into());
        }
        if let Design::Pairs { ran_together: true, .. } = design {
            warnings.extend(machine::doubts_of_running_together(session.tables(), sides));
        }
        let mut diff = Diff {
            summary: String::new(),
            method: design
                .in_words(repeats, sides.iter().any(|runs| run_count(*runs) > runs.len())),
            design,
            repeats,
            tables,
            warnings,
            advice: None,
            headline_keys: Vec::new(),
        };
        diff.advice = diff.advice_on_repeats();
        diff.headline_keys = headline_keys(session, &diff);
        let own = OwnChanges::of_exact_profiles(self, &diff, groups, selection);
        echoes::mark(&mut diff, session, selection, &own);
        diff.summary = summary::write(&diff, session, &own);
        diff
    }
}

/// A timed row that is new, where about as much is gone, was probably only renamed: `./old` became
/// `./new`. It does not fail the gate, and is no cause. Any real growth still shows in the totals.
fn excuse_renamed(rows: &mut [DiffRow]) {
    let only_after = |row: &DiffRow| row.before.is_none();
    let is_one_sided = |row: &DiffRow| !row.is_exact && row.before.is_none() != row.after.is_none();
    let mut sums = [0.0; 2];
    for row in rows.iter().filter(|row| is_one_sided(row)) {
        sums[usize::from(only_after(row))] += row.size();
    }
    for row in rows.iter_mut().filter(|row| is_one_sided(row)) {
        row.gated &= sums[usize::from(!only_after(row))] < row.size() / 2.0;
    }
}

/// Rows of different units can only be ranked by their relative change.
fn rank(row: &DiffRow, topic: &Topic) -> f64 {
    if topic.absent_is_zero() { row.size() } else { row.relative.unwrap_or(0.0).abs() }
}

/// Waits are a sum over all threads, and the wall share is the wall time again, so neither is one.
fn headline_keys(session: &Session, diff: &Diff) -> Vec<Measured> {
    let has_cpu_time = diff.total(&Measured::CpuTime).is_some_and(|row| row.change.is_some());
    let (mut work, mut memory) = (Vec::new(), vec![Measured::PeakMemory]);
    for (at, info) in session.profiles().iter().enumerate() {
        if PassCounter::of_profile(&info.name).is_some_and(|it| it != PassCounter::Instructions) {
            continue;
        }
        match info.meaning().weights {
            WeightsAre::Work if has_cpu_time && info.measures(ThreadTime::OnCpu) => {}
            WeightsAre::Work | WeightsAre::Costs => work.push(Measured::ProfileTotal(at)),
            WeightsAre::Allocated | WeightsAre::Held => memory.push(Measured::ProfileTotal(at)),
            WeightsAre::Waits
            | WeightsAre::WallTime
            | WeightsAre::Freed
            | WeightsAre::GuestWork => {}
        }
    }
    if !work.iter().any(|key| diff.total(key).is_some_and(|row| row.is_exact)) {
        work.push(Measured::OpTotal);
    }
    [vec![Measured::WallTime, Measured::CpuTime], work, memory].concat()
}
