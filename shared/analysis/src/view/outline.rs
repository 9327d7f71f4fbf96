//! A call tree for display, top-down or inverted, whose nodes are made when first looked at.
//!
//! A whole inverted tree can be quadratic in the stacks' depth, so it is never built.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::OnceLock;

use perfolio_bundle::{FrameId, Partial};

use crate::tree::ROOT;
use crate::{CallTree, Session};

/// One node of an [`Outline`].
#[derive(Clone, Debug)]
pub struct OutlineNode {
    /// One of the frames merged here; `None` for the root.
    pub frame: Option<FrameId>,
    /// The node above it; the root is its own.
    pub parent: u32,
    /// How many nodes are above it.
    pub depth: u32,
    /// The weight to its left in a flamegraph.
    pub start: u64,
    /// Its weight with its children's.
    pub total: u64,
    /// Its self weight. In an inverted outline only the first level has any.
    pub own: u64,
    /// Top-down, its node in the call tree; inverted, its cursors.
    source: Range<u32>,
    children: Option<Range<u32>>,
}

/// One stack on its way from leaf to root.
#[derive(Clone, Copy, Debug)]
struct Cursor {
    leaf: u32,
    at: u32,
}

/// Nodes keep their ids for the outline's life. Children are heaviest first, with ties by name, and
/// what a link has folded comes last.
#[derive(Debug)]
pub struct Outline {
    tree: CallTree,
    nodes: Vec<OutlineNode>,
    /// Inverted, each node owns a range of these, and opening it splits the range among its children.
    cursors: Option<Vec<Cursor>>,
    /// In a comparison, one weight per group for each node in turn.
    group_totals: Vec<u64>,
    max_depth: OnceLock<u32>,
}

impl Outline {
    /// The id of the root, which stands for everything.
    pub const ROOT: u32 = 0;

    /// An outline with only its root made.
    pub fn new(tree: CallTree, inverted: bool) -> Self {
        let leaves = || (1..tree.nodes.len() as u32).filter(|id| tree.node(*id).own > 0);
        let cursors =
            inverted.then(|| leaves().map(|leaf| Cursor { leaf, at: leaf }).collect::<Vec<_>>());
        let source = 0..cursors.as_ref().map_or(0, |cursors| cursors.len() as u32);
        let root = tree.node(ROOT);
        let root = OutlineNode {
            frame: None,
            parent: 0,
            depth: 0,
            start: 0,
            total: root.total,
            own: root.own,
            source,
            children: None,
        };
        let group_totals = tree.groups.iter().map(|group| group.total[ROOT as usize]).collect();
        Self { tree, nodes: vec![root], cursors, group_totals, max_depth: OnceLock::new() }
    }

    /// The top-down tree behind it.
    pub fn tree(&self) -> &CallTree {
        &self.tree
    }

    /// Gives that tree back.
    pub(crate) fn into_tree(self) -> CallTree {
        self.tree
    }

    /// In a top-down outline, the node of that tree which a node stands for.
    pub(crate) fn tree_node(&self, id: u32) -> u32 {
        self.made(id).source.start
    }

    /// In an inverted outline, how many stacks pass through a node.
    pub(crate) fn stack_count(&self, id: u32) -> usize {
        self.made(id).source.len()
    }

    /// Whether a link has folded away some of a node's weight. Beneath `[other]`, a top-down node
    /// has only the weight that lies there, which its place shows.
    pub fn is_partial(&self, session: &Session, id: u32) -> bool {
        match (self.made(id).frame, self.made(id).depth) {
            (None, _) => false,
            // A link to an inverted graph has kept callers, and not callees.
            (Some(frame), _) if !self.is_inverted() => {
                session.is_folded() && session.has_whole_callers() && !session.is_other(frame)
            }
            (Some(frame), 1) => session.is_partial(frame, Partial::OWN),
            (Some(_), _) => !session.has_whole_callers(),
        }
    }

    /// Whether it runs from leaves to callers.
    pub(super) fn is_inverted(&self) -> bool {
        self.cursors.is_some()
    }

    /// A node that has been made.
    pub fn node(&self, id: u32) -> Option<&OutlineNode> {
        self.nodes.get(id as usize)
    }

    /// In a comparison, each group's part of a node's total; otherwise empty.
    pub fn group_totals(&self, id: u32) -> &[u64] {
        let groups = self.tree.groups.len();
        self.group_totals.get(id as usize * groups..(id as usize + 1) * groups).unwrap_or_default()
    }

    pub(crate) fn made(&self, id: u32) -> &OutlineNode {
        &self.nodes[id as usize]
    }

    /// The depth of the deepest stack. Linear in the tree, the first time.
    pub fn max_depth(&self) -> u32 {
        *self.max_depth.get_or_init(|| {
            let mut depths = vec![0; self.tree.nodes.len()];
            for (id, node) in self.tree.nodes.iter().enumerate().skip(1) {
                depths[id] = depths[node.parent as usize] + 1;
            }
            depths.into_iter().max().unwrap_or(0)
        })
    }

    /// The ids of a node's children, which are made on the first call.
    pub fn children(&mut self, session: &Session, id: u32) -> Range<u32> {
        let Some(node) = self.node(id) else { return 0..0 };
        if let Some(children) = &node.children {
            return children.clone();
        }
        let mut children =
            if self.is_inverted() { self.callers(session, id) } else { self.callees(id) };
        children.sort_by_key(|child| {
            let is_other = child.frame.is_some_and(|frame| session.is_other(frame));
            (is_other, Reverse(child.total), child.frame.map(|frame| session.label(frame)))
        });
        let mut start = self.made(id).start;
        for child in &mut children {
            child.start = start;
            start += child.total;
            for group in &self.tree.groups {
                let (first, end) = (child.source.start as usize, child.source.end as usize);
                self.group_totals.push(match &self.cursors {
                    None => group.total[first],
                    Some(cursors) => cursors[first..end]
                        .iter()
                        .map(|cursor| group.own[cursor.leaf as usize])
                        .sum(),
                });
            }
        }
        let ids = self.nodes.len() as u32..(self.nodes.len() + children.len()) as u32;
        self.nodes.append(&mut children);
        self.nodes[id as usize].children = Some(ids.clone());
        ids
    }

    /// The labels from the first level down to a node.
    pub fn path(&self, session: &Session, id: u32) -> Vec<String> {
        let lineage = std::iter::successors(self.node(id), |node| self.node(node.parent))
            .map_while(|node| node.frame);
        let mut names: Vec<String> = lineage.map(|frame| session.label(frame).into()).collect();
        names.reverse();
        names
    }

    /// The node at the end of a path of names. A name that is not there is passed over, so that a
    /// path still leads to its frame after a transform took others from it.
    pub fn find(&mut self, session: &Session, path: &[impl AsRef<str>]) -> u32 {
        path.iter().fold(Self::ROOT, |at, name| {
            let (children, name) = (self.children(session, at), name.as_ref());
            let exact = children.clone().find(|child| self.name(session, *child) == name);
            let is_called = |child: &u32| {
                self.made(*child).frame.is_some_and(|frame| session.is_called(frame, name))
            };
            exact.or_else(|| children.into_iter().find(is_called)).unwrap_or(at)
        })
    }

    /// A node's label; empty for the root.
    pub(super) fn name<'a>(&self, session: &'a Session, id: u32) -> &'a str {
        self.made(id).frame.map_or("", |frame| session.label(frame))
    }

    fn child(
        &self,
        parent: u32,
        frame: FrameId,
        total: u64,
        own: u64,
        source: Range<u32>,
    ) -> OutlineNode {
        let depth = self.made(parent).depth + 1;
        OutlineNode {
            frame: Some(frame),
            parent,
            depth,
            start: 0,
            total,
            own,
            source,
            children: None,
        }
    }

    fn callees(&self, id: u32) -> Vec<OutlineNode> {
        let callee = |child: u32| {
            let node = self.tree.node(child);
            self.child(id, node.frame, node.total, node.own, child..child)
        };
        self.tree.children(self.made(id).source.start).map(callee).collect()
    }

    fn callers(&mut self, session: &Session, id: u32) -> Vec<OutlineNode> {
        let Range { start, end } = self.made(id).source;
        let mut all = self.cursors.take().unwrap_or_default();
        let cursors = &mut all[start as usize..end as usize];
        if id != Self::ROOT {
            cursors.iter_mut().for_each(|cursor| cursor.at = self.tree.node(cursor.at).parent);
        }
        let function = |cursor: &Cursor| {
            (cursor.at != ROOT).then(|| session.function(self.tree.node(cursor.at).frame))
        };
        cursors.sort_by_cached_key(function);
        let mut callers = Vec::new();
        let mut first = start;
        for group in cursors.chunk_by(|a, b| function(a) == function(b)) {
            let source = first..first + group.len() as u32;
            first = source.end;
            if group[0].at != ROOT {
                let mut total = 0;
                group.iter().for_each(|cursor| total += self.tree.node(cursor.leaf).own);
                let own = if id == Self::ROOT { total } else { 0 };
                callers.push(self.child(id, self.tree.node(group[0].at).frame, total, own, source));
            }
        }
        self.cursors = Some(all);
        callers
    }
}
