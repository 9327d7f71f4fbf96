//! Finding the rows whose change only repeats another's.
//!
//! When `regalloc` gets slower, so do the pass around it, `main` and `_start`. Those are *echoes*.
//! They keep their verdicts, but are named neither as the cause nor among the regressions.

use std::collections::{BTreeMap, BTreeSet};

use perfolio_bundle::{PassCounter, ThreadTime};

use super::exact::OwnChanges;
use super::key::Measured;
use super::rows::{Diff, DiffRow, Verdict};
use super::topic::Topic;
use crate::sorting::OrderByKey;
use crate::{Selection, Session};

/// A function or process with this share of its profile is one that everything runs in.
const EVERYTHING: f64 = 0.9;

pub(super) fn mark(diff: &mut Diff, session: &Session, selection: &Selection, own: &[OwnChanges]) {
    let has_cpu_verdict = diff.total(&Measured::CpuTime).is_some_and(DiffRow::is_significant);
    for at in 0..diff.tables.len() {
        let rows = significant(&diff.tables[at].rows);
        if rows.is_empty() {
            continue;
        }
        let echoes = match diff.tables[at].topic {
            Topic::Passes => outer_passes(rows, session, selection),
            Topic::Processes => rows.iter().map(is_everything).collect(),
            Topic::FunctionTotals(profile) => {
                let selves = significant(diff.rows(&Topic::Functions(profile)));
                match own.iter().find(|own| own.profile == profile) {
                    Some(own) => exact_callers(rows, selves, own, session),
                    None => callers(rows, selves),
                }
            }
            _ => {
                rows.iter().map(|row| has_cpu_verdict && is_cpu_time_again(row, session)).collect()
            }
        };
        for (row, is_echo) in diff.tables[at].rows.iter_mut().zip(echoes) {
            row.is_echo = is_echo;
        }
    }
}

/// The rows with a verdict of a change, which come first.
fn significant(rows: &[DiffRow]) -> &[DiffRow] {
    &rows[..rows.partition_point(DiffRow::is_significant)]
}

fn is_everything(row: &DiffRow) -> bool {
    row.shares.iter().all(|share| *share >= Some(EVERYTHING))
}

fn is_cpu_time_again(row: &DiffRow, session: &Session) -> bool {
    match &row.key {
        Measured::ProfileTotal(at) => {
            let info = &session.profiles()[*at];
            info.measures(ThreadTime::OnCpu)
                || PassCounter::of_profile(&info.name) == Some(PassCounter::CpuTime)
        }
        Measured::Event { event, .. } => event == "task-clock",
        _ => false,
    }
}

/// A pass is an echo if the changed passes inside it make up half of its change.
fn outer_passes(rows: &[DiffRow], session: &Session, selection: &Selection) -> Vec<bool> {
    let positions: BTreeMap<&str, usize> =
        rows.iter().map(|row| row.name.as_str()).zip(0..).collect();
    // For each place in the tree, the row of the nearest changed pass at or around it.
    let mut nearest: Vec<Option<usize>> = Vec::new();
    let mut nested = BTreeSet::new();
    for place in session.pass_tree(selection) {
        let outer = place.parent.and_then(|parent| nearest[parent]);
        let inner = positions.get(place.name.as_str()).copied();
        nested.extend(outer.zip(inner));
        nearest.push(inner.or(outer));
    }
    let mut explained = vec![0.0; rows.len()];
    for (outer, inner) in nested {
        // Recursive passes lie inside each other. The shorter counts as the inner one.
        if rows[inner].verdict == rows[outer].verdict
            && rows[inner].larger_side() < rows[outer].larger_side()
        {
            explained[outer] += rows[inner].size();
        }
    }
    rows.iter().zip(explained).map(|(row, explained)| explained >= row.size() / 2.0).collect()
}

/// A function's total is an echo if self weights, or one lighter total, make up half of its change.
fn callers(totals: &[DiffRow], selves: &[DiffRow]) -> Vec<bool> {
    let mut lightest_first: Vec<usize> = (0..totals.len()).collect();
    lightest_first.order_by_key(|at| totals[*at].larger_side() as u64);
    let mut echoes = vec![false; totals.len()];
    for verdict in [Some(Verdict::Slower), Some(Verdict::Faster)] {
        let same_way = selves.iter().filter(|row| row.verdict == verdict);
        let mut explained: f64 = same_way.map(DiffRow::size).sum();
        for &at in lightest_first.iter().filter(|at| totals[**at].verdict == verdict) {
            let row = &totals[at];
            echoes[at] = is_everything(row) || explained >= row.size() / 2.0;
            explained = explained.max(row.size());
        }
    }
    echoes
}

/// An exact total is an echo unless the function's own cost changed, and no self weight says so.
fn exact_callers(
    totals: &[DiffRow],
    selves: &[DiffRow],
    own: &OwnChanges,
    session: &Session,
) -> Vec<bool> {
    let mut causes: BTreeSet<&str> = own.changed().map(|(frame, _)| session.label(frame)).collect();
    for row in selves {
        causes.remove(row.name.as_str());
    }
    totals.iter().map(|row| !causes.contains(row.name.as_str())).collect()
}
