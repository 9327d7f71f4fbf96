//! A profile's stacks merged by function, for the formats that know nothing finer.

use std::io;

use hashbrown::HashMap;
use perfolio_analysis::OrderByKey;
use perfolio_bundle::{Builder, Frame, FrameId, Rewriter, StackId, Tables};

use super::error::ExportError;
use super::request::Request;

/// Stacks over tables of their own, in which each function is one frame.
pub(super) struct Stacks {
    builder: Builder,
    /// By stack.
    weights: Vec<u64>,
}

/// Gets the frames of a stack, outermost first, and its weight.
pub(super) type Visit<'a> = dyn FnMut(&[FrameId], u64) -> io::Result<()> + 'a;

impl Stacks {
    /// `None` when the selection has no weight. A function keeps the kind and file of its first frame.
    pub(super) fn new(request: Request<'_>, rename: fn(&str) -> String) -> Option<Self> {
        let (from, mut builder, mut functions) =
            (request.session.tables(), Builder::new(), HashMap::new());
        let mut rewriter = Rewriter::new(from, &mut builder).editing_frames(|id, to| {
            let (frame, name) = (from.frame(id), to.string(&rename(request.session.label(id))));
            let file = frame.file.map(|file| to.string(from.string(file)));
            *functions.entry(name).or_insert(Frame {
                file,
                line: frame.line,
                ..Frame::new(name, frame.kind)
            })
        });
        let mut weights = Vec::new();
        request.session.samples(request.profile, request.selection, &mut |_, sample| {
            if sample.weight > 0 {
                let stack = match rewriter.stack(sample.stack) {
                    StackId::EMPTY => {
                        rewriter.builder().named_stack(["[no stack]"], Default::default())
                    }
                    stack => stack,
                };
                weights.resize(weights.len().max(stack.index() + 1), 0);
                weights[stack.index()] += sample.weight;
            }
        });
        drop(rewriter);
        (!weights.is_empty()).then_some(Self { builder, weights })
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

    /// Visits the stacks that have weight, callers before callees and siblings by name.
    pub(super) fn each(&self, visit: &mut Visit<'_>) -> io::Result<()> {
        let tables = self.tables();
        let calls = (1..tables.stack_count() as u32).map(StackId);
        let mut calls: Vec<_> = calls
            .filter_map(|stack| tables.split(stack).map(|(caller, frame)| (caller, frame, stack)))
            .collect();
        calls.order_by_key(|(caller, frame, _)| (*caller, tables.frame_name(*frame)));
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
            if let Some(weight) = self.weights.get(stack.index()).filter(|weight| **weight > 0) {
                visit(&path, *weight)?;
            }
        }
        Ok(())
    }
}
