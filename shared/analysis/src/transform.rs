//! Reshaping stacks before they are merged into a tree.

use perfolio_bundle::{FrameId, StackId};
use serde::{Deserialize, Serialize};

use crate::session::frame_ids;
use crate::{Session, units};

/// One change to every stack. A list of them applies in order, so dropping the last undoes it.
///
/// A function is given by its label. A bare name means all functions of that name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Transform {
    /// Keeps only stacks that run this function, from its outermost call on.
    Focus(String),
    /// Removes this function's frames and gives their weight to their callers.
    Merge(String),
    /// Removes every stack that runs this function.
    Drop(String),
    /// Folds each call of this function into the outermost call around it.
    CollapseRecursion(String),
    /// Merges all frames of the module with this file name into their callers.
    HideLibrary(String),
}

const GONE: StackId = StackId(u32::MAX);

/// The stack tree after transforms, by the original ids.
pub(crate) struct Shape {
    /// The stack that takes each stack's weight: itself, one of its ancestors, or `GONE`.
    target: Vec<StackId>,
    /// The parent of each stack that is its own target.
    parent: Vec<StackId>,
}

impl Shape {
    pub(crate) fn new(session: &Session, transforms: &[Transform]) -> Self {
        let target = (0..session.tables().stack_count() as u32).map(StackId).collect();
        let parent = std::iter::once(StackId::EMPTY)
            .chain(session.tables().stacks().map(|(_, parent, _)| parent))
            .collect();
        let mut shape = Self { target, parent };
        transforms.iter().for_each(|transform| shape.apply(session, transform));
        shape
    }

    pub(crate) fn target(&self, stack: StackId) -> Option<StackId> {
        Some(self.target[stack.index()]).filter(|target| *target != GONE)
    }

    pub(crate) fn parent(&self, stack: StackId) -> StackId {
        self.parent[stack.index()]
    }

    fn apply(&mut self, session: &Session, transform: &Transform) {
        let named = named_frames(session, transform);
        let root = if matches!(transform, Transform::Focus(_)) { GONE } else { StackId::EMPTY };
        let mut outermost = vec![GONE; self.target.len()];
        if root == GONE {
            self.target[0] = GONE;
        }
        for (stack, _, frame) in session.tables().stacks() {
            let now = |before: StackId| match before {
                GONE => GONE,
                StackId::EMPTY => root,
                _ => self.target[before.index()],
            };
            let at = stack.index();
            if self.target[at] != stack {
                self.target[at] = now(self.target[at]);
                continue;
            }
            let parent = now(self.parent[at]);
            let around = outermost.get(parent.index()).copied().unwrap_or(GONE);
            let is_named = named[frame.index()];
            outermost[at] = if is_named && around == GONE { stack } else { around };
            (self.target[at], self.parent[at]) = match transform {
                Transform::Focus(_) if is_named && parent == GONE => (stack, StackId::EMPTY),
                _ if parent == GONE => (GONE, GONE),
                Transform::Drop(_) if is_named => (GONE, GONE),
                Transform::Merge(_) | Transform::HideLibrary(_) if is_named => (parent, GONE),
                Transform::CollapseRecursion(_) if is_named => (outermost[at], parent),
                _ => (stack, parent),
            };
        }
    }
}

/// Per frame, whether the transform names it.
pub(crate) fn named_frames(session: &Session, transform: &Transform) -> Vec<bool> {
    let tables = session.tables();
    let is_named = |id: FrameId| match transform {
        Transform::HideLibrary(name) => tables
            .frame(id)
            .module
            .is_some_and(|module| units::file_name(tables.string(module)) == name),
        Transform::Focus(name)
        | Transform::Merge(name)
        | Transform::Drop(name)
        | Transform::CollapseRecursion(name) => session.is_called(id, name),
    };
    frame_ids(tables).map(is_named).collect()
}
