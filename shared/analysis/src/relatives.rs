//! The callers of a function and their callers, or its callees and theirs, as a tree.
//!
//! Each stack is followed away from the function, one frame at a time. A frame of a function that
//! is already on the way leads back to that function's row, so recursion makes no rows. A stack
//! counts once in each row that it passes:
//!
//! ```text
//! stacks                                 callers of number
//! main;expr;term;expr;term;number  5     8  number
//! main;expr;term;number            3     8  · term
//!                                        8  · · expr
//!                                        8  · · · main
//! ```
//!
//! The first level has the totals of [`CallTree::neighbours`].

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::FrameId;

use crate::sorting::OrderByKey;
use crate::tree::ROOT;
use crate::{CallTree, NameError, Order, Query, Session};

/// How many levels the tree has beneath the function.
const LEVELS: u32 = 32;
/// When rows must be left out, each level makes a row count this much less.
const DISTANCE_FACTOR: f64 = 0.8;

/// Which way a tree leads from its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To its callers.
    Callers,
    /// To what it calls.
    Callees,
}

/// One row of the tree.
#[derive(Clone, Debug, PartialEq)]
pub struct Relative {
    /// A frame of its function.
    pub frame: FrameId,
    /// How many rows are above it.
    pub depth: u32,
    /// The weight of the stacks that pass it.
    pub total: u64,
    /// The part that ends in a callee, or for a caller the part that ends in the tree's function.
    pub own: u64,
    parent: usize,
}

/// The tree of one function.
#[derive(Debug)]
pub struct Relatives {
    /// What the function [is called](Session::is_called).
    pub name: String,
    /// Which way the tree leads.
    pub direction: Direction,
    /// The position of its profile.
    pub profile: usize,
    /// The weight of the whole selection in that profile.
    pub whole: u64,
    /// The function itself, and then each row before those beneath it.
    pub rows: Vec<Relative>,
    /// How many rows [`Relatives::keep_heaviest`] has left out.
    pub omitted: usize,
}

impl Relatives {
    /// The tree of the function with this name. The default profile is the first that has it.
    pub fn new(
        session: &Session,
        query: &Query,
        name: &str,
        direction: Direction,
    ) -> Result<Self, NameError> {
        let mut first_error = None;
        for profile in query.profile.map_or(0..session.profiles().len(), |only| only..only + 1) {
            let tree = session.call_tree(profile, &query.selection, &query.transforms);
            let functions: Vec<FrameId> =
                tree.functions(session).iter().map(|row| row.frame).collect();
            let name = match session.resolve_function(name, &functions) {
                Ok(name) => name,
                Err(error @ NameError::Ambiguous { .. }) => return Err(error),
                Err(error) => {
                    first_error.get_or_insert(error);
                    continue;
                }
            };
            let rows = arranged(session, query, Growth::rows(session, &tree, &name, direction));
            return Ok(Self { name, direction, profile, whole: tree.total(), rows, omitted: 0 });
        }
        Err(first_error.unwrap_or_else(|| NameError::new("function", name, &[], &[])))
    }

    /// Keeps the function and this many rows: the heavy ones, and of those the nearer.
    pub fn keep_heaviest(&mut self, count: usize) {
        let rank = |row: &Relative| row.total as f64 * DISTANCE_FACTOR.powi(row.depth as i32);
        let mut ranked: Vec<usize> = (0..self.rows.len()).collect();
        ranked.order_by(|a, b| rank(&self.rows[*b]).total_cmp(&rank(&self.rows[*a])));
        ranked.truncate(count.saturating_add(1));
        ranked.order_by(Ord::cmp);
        self.omitted += self.rows.len() - ranked.len();
        self.rows = ranked.into_iter().map(|at| self.rows[at].clone()).collect();
    }
}

/// Where a stack has come to.
#[derive(Clone, Copy)]
struct Place {
    row: usize,
    /// Whether it has gone on beneath the last level.
    is_beyond: bool,
}

const START: Place = Place { row: 0, is_beyond: false };

/// A tree that is being made.
struct Growth<'a> {
    session: &'a Session,
    tree: &'a CallTree,
    /// Per node of the call tree, whether it is a call of the function.
    is_call: Vec<bool>,
    rows: Vec<Relative>,
    row_of: HashMap<(usize, FrameId), usize>,
}

impl<'a> Growth<'a> {
    /// The rows, parents first.
    fn rows(
        session: &'a Session,
        tree: &'a CallTree,
        name: &str,
        direction: Direction,
    ) -> Vec<Relative> {
        let mut is_call: Vec<bool> =
            tree.nodes.iter().map(|node| session.is_called(node.frame, name)).collect();
        is_call[ROOT as usize] = false;
        let Some(first) = is_call.iter().position(|it| *it) else { return Vec::new() };
        let top =
            Relative { frame: tree.nodes[first].frame, depth: 0, total: 0, own: 0, parent: 0 };
        let mut growth = Self { session, tree, is_call, rows: vec![top], row_of: HashMap::new() };
        match direction {
            Direction::Callers => growth.add_callers(),
            Direction::Callees => growth.add_callees(),
        }
        growth.rows
    }

    fn add_callees(&mut self) {
        let tree = self.tree;
        let mut places: Vec<Option<Place>> = vec![None; tree.nodes.len()];
        let mut passed = vec![Vec::new(); tree.nodes.len()];
        for (id, node) in tree.nodes.iter().enumerate().skip(1) {
            places[id] = match places[node.parent as usize] {
                _ if self.is_call[id] => Some(START),
                above => above.map(|above| self.step(above, node.frame)),
            };
            if let Some(place) = places[id].filter(|place| !place.is_beyond) {
                self.rows[place.row].own += node.own;
                passed[id].push(place.row);
            }
        }
        self.count_once(&passed, |row, id| row.total += tree.node(id).total);
    }

    /// Each call is followed up to the next call around it, which does the rest.
    fn add_callers(&mut self) {
        let tree = self.tree;
        let mut passed = vec![Vec::new(); tree.nodes.len()];
        let mut ends_in_it = vec![0; tree.nodes.len()];
        for (id, node) in tree.nodes.iter().enumerate().skip(1).rev() {
            if self.is_call[id] {
                ends_in_it[id] += node.own;
                let mut place = START;
                passed[id].push(place.row);
                for caller in tree.lineage(node.parent) {
                    if self.is_call[caller as usize] {
                        break;
                    }
                    place = self.step(place, tree.node(caller).frame);
                    if !place.is_beyond && !passed[id].contains(&place.row) {
                        passed[id].push(place.row);
                    }
                }
            }
            ends_in_it[node.parent as usize] += ends_in_it[id];
        }
        self.count_once(&passed, |row, id| {
            row.total += tree.node(id).total;
            row.own += ends_in_it[id as usize];
        });
    }

    fn step(&mut self, from: Place, frame: FrameId) -> Place {
        let function = self.session.function(frame);
        let mut at = from.row;
        while at != START.row {
            if self.rows[at].frame == function {
                return Place { row: at, is_beyond: false };
            }
            at = self.rows[at].parent;
        }
        let depth = self.rows[from.row].depth + 1;
        if depth > LEVELS {
            return Place { is_beyond: true, ..from };
        }
        let row = *self.row_of.entry((from.row, function)).or_insert(self.rows.len());
        if row == self.rows.len() {
            self.rows.push(Relative { frame: function, depth, total: 0, own: 0, parent: from.row });
        }
        Place { row, is_beyond: false }
    }

    /// Calls `add` for each node and each row that it has `passed`, unless a node above it has too.
    fn count_once(&mut self, passed: &[Vec<usize>], mut add: impl FnMut(&mut Relative, u32)) {
        let mut open = vec![0u32; self.rows.len()];
        let mut steps = vec![(ROOT, false)];
        while let Some((id, is_leaving)) = steps.pop() {
            if is_leaving {
                passed[id as usize].iter().for_each(|row| open[*row] -= 1);
                continue;
            }
            for &row in &passed[id as usize] {
                if open[row] == 0 {
                    add(&mut self.rows[row], id);
                }
                open[row] += 1;
            }
            steps.push((id, true));
            steps.extend(self.tree.children(id).map(|child| (child, false)));
        }
    }
}

/// The rows that lead to a match of the filter, each before those beneath it.
fn arranged(session: &Session, query: &Query, rows: Vec<Relative>) -> Vec<Relative> {
    let mut beneath = vec![Vec::new(); rows.len()];
    for (at, row) in rows.iter().enumerate().skip(1).rev() {
        if !beneath[at].is_empty() || query.keeps(session.label(row.frame)) {
            beneath[row.parent].push(at);
        }
    }
    let order = query.order.unwrap_or(Order::Total);
    let (mut ordered, mut pending) = (Vec::new(), Vec::from_iter(0..rows.len().min(1)));
    while let Some(at) = pending.pop() {
        ordered.push(rows[at].clone());
        beneath[at].order_by_key(|at| {
            let row = &rows[*at];
            (Reverse((order.of(row.own, row.total), row.total)), session.label(row.frame))
        });
        pending.extend(beneath[at].iter().rev());
    }
    ordered
}
