//! The weight of each instruction under a selection, and its sums.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use perfolio_bundle::{CodeId, CodePosition, FrameId, StackId};

use crate::sorting::OrderByKey;
use crate::transform::Shape;
use crate::{Selection, Session, Transform};

/// The selected samples of one profile, added up by instruction.
pub struct CodeWeights<'a> {
    pub(super) session: &'a Session,
    weights: BTreeMap<CodePosition, u64>,
    /// The weight of the whole selection, with or without machine code.
    pub(crate) whole: u64,
}

/// One piece of machine code, and the weight of some of its instructions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Part {
    /// The code.
    pub(super) code: CodeId,
    /// The weight of the instructions that were asked for.
    pub(super) own: u64,
}

impl<'a> CodeWeights<'a> {
    /// Scans the samples once. Of the transforms, only those that remove samples have an effect.
    pub fn new(
        session: &'a Session,
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
    ) -> Self {
        let shape = Shape::new(session, transforms);
        let (mut weights, mut whole) = (BTreeMap::new(), 0);
        session.samples(profile, selection, &mut |_, sample| {
            if shape.target(sample.stack).is_some() {
                whole += sample.weight;
                if let Some(position) = sample.position {
                    *weights.entry(position).or_insert(0) += sample.weight;
                }
            }
        });
        Self { session, weights, whole }
    }

    /// The offset and weight of each instruction of some code that has samples, ascending.
    pub(super) fn of(&self, code: CodeId) -> impl Iterator<Item = (u32, u64)> {
        let all = CodePosition { code, offset: 0 }..=CodePosition { code, offset: u32::MAX };
        self.weights.range(all).map(|(position, weight)| (position.offset, *weight))
    }

    /// The functions whose own machine code has samples, heaviest first. The weight of each includes
    /// the functions that were inlined into it.
    pub(crate) fn functions(&self) -> Vec<(FrameId, u64)> {
        let mut sums = HashMap::new();
        for (position, weight) in &self.weights {
            *sums.entry(self.owner(position.code)).or_insert(0) += weight;
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.order_by_key(|(function, own)| (Reverse(*own), *function));
        sums
    }

    /// The function that some code is of.
    pub(super) fn owner(&self, code: CodeId) -> FrameId {
        let tables = self.session.tables();
        let first = tables.code(code).origin_at(0);
        self.session.function(tables.walk(first).last().unwrap_or(FrameId(0)))
    }

    /// The parts that hold instructions of a function, by the weight of those instructions.
    pub(super) fn parts(&self, function: FrameId) -> Vec<Part> {
        self.parts_with(|frame| self.session.function(frame) == function)
    }

    /// The parts that hold instructions with such a frame, by the weight of those instructions.
    pub(super) fn parts_with(&self, is_wanted: impl Fn(FrameId) -> bool) -> Vec<Part> {
        let tables = self.session.tables();
        let mut holds = vec![false; tables.stack_count()];
        for (stack, parent, frame) in tables.stacks() {
            holds[stack.index()] = holds[parent.index()] || is_wanted(frame);
        }
        let holds = |stack: StackId| holds[stack.index()];
        let mut parts = Vec::new();
        for (id, code) in (0..).map(CodeId).zip(tables.codes()) {
            if code.origins.iter().any(|origin| holds(origin.stack)) {
                let wanted = self.of(id).filter(|(offset, _)| holds(code.origin_at(*offset)));
                parts.push(Part { code: id, own: wanted.map(|(_, weight)| weight).sum() });
            }
        }
        parts.order_by_key(|part| Reverse(part.own));
        parts
    }
}
