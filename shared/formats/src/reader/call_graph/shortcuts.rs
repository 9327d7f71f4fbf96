//! One likely chain of callers for each function, for the walks that cannot go on.

use std::collections::BinaryHeap;

use perfolio_bundle::StackId;

use super::graph::{Call, Function};
use crate::error::Result;
use crate::reader::output::ReaderOutput;

/// A tree of the costliest calls that reaches every function from an entry.
pub(super) struct Shortcuts {
    /// By function, the call to it that is in the tree.
    calls: Vec<Option<Call>>,
    /// By function, the stack of its callers, once that has been asked for.
    stacks: Vec<Option<StackId>>,
}

impl Shortcuts {
    /// Grows the tree by Prim's algorithm.
    pub(super) fn new(functions: &[Function]) -> Self {
        let mut calls_from = vec![Vec::new(); functions.len()];
        let mut candidates = BinaryHeap::new();
        for (callee, function) in functions.iter().enumerate() {
            for way in &function.ways_in {
                match way.call {
                    Some(call) => calls_from[call.caller].push((way.cost, callee, way.call)),
                    None => candidates.push((way.cost, callee, None)),
                }
            }
            // As a last resort any function is a root, such as one in a cycle that nothing enters.
            candidates.push((u64::from(function.ways_in.is_empty()), callee, None));
        }
        let mut calls = vec![None; functions.len()];
        let mut is_reached = vec![false; functions.len()];
        while let Some((_, function, call)) = candidates.pop() {
            if !std::mem::replace(&mut is_reached[function], true) {
                calls[function] = call;
                candidates.extend(calls_from[function].drain(..));
            }
        }
        Self { calls, stacks: vec![None; functions.len()] }
    }

    /// The stack of a function's callers in the tree.
    pub(super) fn callers(
        &mut self,
        function: usize,
        output: &mut ReaderOutput<'_>,
    ) -> Result<StackId> {
        let (mut unresolved, mut at) = (Vec::new(), function);
        while let (None, Some(call)) = (self.stacks[at], self.calls[at]) {
            unresolved.push((at, call.line));
            at = call.caller;
        }
        let mut stack = self.stacks[at].unwrap_or(StackId::EMPTY);
        for (callee, line) in unresolved.into_iter().rev() {
            stack = output.push(stack, line)?;
            self.stacks[callee] = Some(stack);
        }
        Ok(stack)
    }
}
