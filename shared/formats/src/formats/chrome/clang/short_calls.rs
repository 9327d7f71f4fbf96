//! Giving a pass's short calls a place in the tree of passes.
//!
//! The spans alone count the time of a short call as the self time of the span around it. So a pass
//! manager that runs a thousand short passes seems the slowest pass of all:
//!
//! ```text
//! spans          PassManager |------------------------------|   self time 90
//!                InstCombine    |-|                             10, but its Total row says 70
//!
//! stored         PassManager                                    total 100, self time 30
//!                  InstCombine                                  total 70
//! ```
//!
//! Time is moved from the self time of a parent into a new row below it, so every other total
//! stays as it is. The trace does not say which parent. It is one that holds spans of the same pass,
//! or else one where LLVM usually runs such a pass. Among those the time is spread so that each
//! gives up about the same share of its self time.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{FrameId, FrameKind, PassTimes, StackId};

use super::nesting::Role;
use crate::error::Result;
use crate::reader::output::ReaderOutput;

/// A pass's short calls are placed in about this many steps, so that several parents share them.
const USUAL_STEPS: u64 = 8;
const MOST_STEPS: u64 = 24;
const LEAST_STEP_NS: u64 = 250_000;
/// The start and the end of a span are each rounded to a microsecond.
const ROUNDING_NS: u64 = 1000;

/// Calls of one pass, none of them inside another.
#[derive(Clone, Copy, Default)]
pub(super) struct Total {
    pub(super) calls: u64,
    pub(super) time_ns: u64,
}

/// The short calls of one pass that are placed in one parent.
struct Part {
    parent: Option<usize>,
    total: Total,
    self_ns: u64,
}

/// One row of the run's passes.
struct Node {
    row: usize,
    parent: Option<usize>,
    /// The name of its `Total` row, as a position in [`PassTree::names`].
    name: usize,
    frame: FrameId,
    role: Role,
    in_frontend: bool,
    /// Its self time before any was moved away.
    first_self_ns: u64,
}

/// The passes of one process, each after the one that it lies in.
#[derive(Default)]
pub(super) struct PassTree {
    nodes: Vec<Node>,
    names: HashMap<String, usize>,
}

impl PassTree {
    pub(super) fn new(
        mut rows: Vec<usize>,
        written_names: &HashMap<FrameId, &'static str>,
        output: &ReaderOutput<'_>,
    ) -> Self {
        let (tables, passes) = (output.builder.tables(), &output.run.passes);
        rows.order_by_key(|row| passes[*row].path);
        let (mut tree, mut node_at) = (Self::default(), HashMap::new());
        for row in rows {
            let PassTimes { path, thread, self_ns, .. } = passes[row];
            let Some((outer, frame)) = tables.split(path) else { continue };
            let shown = tables.frame_name(frame);
            let name = written_names.get(&frame).copied().unwrap_or(shown);
            // Of the backend's passes, only a manager runs others.
            let role = Role::of(if shown.ends_with("Pass Manager") { name } else { shown });
            let parent = node_at.get(&(thread, outer)).copied();
            node_at.insert((thread, path), tree.nodes.len());
            tree.push(row, parent, (name, frame, role), self_ns.unwrap_or(0));
        }
        tree
    }

    /// Adds the calls that the pass `name` lacks to reach its total. They are shown as `shown_name`.
    pub(super) fn complete(
        &mut self,
        name: &str,
        shown_name: &str,
        total: Total,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let (spanned, candidates) = self.survey(name, &output.run.passes);
        let calls = total.calls.saturating_sub(spanned.calls);
        let time_ns = total.time_ns.saturating_sub(spanned.time_ns);
        // With a span for every call, time is missing only where a span had to be clipped.
        // Rounding can also put a span inside the one before it, where the survey leaves it out.
        let has_all_spans = self.spans_of(name, &output.run.passes) >= total.calls;
        if has_all_spans && time_ns <= ROUNDING_NS.saturating_mul(total.calls.max(spanned.calls)) {
            return Ok(());
        }
        let frame = output.frame(shown_name, FrameKind::Pass)?;
        let parts = self.divide(Total { calls, time_ns }, &candidates, &mut output.run.passes);
        for Part { parent, total: part, self_ns } in parts {
            let outer = parent.map(|parent| &output.run.passes[self.nodes[parent].row]);
            let (path, thread) = outer.map_or((StackId::EMPTY, None), |row| (row.path, row.thread));
            let path = output.push(path, frame)?;
            output.run.passes.push(PassTimes {
                thread,
                calls: Some(part.calls),
                self_ns: parent.map(|_| self_ns),
                ..PassTimes::new(path, part.time_ns)
            });
            if parent.is_some() {
                self.push(
                    output.run.passes.len() - 1,
                    parent,
                    (name, frame, Role::of(name)),
                    self_ns,
                );
            }
        }
        Ok(())
    }

    fn push(
        &mut self,
        row: usize,
        parent: Option<usize>,
        (name, frame, role): (&str, FrameId, Role),
        first_self_ns: u64,
    ) {
        let in_frontend = name == "Frontend" || parent.is_some_and(|at| self.nodes[at].in_frontend);
        let next = self.names.len();
        let name = *self.names.entry_ref(name).or_insert(next);
        self.nodes.push(Node { row, parent, name, frame, role, in_frontend, first_self_ns });
    }

    /// How many spans a pass has, with those inside another.
    fn spans_of(&self, name: &str, passes: &[PassTimes]) -> u64 {
        let name = self.names.get(name).copied();
        let nodes = self.nodes.iter().filter(|node| Some(node.name) == name);
        nodes.filter_map(|node| passes[node.row].calls).fold(0, u64::saturating_add)
    }

    /// What the spans of a pass add up to, and the nodes that its short calls may lie in, each with
    /// how unlikely that is.
    fn survey(&self, name: &str, passes: &[PassTimes]) -> (Total, Vec<(usize, u8)>) {
        let (role, name) = (Role::of(name), self.names.get(name).copied());
        let (mut spanned, mut seen_in) = (Total::default(), HashSet::new());
        // Per node, whether it is this pass or lies in it.
        let mut is_inside: Vec<bool> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let is_nested = node.parent.is_some_and(|parent| is_inside[parent]);
            is_inside.push(is_nested || Some(node.name) == name);
            if !is_nested && Some(node.name) == name {
                spanned.calls += passes[node.row].calls.unwrap_or(0);
                spanned.time_ns = spanned.time_ns.saturating_add(passes[node.row].total_ns);
                seen_in.extend(node.parent.map(|parent| self.nodes[parent].frame));
            }
        }
        let distance = |node: &Node| {
            if seen_in.contains(&node.frame) {
                0
            } else {
                1 + role.distance(node.role, node.in_frontend)
            }
        };
        let outside = self.nodes.iter().enumerate().filter(|(at, _)| !is_inside[*at]);
        (spanned, outside.map(|(at, node)| (at, distance(node))).collect())
    }

    /// Divides short calls among the candidates, and takes their time from those parents' self times.
    fn divide(
        &self,
        mut left: Total,
        candidates: &[(usize, u8)],
        passes: &mut [PassTimes],
    ) -> Vec<Part> {
        let step_ns = left.time_ns.div_ceil(USUAL_STEPS).max(LEAST_STEP_NS);
        let mut parts: Vec<Part> = Vec::new();
        for step in 1..=MOST_STEPS {
            let is_last = step == MOST_STEPS || left.calls <= 1;
            let wanted_ns = if is_last { left.time_ns } else { step_ns.min(left.time_ns) };
            // A likely parent that is nearly full takes what it can, and the rest goes on.
            let least_ns = if is_last { wanted_ns } else { wanted_ns.div_ceil(16) };
            let parent = self.best_parent(candidates, least_ns, wanted_ns, passes);
            let mut moved_ns = 0;
            if let Some(parent) = parent {
                let self_ns = passes[self.nodes[parent].row].self_ns.get_or_insert(0);
                moved_ns = wanted_ns.min(*self_ns);
                *self_ns -= moved_ns;
            }
            let time_ns = if is_last || moved_ns == 0 { wanted_ns } else { moved_ns };
            let mut calls = left.calls;
            if time_ns < left.time_ns {
                let fair = u128::from(calls) * u128::from(time_ns) / u128::from(left.time_ns);
                calls = (fair as u64).max(1);
            }
            let at = parts.iter().position(|part| part.parent == parent).unwrap_or(parts.len());
            if at == parts.len() {
                parts.push(Part { parent, total: Total::default(), self_ns: 0 });
            }
            parts[at].total.calls += calls;
            parts[at].total.time_ns += time_ns;
            parts[at].self_ns += moved_ns;
            left = Total { calls: left.calls - calls, time_ns: left.time_ns - time_ns };
            if left.time_ns == 0 {
                break;
            }
        }
        parts
    }

    /// The likeliest candidate with room for `least_ns`, and of those the one that has the greatest
    /// share of its self time left after `wanted_ns`. If none has room, the one with the most.
    fn best_parent(
        &self,
        candidates: &[(usize, u8)],
        least_ns: u64,
        wanted_ns: u64,
        passes: &[PassTimes],
    ) -> Option<usize> {
        let room = |at: usize| passes[self.nodes[at].row].self_ns.unwrap_or(0);
        let share_left = |at: usize| {
            let left_ns = u128::from(room(at).saturating_sub(wanted_ns));
            left_ns * 1_000_000 / u128::from(self.nodes[at].first_self_ns.max(1))
        };
        let fitting = candidates.iter().filter(|(at, _)| room(*at) >= least_ns);
        fitting
            .min_by_key(|(at, distance)| (*distance, Reverse((share_left(*at), room(*at)))))
            .or_else(|| candidates.iter().max_by_key(|(at, _)| room(*at)))
            .map(|(at, _)| *at)
    }
}
