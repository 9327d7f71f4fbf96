//! Which frames matter most: the heavy ones, and above all those that the sender is looking at.
//!
//! A *node* is a function under one chain of callers: a box in the flamegraph. Its *score* is its
//! greatest share of any profile, raised if it is on the sender's screen. Its *rank* is its place
//! when all nodes are sorted by score, and a copy keeps the nodes up to some rank.
//!
//! That alone would lose a function such as `memcpy`, which is heavy in all but light under each of
//! its callers. So the *inverted* tree, whose stacks run from the innermost frame outwards, is
//! ranked too, and the detail is divided between the two trees.

use std::collections::BinaryHeap;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, StackId};

use super::View;
use super::kept::OTHER;
use crate::session::frame_ids;
use crate::sorting::OrderByKey;
use crate::transform::{Shape, named_frames};
use crate::tree::{ROOT, Sketch};
use crate::view::Outline;
use crate::{CallTree, Selection, Session, Transform, units};

/// How much more a frame counts when it is on the sender's screen.
const IN_VIEW: f32 = 8.0;
/// The score of the frames that lead to the zoomed one.
const ON_THE_WAY: f32 = 2.0 * IN_VIEW;
/// The most nodes of the inverted tree that are ever kept.
const MOST_INVERTED: usize = 100_000;

/// How many nodes of each tree a copy keeps.
struct NodeCounts {
    top_down: usize,
    inverted: usize,
}

/// The ranks of the nodes of both trees.
pub(super) struct Priorities {
    /// Per stack, its node in the tree of all profiles.
    node_of: Vec<u32>,
    /// Per node, its place in order of importance. A parent comes before its children.
    ranks: Vec<u32>,
    /// The inverted tree's edges from parent rank and function to rank. The root's rank is 0.
    inverted: HashMap<(u32, FrameId), u32>,
    /// Whether the inverted tree is what the sender sees.
    pub(super) favours_inverted: bool,
    /// How many nodes lead to the zoomed frame. They are kept at any detail.
    way_to_zoom: usize,
    /// The view's transforms, whose hidden frames are no part of the inverted tree.
    shape: Shape,
    /// Per frame, whether it must stay in every stack that holds it.
    pub(super) pinned: Vec<bool>,
}

impl Priorities {
    pub(super) fn new(session: &Session, view: &View) -> Self {
        let (all, node_of) = tree_of_all(session);
        let mut scores = vec![0.0f32; all.nodes.len()];
        let shown = view.profile.as_ref().and_then(|name| session.profile_named(name)).unwrap_or(0);
        for profile in 0..session.profiles().len() {
            let (tree, own_nodes) = tree_of_profile(session, profile, &Selection::default(), &[]);
            let boost = if profile == shown { 1.0 } else { 0.5 };
            raise(&mut scores, &node_of, |stack| {
                boost * share(&tree, own_nodes[stack.index()], ROOT)
            });
        }
        let (tree, view_nodes) = tree_of_profile(session, shown, &view.selection, &view.transforms);
        if !view.inverted {
            let in_view = view_scores(session, &tree, &view.zoom);
            raise(&mut scores, &node_of, |stack| in_view[view_nodes[stack.index()] as usize]);
        }
        // A node is kept only with its callers, so they score at least as much.
        for id in (1..scores.len()).rev() {
            let parent = all.nodes[id].parent as usize;
            scores[parent] = scores[parent].max(scores[id]);
        }
        let on_the_way = scores[1..].iter().filter(|score| **score >= ON_THE_WAY).count();
        let way_to_zoom = if view.inverted { view.zoom.len() } else { on_the_way };
        let mut order: Vec<u32> = (0..scores.len() as u32).collect();
        order.order_by(|a, b| scores[*b as usize].total_cmp(&scores[*a as usize]));
        let mut ranks = vec![0; order.len()];
        order.into_iter().zip(0..).for_each(|(node, rank)| ranks[node as usize] = rank);
        let inverted = inverted_ranks(
            session,
            Outline::new(tree, true),
            if view.inverted { &view.zoom } else { &[] },
        );
        let shape = Shape::new(session, &view.transforms);
        Self {
            node_of,
            ranks,
            inverted,
            favours_inverted: view.inverted,
            way_to_zoom,
            shape,
            pinned: pinned(session, view),
        }
    }

    /// Whether a stack is kept whole.
    pub(super) fn keeps(&self, stack: StackId, detail: usize) -> bool {
        self.ranks[self.node_of[stack.index()] as usize] as usize
            <= self.kept_nodes(detail).top_down
    }

    /// How many of a stack's innermost frames are kept, so that the heaviest self weights stay exact.
    pub(super) fn innermost_kept(
        &self,
        session: &Session,
        mut stack: StackId,
        detail: usize,
    ) -> usize {
        let (mut rank, mut walked, mut kept) = (0, 0, 0);
        while let Some((parent, frame)) = session.tables().split(stack) {
            walked += 1;
            if self.shape.target(stack) == Some(stack) {
                match self.inverted.get(&(rank, session.function(frame))) {
                    Some(next) if *next as usize <= self.kept_nodes(detail).inverted => {
                        (rank, kept) = (*next, walked)
                    }
                    _ => break,
                }
            }
            stack = parent;
        }
        kept
    }

    /// The tree that the sender sees gets the detail, and the other a little on top.
    fn kept_nodes(&self, detail: usize) -> NodeCounts {
        let shown = detail + self.way_to_zoom;
        if self.favours_inverted {
            NodeCounts { top_down: detail / 16, inverted: shown }
        } else {
            NodeCounts { top_down: shown, inverted: (detail / 8).min(8 + detail / 64) }
        }
    }

    /// The warning that tells the sender and the receiver what a copy of this detail lacks.
    pub(super) fn describe(&self, detail: usize) -> String {
        let (all, kept) = (self.ranks.len() as u64 - 1, self.kept_nodes(detail).top_down as u64);
        let frames = match kept < all {
            true => format!(
                "{} of {} remain; the rest and light rows",
                units::count(kept),
                units::counted(all, "frame")
            ),
            false => "light rows".into(),
        };
        format!(
            "Cut to fit a link: no sample times, and {frames} are in {OTHER}. Totals are exact, but a function's may miss its part of {OTHER}."
        )
    }
}

/// One tree of the stacks of all profiles, without weights, and each stack's node in it.
fn tree_of_all(session: &Session) -> (CallTree, Vec<u32>) {
    let mut sketch = Sketch::new(session, &[]);
    let profiles = session.bundle().runs().iter().flat_map(|run| &run.profiles);
    profiles
        .flat_map(|profile| profile.samples.iter())
        .for_each(|sample| sketch.add(sample.stack, Default::default()));
    sketch.merge(&session.function_of)
}

/// One profile's call tree, and each stack's node in it.
fn tree_of_profile(
    session: &Session,
    profile: usize,
    selection: &Selection,
    transforms: &[Transform],
) -> (CallTree, Vec<u32>) {
    let mut sketch = Sketch::new(session, transforms);
    sketch.add_samples(profile, selection);
    sketch.merge(&session.function_of)
}

fn share(tree: &CallTree, node: u32, of: u32) -> f32 {
    if node == ROOT {
        0.0
    } else {
        units::share(tree.node(node).total.all, tree.node(of).total.all) as f32
    }
}

/// Raises each node's score to the greatest score of its stacks.
fn raise(scores: &mut [f32], node_of: &[u32], score: impl Fn(StackId) -> f32) {
    for (stack, node) in node_of.iter().enumerate() {
        scores[*node as usize] = scores[*node as usize].max(score(StackId(stack as u32)));
    }
}

/// Per node of the sender's tree, how much of the screen it fills.
fn view_scores(session: &Session, tree: &CallTree, zoom: &[String]) -> Vec<f32> {
    let mut zoomed = ROOT;
    for name in zoom {
        let is_named = |child: &u32| session.label(tree.node(*child).frame) == name;
        let Some(child) = tree.children(zoomed).find(is_named) else { break };
        zoomed = child;
    }
    let mut scores = vec![0.0; tree.nodes.len()];
    for id in 1..tree.nodes.len() as u32 {
        let parent = tree.node(id).parent;
        if id == zoomed || parent == zoomed || scores[parent as usize] > 0.0 {
            scores[id as usize] = IN_VIEW * share(tree, id, zoomed);
        }
    }
    tree.lineage(zoomed).for_each(|id| scores[id as usize] = ON_THE_WAY);
    scores
}

/// Ranks the inverted tree, heaviest first. That tree can be huge, so a node's children are made
/// only once the node itself has a rank.
fn inverted_ranks(
    session: &Session,
    mut outline: Outline,
    zoom: &[String],
) -> HashMap<(u32, FrameId), u32> {
    let zoomed = outline.find(session, zoom);
    let (whole, depth) = (outline.made(zoomed).total.all, outline.made(zoomed).depth);
    let way: Vec<u32> = std::iter::successors(Some(zoomed), |id| Some(outline.made(*id).parent))
        .take(depth as usize + 1)
        .collect();
    let boost = f64::from(IN_VIEW)
        / units::share(whole, outline.made(Outline::ROOT).total.all).max(f64::MIN_POSITIVE);
    let mut ranks = HashMap::new();
    let mut queue = BinaryHeap::from([(u128::MAX, Outline::ROOT, 0, zoomed == Outline::ROOT)]);
    while let Some((_, id, parent_rank, inside)) =
        queue.pop().filter(|_| ranks.len() < MOST_INVERTED)
    {
        let mut rank = 0;
        if let Some(frame) = outline.made(id).frame {
            rank = ranks.len() as u32 + 1;
            ranks.insert((parent_rank, session.function(frame)), rank);
        }
        for child in outline.children(session, id) {
            let node = outline.made(child);
            let on_way =
                depth.checked_sub(node.depth).is_some_and(|above| way[above as usize] == child);
            let score = if on_way {
                f64::MAX
            } else {
                node.total.all as f64 * if inside { boost } else { 1.0 }
            };
            queue.push((score as u128, child, rank, inside || child == zoomed));
        }
    }
    ranks
}

/// Per frame, whether the sender has chosen it, or a transform selects stacks by it.
fn pinned(session: &Session, view: &View) -> Vec<bool> {
    let is_pinned = |id| view.pinned.iter().any(|name| session.is_called(id, name));
    let mut pinned: Vec<bool> = frame_ids(session.tables()).map(is_pinned).collect();
    for transform in view
        .transforms
        .iter()
        .filter(|transform| matches!(transform, Transform::Focus(_) | Transform::Drop(_)))
    {
        pinned
            .iter_mut()
            .zip(named_frames(session, transform))
            .for_each(|(pinned, named)| *pinned |= named);
    }
    pinned
}
