//! Op histograms, global and per procedure.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::{Facet, Selection, Session};

/// A name and its count.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpRow {
    /// An op, or a procedure in [`OpTable::procedures_running`].
    pub name: String,
    /// Its weighted count.
    pub count: u64,
}

/// One procedure's histogram.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProcedureRow {
    /// Its name.
    pub name: String,
    /// The sum of its ops.
    pub total: u64,
    /// Its ops.
    pub ops: Vec<OpRow>,
}

/// All op histograms. Every list is heaviest first, with ties by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OpTable {
    /// The sum of all ops.
    pub total: u64,
    /// The global histogram.
    pub ops: Vec<OpRow>,
    /// The histogram of each procedure.
    pub procedures: Vec<ProcedureRow>,
    /// The selection's facets that ops cannot be selected by.
    pub ignored: Vec<Facet>,
}

impl OpTable {
    /// The procedures that run an op, with how often each does.
    pub fn procedures_running(&self, op: &str) -> Vec<OpRow> {
        let count_in =
            |procedure: &ProcedureRow| Some(procedure.ops.iter().find(|row| row.name == op)?.count);
        ranked(
            self.procedures
                .iter()
                .filter_map(|procedure| Some((procedure.name.as_str(), count_in(procedure)?))),
        )
    }
}

fn ranked<'a>(counts: impl IntoIterator<Item = (&'a str, u64)>) -> Vec<OpRow> {
    let mut rows: Vec<OpRow> =
        counts.into_iter().map(|(name, count)| OpRow { name: name.into(), count }).collect();
    rows.sort_by(|a, b| (b.count, &a.name).cmp(&(a.count, &b.name)));
    rows
}

impl Session {
    /// The op histograms of the selected runs.
    pub fn ops(&self, selection: &Selection) -> OpTable {
        let tables = self.tables();
        let mut global = HashMap::new();
        let mut by_procedure: HashMap<&str, HashMap<&str, u64>> = HashMap::new();
        for row in self.runs(selection).flat_map(|(_, run)| &run.ops) {
            let op = tables.string(row.op);
            *global.entry(op).or_insert(0) += row.count;
            if let Some(procedure) = row.procedure {
                *by_procedure
                    .entry(tables.string(procedure))
                    .or_default()
                    .entry(op)
                    .or_insert(0) += row.count;
            }
        }
        let mut procedures: Vec<ProcedureRow> = by_procedure
            .into_iter()
            .map(|(name, ops)| ProcedureRow {
                name: name.into(),
                total: ops.values().sum(),
                ops: ranked(ops),
            })
            .collect();
        procedures.sort_by(|a, b| (b.total, &a.name).cmp(&(a.total, &b.name)));
        OpTable {
            total: global.values().sum(),
            ops: ranked(global),
            procedures,
            ignored: selection.facets(),
        }
    }
}
