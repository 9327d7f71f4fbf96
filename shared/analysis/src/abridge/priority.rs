//! Which frames matter most: the heavy ones, and above all those that the sender is looking at.
//!
//! A *node* is a function under one chain of callers: a box in the flamegraph. Its *score* is its
//! greatest share of any profile, raised if it is on the sender's screen. Its *rank* is its place
//! when all nodes are sorted by score, and a copy keeps the nodes up to some rank.
//!
//! Transforms merge nodes: under a focus on `f`, both `a;f;g` and `b;f;g` are `f;g`. Keeping one and
//! folding the other would show a part of `f;g` as all of it. So the nodes are those of the
//! sender's graph. Only the stacks that the transforms leave out have their usual nodes.
//!
//! That alone would lose a function such as `memcpy`, which is heavy in all but light under each of
//! its callers. So the *inverted* tree, whose stacks run from the innermost frame outwards, is
//! ranked too. If that is the tree on screen, it alone decides what stays.

use std::collections::BinaryHeap;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind, PREEMPTED, StackId};

use super::on_screen::OnScreen;
use super::{Screen, View};
use crate::session::frame_ids;
use crate::sorting::OrderByKey;
use crate::transform::{Shape, named_frames};
use crate::tree::{ROOT, Sketch};
use crate::view::Outline;
use crate::{CallTree, OTHER, Selection, Session, Transform, units};

/// The most nodes of the inverted tree that are ever kept.
const MOST_INVERTED: usize = 100_000;
/// The inverted tree is ranked until each stack has been followed this many steps on average.
const STEPS_PER_STACK: usize = 64;

/// The ranks of the nodes of both trees.
pub(super) struct Priorities {
    /// Per stack, its node's place in order of importance. A parent comes before its children.
    ranks: Vec<u32>,
    /// How many nodes there are.
    node_count: usize,
    /// The inverted tree's edges from parent rank and function to rank. The root's rank is 0.
    inverted: HashMap<(u32, FrameId), u32>,
    /// Whether the inverted tree is what the sender sees.
    pub(super) is_inverted: bool,
    shows_functions: bool,
    /// How many nodes lead to the zoomed frame. They are kept at any detail.
    way_to_zoom: usize,
    /// The view's transforms.
    shape: Shape,
    /// Per frame, whether it must stay in every stack that holds it.
    pub(super) pinned: Vec<bool>,
    /// Per frame, whether it is a line of the source file on screen; empty without one.
    lines_on_screen: Vec<bool>,
}

impl Priorities {
    pub(super) fn new(session: &Session, view: &View) -> Self {
        let shown = view.shown_profile(session);
        let shape = Shape::new(session, &view.transforms);
        let nodes = Nodes::new(session, &view.transforms, &shape);
        let mut scores = vec![0.0f32; nodes.parents.len()];
        for profile in 0..session.profiles().len() {
            let (tree, node_of) = tree_of(session, profile, &Selection::default(), &[]);
            let boost = if profile == shown { 1.0 } else { 0.5 };
            nodes.raise(&mut scores, |stack| boost * share(&tree, node_of[stack]));
        }
        let selection =
            Selection { time: view.window().or(view.selection.time), ..view.selection.clone() };
        let (tree, node_of) = tree_of(session, shown, &selection, &view.transforms);
        let mut top_down = Outline::new(tree, false);
        let mut way_to_zoom = view.zoom.len();
        if !view.inverted {
            let screen = OnScreen::new(session, &mut top_down, &view.zoom, view.span.clone());
            let on_screen = screen.scores(session, &mut top_down);
            nodes.raise(&mut scores, |stack| on_screen[node_of[stack] as usize]);
            way_to_zoom = screen.depth();
        }
        // A focus shows its function at the top, where it cannot lie beneath `[other]`.
        if !view.inverted && view.transforms.iter().any(|it| matches!(it, Transform::Focus(_))) {
            for node in (1..scores.len()).filter(|node| nodes.parents[*node] == ROOT) {
                scores[node] = f32::MAX;
                way_to_zoom += 1;
            }
        }
        let inverted = Outline::new(top_down.into_tree(), true);
        let (mut ranks, lines_on_screen) = (nodes.ranks(scores), lines_on_screen(session, view));
        // An op counts for the line straight above it, so no gap may come between them.
        let tables = session.tables();
        for (stack, parent, frame) in tables.stacks().filter(|_| !lines_on_screen.is_empty()) {
            let is_under_line =
                tables.split(parent).is_some_and(|(_, above)| lines_on_screen[above.index()]);
            if is_under_line && tables.frame(frame).kind == FrameKind::Op {
                ranks[stack.index()] = ranks[parent.index()];
            }
        }
        Self {
            ranks,
            node_count: nodes.count,
            inverted: inverted_ranks(session, inverted, view),
            is_inverted: view.inverted,
            shows_functions: view.screen == Screen::Functions,
            way_to_zoom,
            shape,
            pinned: pinned(session, view),
            lines_on_screen,
        }
    }

    /// Whether a stack's innermost frame stays, as a node of the top-down tree.
    pub(super) fn keeps(&self, stack: StackId, detail: usize) -> bool {
        !self.is_inverted && self.ranks[stack.index()] as usize <= self.top_down_nodes(detail)
    }

    /// The part of a stack, read from its innermost frame, that stays as nodes of the inverted tree.
    /// It is given as the stack that ends in the outermost of those frames.
    pub(super) fn inverted_end(
        &self,
        session: &Session,
        stack: StackId,
        detail: usize,
    ) -> Option<StackId> {
        let (mut at, mut rank, mut end) = (self.shape.target(stack)?, 0, None);
        while let Some((_, frame)) = session.tables().split(at)
            && let Some(&next) = self.inverted.get(&(rank, session.function(frame)))
            && next as usize <= self.inverted_nodes(detail)
        {
            (end, rank, at) = (Some(at), next, self.shape.parent(at));
        }
        end
    }

    /// The same for a stack whose self weight goes to a line on screen. Those stay even where the
    /// lines of their callers do not fit.
    pub(super) fn line_end(&self, session: &Session, stack: StackId) -> Option<StackId> {
        let (tables, mut at) =
            (session.tables(), self.shape.target(stack).filter(|_| !self.is_inverted)?);
        loop {
            let (_, frame) = tables.split(at)?;
            if *self.lines_on_screen.get(frame.index())? {
                return Some(at);
            }
            at = Some(self.shape.parent(at))
                .filter(|_| tables.frame(frame).kind == FrameKind::Op)?;
        }
    }

    fn top_down_nodes(&self, detail: usize) -> usize {
        self.way_to_zoom + if self.shows_functions { detail / 2 } else { detail }
    }

    fn inverted_nodes(&self, detail: usize) -> usize {
        if self.is_inverted {
            self.way_to_zoom + detail
        } else if self.shows_functions {
            detail
        } else {
            (detail / 8).min(8 + detail / 64)
        }
    }

    /// Whether a copy of this detail has every frame.
    pub(super) fn keeps_all(&self, detail: usize) -> bool {
        !self.is_inverted && self.top_down_nodes(detail) >= self.node_count
    }

    /// The warning that tells the sender and the receiver what a copy of this detail lacks.
    pub(super) fn describe(&self, detail: usize) -> String {
        let kept = units::count(self.top_down_nodes(detail) as u64);
        let folded = if self.is_inverted {
            "light callers and rows".into()
        } else if self.keeps_all(detail) {
            "light rows".into()
        } else {
            let all = units::counted(self.node_count as u64, "frame");
            format!("{kept} of {all} remain; the rest and light rows")
        };
        format!(
            "Cut to fit a link: {folded} are in {OTHER}, where a search or a new transform does not \
             reach. A value after ≥ lacks its part of that."
        )
    }
}

/// The nodes of the stacks of all profiles: those of the sender's graph, and then the usual ones.
struct Nodes {
    /// Per stack.
    of_stack: Vec<u32>,
    /// Per node. A parent comes before its children, and a root is its own.
    parents: Vec<u32>,
    /// How many of them some stack has.
    count: usize,
}

impl Nodes {
    fn new(session: &Session, transforms: &[Transform], shape: &Shape) -> Self {
        let (tree, mut of_stack) = tree_of_all(session, transforms);
        let mut parents: Vec<u32> = tree.nodes.iter().map(|node| node.parent).collect();
        if !transforms.is_empty() {
            let (usual, usual_of) = tree_of_all(session, &[]);
            let (in_graph, first) = (of_stack.clone(), parents.len() as u32);
            parents.extend(usual.nodes.iter().map(|node| first + node.parent));
            for (stack, ..) in session.tables().stacks() {
                of_stack[stack.index()] = match shape.target(stack) {
                    Some(target) => in_graph[target.index()],
                    None => first + usual_of[stack.index()],
                };
            }
        }
        let mut is_used = vec![false; parents.len()];
        of_stack.iter().for_each(|node| is_used[*node as usize] = true);
        let count =
            (1..parents.len()).filter(|at| is_used[*at] && parents[*at] != *at as u32).count();
        Self { of_stack, parents, count }
    }

    /// Raises each node's score to the greatest score of its stacks, which are given by position.
    fn raise(&self, scores: &mut [f32], score: impl Fn(usize) -> f32) {
        for (stack, node) in self.of_stack.iter().enumerate() {
            scores[*node as usize] = scores[*node as usize].max(score(stack));
        }
    }

    /// Per stack, the rank of its node. Roots have the rank 0.
    fn ranks(&self, mut scores: Vec<f32>) -> Vec<u32> {
        // A node is kept only with its callers, so they score at least as much.
        for (node, parent) in self.parents.iter().enumerate().rev() {
            scores[*parent as usize] = scores[*parent as usize].max(scores[node]);
        }
        let mut is_used = vec![false; scores.len()];
        self.of_stack.iter().for_each(|node| is_used[*node as usize] = true);
        let is_ranked = |node: &usize| is_used[*node] && self.parents[*node] as usize != *node;
        let mut order: Vec<usize> = (0..scores.len()).filter(is_ranked).collect();
        order.order_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        let mut ranks = vec![0; scores.len()];
        order.into_iter().zip(1..).for_each(|(node, rank)| ranks[node] = rank);
        self.of_stack.iter().map(|node| ranks[*node as usize]).collect()
    }
}

/// One tree of the stacks of all profiles and moments, without weights, and each stack's node in it.
fn tree_of_all(session: &Session, transforms: &[Transform]) -> (CallTree, Vec<u32>) {
    let mut sketch = Sketch::new(session, transforms);
    let profiles = session.bundle().runs().iter().flat_map(|run| &run.profiles);
    let mut is_sampled = vec![false; session.tables().stack_count()];
    profiles.flat_map(|it| it.samples.iter()).for_each(|it| is_sampled[it.stack.index()] = true);
    // A transform may drop a stack and leave its callers, which then need nodes all the same.
    for (stack, parent, _) in session.tables().stacks().rev() {
        if is_sampled[stack.index()] {
            is_sampled[parent.index()] = true;
            sketch.add(stack, Default::default());
        }
    }
    sketch.merge(&session.function_of)
}

/// One profile's call tree, and each stack's node in it.
fn tree_of(
    session: &Session,
    profile: usize,
    selection: &Selection,
    transforms: &[Transform],
) -> (CallTree, Vec<u32>) {
    let mut sketch = Sketch::new(session, transforms);
    sketch.add_samples(profile, selection);
    sketch.merge(&session.function_of)
}

fn share(tree: &CallTree, node: u32) -> f32 {
    if node == ROOT { 0.0 } else { units::share(tree.node(node).total, tree.total()) as f32 }
}

/// Ranks the inverted tree, heaviest first: all of it if it is on screen, and else its first level.
/// That tree can be huge, so a node's children are made only once the node itself has a rank.
fn inverted_ranks(
    session: &Session,
    mut outline: Outline,
    view: &View,
) -> HashMap<(u32, FrameId), u32> {
    let (zoom, span) =
        if view.inverted { (&view.zoom[..], view.span.clone()) } else { (&[][..], None) };
    let screen = OnScreen::new(session, &mut outline, zoom, span);
    let mut steps_left = STEPS_PER_STACK * (outline.tree().nodes.len() + MOST_INVERTED);
    let mut ranks = HashMap::new();
    let mut queue = BinaryHeap::from([(u32::MAX, std::cmp::Reverse(Outline::ROOT), 0)]);
    while let Some((_, std::cmp::Reverse(id), parent_rank)) = queue.pop()
        && ranks.len() < MOST_INVERTED
    {
        let mut rank = 0;
        if let Some(frame) = outline.made(id).frame {
            rank = ranks.len() as u32 + 1;
            ranks.insert((parent_rank, session.function(frame)), rank);
        }
        steps_left = steps_left.saturating_sub(outline.stack_count(id));
        if id == Outline::ROOT
            || (view.inverted && (steps_left > 0 || screen.is_on_the_way(&outline, id)))
        {
            for child in outline.children(session, id) {
                let share = units::share(outline.made(child).total, outline.tree().total());
                // The bits of a positive number are in its order.
                let score = screen.score(&outline, child).max(share as f32).to_bits();
                queue.push((score, std::cmp::Reverse(child), rank));
            }
        }
    }
    ranks
}

fn lines_on_screen(session: &Session, view: &View) -> Vec<bool> {
    let (tables, Some((path, _))) = (session.tables(), view.source_place()) else {
        return Vec::new();
    };
    tables
        .frames()
        .iter()
        .map(|frame| frame.file.is_some_and(|it| tables.string(it) == path))
        .collect()
}

/// Per frame, whether the sender has chosen it, or a transform or a table goes by it.
fn pinned(session: &Session, view: &View) -> Vec<bool> {
    let tables = session.tables();
    let source = view.source_place().filter(|_| !view.pinned.is_empty()).map(|place| &*place.0);
    let is_pinned = |id| {
        let frame = tables.frame(id);
        let is_in_source = source.is_some_and(|path| {
            frame.kind == FrameKind::Op
                || frame.file.is_some_and(|file| tables.string(file) == path)
        });
        is_in_source
            || tables.frame_name(id) == PREEMPTED
            || view.pinned.iter().any(|name| session.is_called(id, name))
    };
    let mut pinned: Vec<bool> = frame_ids(tables).map(is_pinned).collect();
    for transform in &view.transforms {
        if !matches!(transform, Transform::Merge(_) | Transform::HideLibrary(_)) {
            let named = named_frames(session, transform);
            pinned.iter_mut().zip(named).for_each(|(pinned, named)| *pinned |= named);
        }
    }
    pinned
}
