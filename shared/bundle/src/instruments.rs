//! What a program counts in its own terms: ops, callsites and metrics that it names itself.

use crate::{Histogram, StrId, Unit};

/// The procedure of ops that ran in none.
pub const UNKNOWN_PROCEDURE: &str = "<unknown>";

/// How often one procedure ran one op. The global histogram is the sum of all rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpCount {
    /// `None` when the source has no split by procedure.
    pub procedure: Option<StrId>,
    /// The operation.
    pub op: StrId,
    /// Its weighted count.
    pub count: u64,
}

/// Argument evaluations at one callsite. Rows with the same caller and id add up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Callsite {
    /// The calling function.
    pub caller: StrId,
    /// Which of its calls this is.
    pub id: i64,
    /// How often it was called.
    pub calls: u64,
    /// Per argument, the calls that evaluated it at all.
    pub unique_evals: Vec<u64>,
    /// Per argument, all its evaluations; as long as `unique_evals`.
    pub total_evals: Vec<u64>,
}

/// An instrument that the program named itself. Rows with the same name and unit add up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metric {
    /// Its name.
    pub name: String,
    /// The unit of its values.
    pub unit: Unit,
    /// What it holds.
    pub value: MetricValue,
}

/// What a [`Metric`] holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MetricValue {
    /// A sum.
    Counter(u64),
    /// A distribution.
    Histogram(Histogram),
}
