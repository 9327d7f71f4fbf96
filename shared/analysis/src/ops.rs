//! Op histograms, global and per procedure, with the time that samples found in each op.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::sorting::OrderByKey;
use crate::{Facet, OTHER, Selection, Session};

/// A name, its count and its time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpRow {
    /// An op, or a procedure in [`OpTable::procedures_running`].
    pub name: String,
    /// Its weighted count.
    pub count: u64,
    /// Its part of `guest-time`; `None` without that profile.
    pub time_ns: Option<u64>,
}

/// One procedure's histogram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProcedureRow {
    /// Its name.
    pub name: String,
    /// The sum of its ops.
    pub total: u64,
    /// The sum of their times.
    pub time_ns: Option<u64>,
    /// Its ops.
    pub ops: Vec<OpRow>,
}

/// All op histograms. Every list has the highest count first, with ties by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OpTable {
    /// The sum of all ops.
    pub total: u64,
    /// The global histogram.
    pub ops: Vec<OpRow>,
    /// The histogram of each procedure.
    pub procedures: Vec<ProcedureRow>,
    /// The selection's facets that counts cannot be selected by. Times follow them all.
    pub ignored: Vec<Facet>,
}

impl OpTable {
    /// Each procedure with its sums.
    pub fn procedure_sums(&self) -> Vec<OpRow> {
        let sum = |row: &ProcedureRow| OpRow {
            name: row.name.clone(),
            count: row.total,
            time_ns: row.time_ns,
        };
        self.procedures.iter().map(sum).collect()
    }

    /// The procedures that run an op, with how often and how long each does.
    pub fn procedures_running(&self, op: &str) -> Vec<OpRow> {
        let part = |procedure: &ProcedureRow| {
            let row = procedure.ops.iter().find(|row| row.name == op)?;
            Some(OpRow { name: procedure.name.clone(), ..*row })
        };
        ranked(self.procedures.iter().filter_map(part).collect())
    }
}

fn ranked(mut rows: Vec<OpRow>) -> Vec<OpRow> {
    rows.order_by(|a, b| (b.count, &a.name).cmp(&(a.count, &b.name)));
    rows
}

/// The longest time first. Rows without a time keep their order.
pub(crate) fn by_time(mut rows: Vec<OpRow>) -> Vec<OpRow> {
    rows.order_by_key(|row| Reverse(row.time_ns));
    rows
}

/// The count and the time of each op.
type Sums<'a> = HashMap<&'a str, (u64, u64)>;

impl Session {
    /// The op histograms of the selected runs.
    pub fn ops(&self, selection: &Selection) -> OpTable {
        let tables = self.tables();
        let (mut global, mut by_procedure) = (Sums::new(), HashMap::<&str, Sums>::new());
        let mut add = |procedure: Option<_>, op, count: u64, time_ns: u64| {
            let own = procedure.map(|procedure| by_procedure.entry(procedure).or_default());
            for sums in own.into_iter().chain([&mut global]) {
                let sum = sums.entry(op).or_default();
                *sum = (sum.0 + count, sum.1 + time_ns);
            }
        };
        let mut has_counts = false;
        for row in self.runs(selection).flat_map(|(_, run)| &run.ops) {
            add(row.procedure.map(|name| tables.string(name)), tables.string(row.op), row.count, 0);
            has_counts = true;
        }
        let times = self.guest_times(selection, None).filter(|_| has_counts);
        // In a link, a name may stay in the stacks and be folded in the counts.
        let counted = || self.runs(selection).flat_map(|(_, run)| &run.ops);
        let names = counted().flat_map(|row| row.procedure.into_iter().chain([row.op]));
        let names: HashSet<&str> =
            names.filter(|_| times.is_some()).map(|id| tables.string(id)).collect();
        let is_abridged = self.runs(selection).any(|(_, run)| run.info.abridged);
        let known = |name| if is_abridged && !names.contains(name) { OTHER } else { name };
        for (&(procedure, op), &time_ns) in times.iter().flatten() {
            let (procedure, op) = (known(procedure), known(op));
            add(Some(procedure), op, 0, time_ns);
        }

        let rows = |sums: Sums| {
            let row = |(name, (count, time_ns)): (&str, _)| OpRow {
                name: name.into(),
                count,
                time_ns: times.is_some().then_some(time_ns),
            };
            ranked(sums.into_iter().map(row).collect())
        };
        let mut procedures = Vec::new();
        for (name, sums) in by_procedure {
            let ops = rows(sums);
            let total = ops.iter().map(|row| row.count).sum();
            let time_ns = ops.iter().map(|row| row.time_ns).sum();
            procedures.push(ProcedureRow { name: name.into(), total, time_ns, ops });
        }
        procedures.order_by(|a, b| (b.total, &a.name).cmp(&(a.total, &b.name)));
        let ops = rows(global);
        let total = ops.iter().map(|row| row.count).sum();
        OpTable { total, ops, procedures, ignored: selection.facets() }
    }
}
