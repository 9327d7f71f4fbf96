//! A profile's stacks merged by function, for the formats that know nothing finer.

use std::cmp::Reverse;
use std::io;

use hashbrown::HashMap;
use perfolio_analysis::{Order, OrderByKey};
use perfolio_bundle::{Builder, Frame, FrameId, StackId, Tables};

use super::error::{ExportError, check_size};
use super::request::Request;

/// Stacks over tables of their own, in which each function is one frame.
pub(super) struct Stacks {
    builder: Builder,
    /// By stack. In a comparison, the weight of one repeat after the change.
    weights: Vec<u64>,
    /// In a comparison, the same before the change; otherwise empty.
    weights_before: Vec<u64>,
    order: Option<Order>,
}

/// Gets the frames of a stack, outermost first, and the stack.
pub(super) type Visit<'a> = dyn FnMut(&[FrameId], StackId) -> io::Result<()> + 'a;

impl Stacks {
    /// `None` when the selection has no weight. A function keeps the kind and file of its first frame.
    pub(super) fn new(request: Request<'_>, rename: fn(&str) -> String) -> Option<Self> {
        let (from, tree, mut builder) =
            (request.session.tables(), request.call_tree(), Builder::new());
        let (mut frames, mut functions) = (HashMap::new(), HashMap::new());
        let mut stacks = vec![StackId::EMPTY];
        for (parent, id) in tree.edges() {
            let frame = *frames.entry(id).or_insert_with(|| {
                let (old, name) =
                    (from.frame(id), builder.string(&rename(request.session.label(id))));
                let file = old.file.map(|file| builder.string(from.string(file)));
                let first = Frame { file, line: old.line, ..Frame::new(name, old.kind) };
                builder.frame(*functions.entry(name).or_insert(first))
            });
            stacks.push(builder.push(stacks[parent], frame));
        }
        if tree.own_weights(0).0 > 0 {
            stacks[0] = builder.named_stack(["[no stack]"], Default::default());
        }
        let mut weights = vec![0; builder.tables().stack_count()];
        let mut weights_before = request.comparison.map_or(Vec::new(), |_| weights.clone());
        for (node, stack) in stacks.into_iter().enumerate() {
            let (mut weight, of_sides) = tree.own_weights(node);
            if let Some(comparison) = request.comparison {
                let sides = comparison.change(&of_sides, None).sides;
                let [before, after] = sides.map(|mean| mean.unwrap_or(0.0).round() as u64);
                weights_before[stack.index()] += before;
                weight = after;
            }
            weights[stack.index()] += weight;
        }
        (tree.total() > 0).then_some(Self {
            builder,
            weights,
            weights_before,
            order: request.order,
        })
    }

    pub(super) fn required(
        request: Request<'_>,
        rename: fn(&str) -> String,
    ) -> Result<Self, ExportError> {
        Self::new(request, rename).ok_or(ExportError::NoStacks)
    }

    pub(super) fn tables(&self) -> &Tables {
        self.builder.tables()
    }

    pub(super) fn total(&self) -> u64 {
        self.weights.iter().sum()
    }

    pub(super) fn weight(&self, stack: StackId) -> u64 {
        self.weights[stack.index()]
    }

    /// `None` outside a comparison.
    pub(super) fn weight_before(&self, stack: StackId) -> Option<u64> {
        self.weights_before.get(stack.index()).copied()
    }

    fn has_weight(&self, stack: StackId) -> bool {
        self.weight(stack) > 0 || self.weight_before(stack) > Some(0)
    }

    /// Refuses stacks that are too long to spell out, where a frame takes `frame_bytes` of its name.
    pub(super) fn check_size(&self, frame_bytes: fn(&str) -> usize) -> Result<(), ExportError> {
        let (tables, mut all) = (self.tables(), 0);
        let mut bytes = vec![0u64; tables.stack_count()];
        for (stack, parent, frame) in tables.stacks() {
            bytes[stack.index()] =
                bytes[parent.index()] + frame_bytes(tables.frame_name(frame)) as u64;
            all += u128::from(if self.has_weight(stack) { bytes[stack.index()] } else { 0 });
        }
        check_size(all)
    }

    /// Visits the stacks that have weight. In the order of self weight, the heaviest comes first.
    pub(super) fn each(&self, visit: &mut Visit<'_>) -> io::Result<()> {
        if self.order != Some(Order::Own) {
            return self.each_in_tree(visit);
        }
        let stacks = self.tables().stacks().map(|(stack, ..)| stack);
        let mut stacks: Vec<StackId> = stacks.filter(|stack| self.has_weight(*stack)).collect();
        stacks.order_by_key(|stack| Reverse(self.weight(*stack)));
        stacks.into_iter().try_for_each(|stack| {
            let mut path: Vec<FrameId> = self.tables().walk(stack).collect();
            path.reverse();
            visit(&path, stack)
        })
    }

    /// By stack, the weight that ranks it among its siblings.
    fn ranks(&self) -> Vec<u64> {
        let Some(order) = self.order else { return vec![0; self.weights.len()] };
        let mut totals = self.weights.clone();
        for (stack, parent, _) in self.tables().stacks().rev() {
            totals[parent.index()] += totals[stack.index()];
        }
        order.of(self.weights.clone(), totals)
    }

    /// Visits callers before callees, and siblings in the order that was asked for, or else by name.
    pub(super) fn each_in_tree(&self, visit: &mut Visit<'_>) -> io::Result<()> {
        let ranks = self.ranks();
        let tables = self.tables();
        let mut calls: Vec<_> =
            tables.stacks().map(|(stack, caller, frame)| (caller, frame, stack)).collect();
        calls.order_by_key(|(caller, frame, stack)| {
            (*caller, Reverse(ranks[stack.index()]), tables.frame_name(*frame))
        });
        let callees = |of: StackId| {
            let first = calls.partition_point(|(caller, ..)| *caller < of);
            calls[first..].iter().take_while(move |(caller, ..)| *caller == of)
        };
        let (mut levels, mut path) = (vec![callees(StackId::EMPTY)], Vec::new());
        while let Some(level) = levels.last_mut() {
            let Some((_, frame, stack)) = level.next() else {
                levels.pop();
                path.pop();
                continue;
            };
            path.push(*frame);
            levels.push(callees(*stack));
            if self.has_weight(*stack) {
                visit(&path, *stack)?;
            }
        }
        Ok(())
    }
}
