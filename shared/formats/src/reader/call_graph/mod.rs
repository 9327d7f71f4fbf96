//! Stacks for the formats that hold only pairs of a caller and a callee.
//!
//! # The problem
//!
//! Such a file says what each function cost by itself, and what it cost with its callees when one
//! caller called it. It does not say whether `malloc` under `push` was under `parse` or `emit`:
//!
//! ```text
//! parse ─30─┐
//!           ├─▶ push ─40─▶ malloc (own cost 40)
//! emit ──10─┘
//! ```
//!
//! # The approach
//!
//! Each function's own cost *walks* up the graph. At every function it is divided among the callers
//! in proportion to what their calls cost, until it reaches a place where the program was entered.
//! The way that a part took is its stack: here `parse;push;malloc` gets 30 and `emit;push;malloc` 10.
//! Nothing is lost or made on the way, so own costs stay exact.
//!
//! A call passes on no more than it cost, while another call to the same function has cost left.
//! Without recursion, that makes the totals of all functions and all pairs exact too. With it, a
//! walk may go round a cycle as the program did, and the totals are estimates.
//!
//! The ways through a graph can be endless, so small amounts are not divided (`shares.rs`), and
//! the walks have limits (`walk.rs`).

mod graph;
mod shares;
mod shortcuts;
mod walk;

use std::cmp::Reverse;

use indexmap::IndexMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{FrameId, Invalid, Profile, Sample, ThreadId};

use self::graph::{Call, Function, WayIn};
use self::walk::Walker;
use crate::error::Result;
use crate::reader::output::ReaderOutput;

/// The costs of one event on one thread. The reader gives each function a number of its choice.
#[derive(Default)]
pub(crate) struct CallGraph {
    functions: IndexMap<usize, Function>,
    has_calls: bool,
}

impl CallGraph {
    /// Adds a function's own cost at one of its lines.
    pub(crate) fn add_own(&mut self, function: usize, line: FrameId, cost: u64) {
        if cost > 0 {
            self.functions.entry(function).or_default().own.push((line, cost));
        }
    }

    /// Adds what the calls from one line of `caller` cost, with all that they called in turn.
    pub(crate) fn add_call(&mut self, caller: usize, line: FrameId, callee: usize, cost: u64) {
        // How deep a function called itself is not known, and changes no total.
        if cost > 0 && caller != callee {
            let entry = self.functions.entry(caller);
            let call = Some(Call { caller: entry.index(), line });
            entry.or_default();
            self.functions.entry(callee).or_default().ways_in.push(WayIn { call, cost });
            self.has_calls = true;
        }
    }

    /// Adds what a function cost when it had no caller, as at the start of a thread.
    pub(crate) fn add_entry(&mut self, function: usize, cost: u64) {
        if cost > 0 {
            self.functions.entry(function).or_default().ways_in.push(WayIn { call: None, cost });
        }
    }

    /// Adds an entry wherever a function and its callees cost more than the calls to it. This is
    /// right for a format that counts every call in full, also one inside another.
    pub(crate) fn infer_entries(&mut self) {
        let mut unexplained = vec![0i128; self.functions.len()];
        for (index, function) in self.functions.values().enumerate() {
            unexplained[index] += function.own_cost() as i128;
            for WayIn { call, cost } in &function.ways_in {
                unexplained[index] -= i128::from(*cost);
                if let Some(call) = call {
                    unexplained[call.caller] += i128::from(*cost);
                }
            }
        }
        for (function, cost) in self.functions.values_mut().zip(unexplained) {
            if cost > 0 {
                let cost = cost.try_into().unwrap_or(u64::MAX);
                function.ways_in.push(WayIn { call: None, cost });
            }
        }
    }

    /// Adds the samples to `profile`, and marks its stacks as estimated if there are calls.
    pub(crate) fn estimate(
        self,
        thread: Option<ThreadId>,
        profile: &mut Profile,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let mut functions: Vec<Function> = self.functions.into_values().collect();
        for function in &mut functions {
            function.ways_in.order_by_key(|way| Reverse(way.cost));
        }
        let total: u128 = functions.iter().map(Function::own_cost).sum();
        let total = total.try_into().map_err(|_| Invalid::Overflow("weights"))?;
        profile.quality.has_estimated_stacks |= self.has_calls;
        Walker::new(&functions, total, output).walk_all(&mut |stack, weight| {
            profile.samples.push(Sample { thread, ..Sample::new(stack, weight) });
        })
    }
}
