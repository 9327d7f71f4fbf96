//! Taking each function's own cost up to the entries, within limits.
//!
//! The time and the number of stacks may grow only in step with the graph. The costliest functions
//! walk first. A walk that meets a limit ends by the [shortcut](Shortcuts) from where it stands.

use std::cmp::Reverse;

use indexmap::IndexMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::StackId;

use super::graph::{Call, Function, WayIn};
use super::shares::{Claims, Divider};
use super::shortcuts::Shortcuts;
use crate::error::Result;
use crate::reader::output::ReaderOutput;

/// An amount below this part of the whole is not divided.
const GRAINS: u64 = 2000;
/// A walk with less than this part of the whole leaves its rounds of a cycle out of its stack.
const TOO_LIGHT_FOR_CYCLES: u64 = 5000;
const MAX_WALK_CALLS: usize = 500;
/// For each line and call in the graph, how many stacks the walks may make, and how many steps
/// they may take. A large graph gets fewer for each.
const STACKS_EACH: usize = 32;
const WORK_EACH: u64 = 2048;
const WORK_EACH_IF_LARGE: u64 = 256;
const LARGE: u64 = 50_000;

/// A part of a function's own cost that has yet to take a way in.
struct Step {
    /// How many calls it has gone up before.
    depth: usize,
    call: Option<Call>,
    amount: u64,
}

pub(super) struct Walker<'a, 'b> {
    functions: &'a [Function],
    /// By function, the claims of its ways in.
    claims: Vec<Claims>,
    divider: Divider,
    shortcuts: Shortcuts,
    least_with_cycles: u64,
    /// The number of stacks in the tables at which walking stops.
    stack_limit: usize,
    /// By function, where it was last put in a list of calls.
    positions: Vec<usize>,
    output: &'a mut ReaderOutput<'b>,
}

impl<'a, 'b> Walker<'a, 'b> {
    pub(super) fn new(
        functions: &'a [Function],
        total: u64,
        output: &'a mut ReaderOutput<'b>,
    ) -> Self {
        let size: usize = functions.iter().map(|each| each.own.len() + each.ways_in.len()).sum();
        let work = (size as u64).min(LARGE) * WORK_EACH + size as u64 * WORK_EACH_IF_LARGE;
        let claims = |function: &Function| {
            Claims::new(function.ways_in.iter().map(|way| way.cost).collect())
        };
        Self {
            functions,
            claims: functions.iter().map(claims).collect(),
            divider: Divider::new(total / GRAINS, work),
            shortcuts: Shortcuts::new(functions),
            least_with_cycles: total / TOO_LIGHT_FOR_CYCLES,
            stack_limit: output.builder.tables().stack_count() + size * STACKS_EACH,
            positions: vec![0; functions.len()],
            output,
        }
    }

    /// Gives `visit` each stack with its weight.
    pub(super) fn walk_all(mut self, visit: &mut dyn FnMut(StackId, u64)) -> Result<()> {
        let functions = self.functions;
        let mut order: Vec<usize> = (0..functions.len()).collect();
        order.order_by_cached_key(|function| Reverse(functions[*function].own_cost()));
        for function in order.into_iter().take_while(|at| !functions[*at].own.is_empty()) {
            // All lines of a function walk as one, and then share the stacks that it found.
            let callers = self.walk(function)?;
            let mut claims = Claims::new(callers.values().copied().collect());
            for (line, cost) in &functions[function].own {
                for (at, weight) in self.divider.divide(*cost, &mut claims) {
                    visit(self.output.push(callers.keys()[at], *line)?, weight);
                }
            }
        }
        Ok(())
    }

    /// The stacks that a function was called from, each with its part of the function's own cost.
    fn walk(&mut self, start: usize) -> Result<IndexMap<StackId, u64>> {
        let (mut callers, mut steps) = (IndexMap::new(), Vec::new());
        // The calls that the present part has gone up, innermost first.
        let mut path: Vec<Call> = Vec::new();
        let (mut function, mut amount) = (start, self.functions[start].own_cost() as u64);
        let mut is_entered = false;
        loop {
            let ways_in: &[WayIn] = &self.functions[function].ways_in;
            if is_entered || ways_in.is_empty() {
                *callers.entry(self.stack(StackId::EMPTY, &path, amount)?).or_default() += amount;
            } else if path.len() >= MAX_WALK_CALLS || self.is_at_limit() {
                let outer = self.shortcuts.callers(function, self.output)?;
                *callers.entry(self.stack(outer, &path, amount)?).or_default() += amount;
            } else {
                self.divider.spend(1);
                for (way, amount) in self.divider.divide(amount, &mut self.claims[function]) {
                    steps.push(Step { depth: path.len(), call: ways_in[way].call, amount });
                }
            }
            let Some(step) = steps.pop() else { return Ok(callers) };
            path.truncate(step.depth);
            path.extend(step.call);
            (amount, is_entered) = (step.amount, step.call.is_none());
            function = path.last().map_or(start, |call| call.caller);
        }
    }

    fn is_at_limit(&self) -> bool {
        !self.divider.has_work_left()
            || self.output.builder.tables().stack_count() >= self.stack_limit
    }

    /// The stack of the calls in `path`, beneath `outer`.
    fn stack(&mut self, outer: StackId, path: &[Call], amount: u64) -> Result<StackId> {
        self.divider.spend(path.len());
        let drops_cycles = amount < self.least_with_cycles;
        let mut calls: Vec<Call> = Vec::with_capacity(path.len());
        for call in path.iter().rev() {
            let earlier = self.positions[call.caller];
            if drops_cycles && calls.get(earlier).is_some_and(|kept| kept.caller == call.caller) {
                calls.truncate(earlier);
            }
            self.positions[call.caller] = calls.len();
            calls.push(*call);
        }
        calls.iter().try_fold(outer, |stack, call| self.output.push(stack, call.line))
    }
}
