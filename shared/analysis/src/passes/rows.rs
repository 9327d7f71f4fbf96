//! The rows of the pass tables, and where each row's figures come from.

use std::ops::Range;

use perfolio_bundle::{PassCounter, PassTimes};
use serde::{Deserialize, Serialize};

use super::times::SelectedTimes;
use crate::sorting::OrderByKey;
use crate::{Facet, Session};

/// The most names in [`PassRow::path`].
const LONGEST_PATH: usize = 32;

/// The passes. The selected pass and subject do not restrict them, since they are chosen here.
#[derive(Default)]
pub struct PassTable {
    /// The nesting tree in preorder, siblings by total time.
    pub tree: Vec<PassRow>,
    /// One row per name, by total time. A recursive pass counts once.
    pub flat: Vec<PassRow>,
    /// The time inside any pass, or the run's where self times are not known: the base for shares.
    pub total_ns: Option<u64>,
    /// Whether a stretch of time is selected on a thinned timeline, so that short calls are missing.
    pub incomplete: bool,
    /// The selection's facets that passes cannot be selected by.
    pub ignored: Vec<Facet>,
    /// The selected runs by position, each with its pass totals.
    pub(super) runs: Vec<(usize, SelectedTimes)>,
    /// The positions in the bundle, ascending, of those whose totals hold calls that have no spans.
    pub(super) runs_with_short_calls: Vec<usize>,
    /// Sorted by pass name and then by node, so that those of any row lie together.
    pub(super) sources: Vec<RowSource>,
}

/// One [`PassTimes`] that adds to a row.
#[derive(Clone, Copy)]
pub(super) struct RowSource {
    /// The position of its run in [`PassTable::runs`].
    pub(super) run: u32,
    /// Its position among that run's totals.
    pub(super) position: u32,
    /// Its node in the tree of passes.
    pub(super) node: u32,
    /// Whether no pass around it has its name.
    pub(super) is_outermost: bool,
}

/// One pass, or one place of it in the tree. [`PassTable::details`] tells more.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassRow {
    /// Its name.
    pub name: String,
    /// In the tree, the position of the row around it.
    pub parent: Option<usize>,
    /// In the tree, how many passes are around it.
    pub depth: u32,
    /// How often it ran.
    pub calls: Option<u64>,
    /// Wall time, with the passes inside it.
    pub total_ns: u64,
    /// Wall time, without them.
    pub self_ns: Option<u64>,
    /// CPU time, with the passes inside it. It is sampled, unless the pass has counters.
    pub cpu_ns: Option<u64>,
    /// Time off the CPU, with the passes inside it.
    pub waiting_ns: Option<u64>,
    /// Its part of the wall clock, with the passes inside it.
    pub wall_share_ns: Option<u64>,
    /// The bytes that were allocated in it, with the passes inside it.
    pub allocated_bytes: Option<u64>,
    /// The bytes that were freed in it, wherever they were allocated.
    pub freed_bytes: Option<u64>,
    /// The counters that it has of its own, from `--pass-counters`.
    pub counts: Vec<PassCount>,
    /// Its part of [`PassTable::sources`].
    pub(super) sources: Range<u32>,
    pub(super) is_in_tree: bool,
}

/// One counter of one pass.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassCount {
    /// What was counted.
    pub counter: PassCounter,
    /// With the passes inside it.
    pub total: u64,
    /// Without them.
    pub own: u64,
}

impl PassRow {
    /// One of its counters, if it has that.
    pub fn count(&self, counter: PassCounter) -> Option<PassCount> {
        self.counts.iter().find(|count| count.counter == counter).copied()
    }

    /// Its instructions per cycle, with the passes inside it.
    pub fn ipc(&self) -> Option<f64> {
        let cycles = self.count(PassCounter::Cycles).filter(|cycles| cycles.total > 0)?;
        Some(self.count(PassCounter::Instructions)?.total as f64 / cycles.total as f64)
    }

    /// By how much the heap grew in it; negative if it shrank.
    pub fn growth_bytes(&self) -> Option<i64> {
        self.allocated_bytes?.checked_signed_diff(self.freed_bytes?)
    }

    /// The name of the row at a position, after those of the nearest passes around it.
    pub fn path(rows: &[Self], at: usize) -> Vec<&str> {
        let outwards = std::iter::successors(Some(at), |at| rows[*at].parent).take(LONGEST_PATH);
        let mut names: Vec<&str> = outwards.map(|at| rows[at].name.as_str()).collect();
        names.reverse();
        names
    }
}

impl PassTable {
    /// The totals behind a row in their stored order, each with its run's position and with whether
    /// its total time counts. By name, that of a call inside another of the same pass does not.
    pub(crate) fn times_of<'a>(
        &'a self,
        session: &'a Session,
        row: &PassRow,
    ) -> Vec<(usize, &'a PassTimes, bool)> {
        let mut sources =
            self.sources[row.sources.start as usize..row.sources.end as usize].to_vec();
        sources.order_by_key(|source| (source.run, source.position));
        let times = |source: RowSource| {
            let (run, pass) = self.source(session, source);
            (run, pass, row.is_in_tree || source.is_outermost)
        };
        sources.into_iter().map(times).collect()
    }

    /// A source's totals, with the position of their run in the bundle.
    pub(super) fn source<'a>(
        &'a self,
        session: &'a Session,
        source: RowSource,
    ) -> (usize, &'a PassTimes) {
        let (run, times) = &self.runs[source.run as usize];
        (*run, times.get(&session.bundle().runs()[*run], source.position as usize))
    }
}

/// A pass's calls and wall times, added up over threads, runs or places in the tree.
#[derive(Clone, Copy)]
pub(super) struct Times {
    pub(super) calls: Option<u64>,
    pub(super) total_ns: u64,
    pub(super) self_ns: Option<u64>,
}

impl Times {
    pub(super) const ZERO: Self = Self { calls: Some(0), total_ns: 0, self_ns: Some(0) };

    pub(super) fn add(&mut self, pass: &PassTimes, counts_in_total: bool) {
        self.calls = add_known(self.calls, pass.calls);
        self.self_ns = add_known(self.self_ns, pass.self_ns);
        if counts_in_total {
            self.total_ns += pass.total_ns;
        }
    }
}

/// A sum that is unknown as soon as one part is.
pub(super) fn add_known(a: Option<u64>, b: Option<u64>) -> Option<u64> {
    Some(a? + b?)
}
