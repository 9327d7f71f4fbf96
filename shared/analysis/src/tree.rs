//! The call tree: selected stacks, merged by function.

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, StackId};

use crate::transform::Shape;
use crate::{Facet, Selection, Session, Transform};

pub(crate) const ROOT: u32 = 0;
/// The root is nobody's child or sibling, so its id can end those lists.
const END: u32 = ROOT;

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) parent: u32,
    /// One of the frames merged here; meaningless for the root.
    pub(crate) frame: FrameId,
    pub(crate) own: u64,
    pub(crate) total: u64,
    first_child: u32,
    next_sibling: u32,
}

/// A top-down tree of functions. A node's id is greater than its parent's.
#[derive(Clone, Debug)]
pub struct CallTree {
    pub(crate) nodes: Vec<Node>,
    /// In a comparison, each group's part of the nodes' weights; otherwise empty.
    pub(crate) groups: Vec<GroupWeights>,
    /// By function, the self weight of each of its frames that has a tier. Nodes merge those.
    pub(crate) tiered: HashMap<FrameId, Vec<(FrameId, u64)>>,
    ignored: Vec<Facet>,
}

/// The weights that one group of runs has in a call tree, by node.
#[derive(Clone, Debug)]
pub(crate) struct GroupWeights {
    pub(crate) own: Vec<u64>,
    pub(crate) total: Vec<u64>,
}

/// A tree being made: its stacks are named first, and merged all at once.
pub(crate) struct Sketch<'a> {
    session: &'a Session,
    shape: Shape,
    weights: Vec<u64>,
    /// For each group of a comparison, its part of `weights`.
    group_weights: Vec<Vec<u64>>,
    used: Vec<bool>,
}

impl<'a> Sketch<'a> {
    pub(crate) fn new(session: &'a Session, transforms: &[Transform]) -> Self {
        Self::of_shape(session, Shape::new(session, transforms))
    }

    fn of_shape(session: &'a Session, shape: Shape) -> Self {
        let count = session.tables().stack_count();
        Self {
            session,
            shape,
            weights: vec![0; count],
            group_weights: vec![vec![0; count]; session.groups.len()],
            used: vec![false; count],
        }
    }

    pub(crate) fn add(&mut self, stack: StackId, weight: u64) {
        if let Some(target) = self.shape.target(stack) {
            self.weights[target.index()] += weight;
            self.used[target.index()] = true;
        }
    }

    pub(crate) fn add_samples(&mut self, profile: usize, selection: &Selection) -> Vec<Facet> {
        let session = self.session;
        session.samples(profile, selection, &mut |run, sample| {
            let Some(target) = self.shape.target(sample.stack).filter(|_| sample.weight > 0) else {
                return;
            };
            self.add(sample.stack, sample.weight);
            let group = session.groups.partition_point(|runs| runs.end <= run);
            if let Some(weights) = self.group_weights.get_mut(group) {
                weights[target.index()] += sample.weight;
            }
        })
    }

    fn into_tree(mut self, key_of: &[FrameId], profile: usize, selection: &Selection) -> CallTree {
        let ignored = self.add_samples(profile, selection);
        CallTree { ignored, ..self.merge(key_of).0 }
    }

    /// Merges sibling frames with the same key. Also gives each stack's node, or the root for none.
    pub(crate) fn merge(mut self, key_of: &[FrameId]) -> (CallTree, Vec<u32>) {
        let mut count = 0;
        for (stack, ..) in self.session.tables().stacks().rev() {
            if self.used[stack.index()] {
                self.used[self.shape.parent(stack).index()] = true;
                count += 1;
            }
        }
        let mut tree = CallTree {
            nodes: Vec::with_capacity(count + 1),
            groups: Vec::new(),
            tiered: HashMap::new(),
            ignored: Vec::new(),
        };
        tree.add_node(ROOT, FrameId(0));
        tree.nodes[0].own = self.weights[0];
        let mut node_of = vec![ROOT; self.used.len()];
        // Most nodes have one child. The newest is at hand, so only the older ones are hashed.
        let mut older = HashMap::new();
        for (stack, _, frame) in
            self.session.tables().stacks().filter(|(stack, ..)| self.used[stack.index()])
        {
            let parent = node_of[self.shape.parent(stack).index()];
            let (key, newest) = (key_of[frame.index()], tree.node(parent).first_child);
            let node = match (newest != END).then(|| key_of[tree.node(newest).frame.index()]) {
                None => tree.add_node(parent, frame),
                Some(newest_key) if newest_key == key => newest,
                Some(newest_key) => older.get(&(parent, key)).copied().unwrap_or_else(|| {
                    older.insert((parent, newest_key), newest);
                    tree.add_node(parent, frame)
                }),
            };
            node_of[stack.index()] = node;
            tree.nodes[node as usize].own += self.weights[stack.index()];
            let own = self.weights[stack.index()];
            if own > 0 && self.session.namesakes.tier(frame).is_some() {
                tree.tiered.entry(self.session.function(frame)).or_default().push((frame, own));
            }
        }
        tree.sum_totals();
        tree.groups =
            self.group_weights.iter().map(|by_stack| tree.group(by_stack, &node_of)).collect();
        (tree, node_of)
    }
}

impl Session {
    /// The selected samples as a tree, in time linear in the samples and stacks.
    pub fn call_tree(
        &self,
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
    ) -> CallTree {
        self.shaped_tree(profile, selection, Shape::new(self, transforms))
    }

    /// The same, for stacks that have their shape already.
    pub fn shaped_tree(&self, profile: usize, selection: &Selection, shape: Shape) -> CallTree {
        Sketch::of_shape(self, shape).into_tree(&self.function_of, profile, selection)
    }

    pub(crate) fn tree_by(
        &self,
        key_of: &[FrameId],
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
    ) -> CallTree {
        Sketch::new(self, transforms).into_tree(key_of, profile, selection)
    }
}

impl CallTree {
    /// The weight of everything in it.
    pub fn total(&self) -> u64 {
        self.node(ROOT).total
    }

    /// The nodes after the root, parents first: each one's parent and frame. The root
    /// is 0, and the first of these is 1.
    pub fn edges(&self) -> impl Iterator<Item = (usize, FrameId)> + '_ {
        self.nodes.iter().skip(1).map(|node| (node.parent as usize, node.frame))
    }

    /// A node's self weight, in all and in each group of a comparison.
    pub fn own_weights(&self, node: usize) -> (u64, Vec<u64>) {
        (self.nodes[node].own, self.groups.iter().map(|group| group.own[node]).collect())
    }

    /// The selection's facets that this profile cannot be selected by.
    pub fn ignored(&self) -> &[Facet] {
        &self.ignored
    }

    pub(crate) fn node(&self, id: u32) -> &Node {
        &self.nodes[id as usize]
    }

    pub(crate) fn children(&self, id: u32) -> impl Iterator<Item = u32> + '_ {
        let present = |id: u32| Some(id).filter(|id| *id != END);
        std::iter::successors(present(self.node(id).first_child), move |child| {
            present(self.node(*child).next_sibling)
        })
    }

    /// A node and its ancestors, innermost first, without the root.
    pub(crate) fn lineage(&self, id: u32) -> impl Iterator<Item = u32> + '_ {
        std::iter::successors(Some(id), |id| Some(self.node(*id).parent))
            .take_while(|id| *id != ROOT)
    }

    /// Per node, whether no ancestor has its key: summing only these counts recursion once.
    pub(crate) fn outermost(&self, key_of: &[FrameId]) -> Vec<bool> {
        let mut outermost = vec![false; self.nodes.len()];
        let mut open = vec![0u32; key_of.len()];
        let key = |id: u32| key_of[self.node(id).frame.index()].index();
        let mut at = self.node(ROOT).first_child;
        while at != END {
            outermost[at as usize] = open[key(at)] == 0;
            open[key(at)] += 1;
            let mut next = self.node(at).first_child;
            while next == END && at != ROOT {
                open[key(at)] -= 1;
                next = self.node(at).next_sibling;
                at = self.node(at).parent;
            }
            at = next;
        }
        outermost
    }

    fn add_node(&mut self, parent: u32, frame: FrameId) -> u32 {
        let id = self.nodes.len() as u32;
        let older = self
            .nodes
            .get_mut(parent as usize)
            .map(|parent| std::mem::replace(&mut parent.first_child, id));
        let (own, total) = Default::default();
        self.nodes.push(Node {
            parent,
            frame,
            own,
            total,
            first_child: END,
            next_sibling: older.unwrap_or(END),
        });
        id
    }

    /// One group's weights by node, from its weights by stack.
    fn group(&self, by_stack: &[u64], node_of: &[u32]) -> GroupWeights {
        let mut own = vec![0; self.nodes.len()];
        for (weight, node) in by_stack.iter().zip(node_of) {
            own[*node as usize] += weight;
        }
        let mut total = own.clone();
        for (id, node) in self.nodes.iter().enumerate().skip(1).rev() {
            total[node.parent as usize] += total[id];
        }
        GroupWeights { own, total }
    }

    fn sum_totals(&mut self) {
        for id in (0..self.nodes.len()).rev() {
            let node = &mut self.nodes[id];
            node.total += node.own;
            let (parent, total) = (node.parent, node.total);
            if id != ROOT as usize {
                self.nodes[parent as usize].total += total;
            }
        }
    }
}
