//! Reshaping stacks before they are merged into a tree.

use perfolio_bundle::{FrameId, StackId, Tables};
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

impl Transform {
    /// Reads `KIND:NAME`, as in `focus:main`.
    pub fn parse(text: &str) -> Option<Self> {
        let (kind, name) = text.split_once(':')?;
        let make = match kind {
            "focus" => Self::Focus,
            "merge" => Self::Merge,
            "drop" => Self::Drop,
            "collapse" => Self::CollapseRecursion,
            "hide" => Self::HideLibrary,
            _ => return None,
        };
        Some(make(name.into()))
    }

    /// The two parts of the text that [`Transform::parse`] reads.
    pub fn kind_and_name(&self) -> (&'static str, &str) {
        match self {
            Self::Focus(name) => ("focus", name),
            Self::Merge(name) => ("merge", name),
            Self::Drop(name) => ("drop", name),
            Self::CollapseRecursion(name) => ("collapse", name),
            Self::HideLibrary(name) => ("hide", name),
        }
    }

    /// The same kind of transform for another function or library.
    #[must_use]
    pub fn renamed(&self, name: String) -> Self {
        match self {
            Self::Focus(_) => Self::Focus(name),
            Self::Merge(_) => Self::Merge(name),
            Self::Drop(_) => Self::Drop(name),
            Self::CollapseRecursion(_) => Self::CollapseRecursion(name),
            Self::HideLibrary(_) => Self::HideLibrary(name),
        }
    }
}

const GONE: StackId = StackId(u32::MAX);

/// The stack tree after transforms, by the original ids.
pub struct Shape {
    /// The stack that takes each stack's weight: itself, one of its ancestors, or `GONE`.
    target: Vec<StackId>,
    /// The parent of each stack that is its own target.
    parent: Vec<StackId>,
}

impl Shape {
    /// Applies the transforms, in time linear in the stacks for each.
    pub fn new(session: &Session, transforms: &[Transform]) -> Self {
        let target = (0..session.tables().stack_count() as u32).map(StackId).collect();
        let parent = std::iter::once(StackId::EMPTY)
            .chain(session.tables().stacks().map(|(_, parent, _)| parent))
            .collect();
        let mut shape = Self { target, parent };
        transforms.iter().for_each(|transform| shape.apply(session, transform));
        shape
    }

    /// Drops the stacks in which no function's label matches. No transform can follow this.
    #[must_use]
    pub fn keeping(mut self, session: &Session, matches: impl Fn(&str) -> bool) -> Self {
        let tables = session.tables();
        let is_match: Vec<bool> = frame_ids(tables).map(|id| matches(session.label(id))).collect();
        let mut has_match = vec![false; self.target.len()];
        for (stack, _, frame) in tables.stacks().filter(|(it, ..)| self.target[it.index()] == *it) {
            has_match[stack.index()] =
                is_match[frame.index()] || has_match[self.parent(stack).index()];
        }
        for target in self.target.iter_mut().filter(|target| **target != GONE) {
            if !has_match[target.index()] {
                *target = GONE;
            }
        }
        self
    }

    /// What is left of a stack, innermost frame first; `None` if it is dropped.
    pub fn frames<'a>(
        &'a self,
        tables: &'a Tables,
        stack: StackId,
    ) -> Option<impl Iterator<Item = FrameId> + 'a> {
        let stacks = std::iter::successors(Some(self.target(stack)?), |at| Some(self.parent(*at)));
        Some(stacks.map_while(|at| Some(tables.split(at)?.1)))
    }

    /// The stack that takes a stack's weight; `None` if it is dropped.
    pub fn target(&self, stack: StackId) -> Option<StackId> {
        Some(self.target[stack.index()]).filter(|target| *target != GONE)
    }

    /// The sum of `frame_size` over the frames of some stacks that are their own targets.
    pub fn size(
        &self,
        tables: &Tables,
        stacks: impl Iterator<Item = StackId>,
        frame_size: &dyn Fn(FrameId) -> usize,
    ) -> u128 {
        let mut sizes = vec![0u64; self.target.len()];
        for (stack, _, frame) in tables.stacks() {
            let above = sizes.get(self.parent(stack).index()).copied().unwrap_or(0);
            sizes[stack.index()] = above + frame_size(frame) as u64;
        }
        stacks.map(|stack| u128::from(sizes[stack.index()])).sum()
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
