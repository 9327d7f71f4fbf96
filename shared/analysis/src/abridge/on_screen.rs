//! How much of the sender's screen each box of a flamegraph fills.

use std::ops::Range;

use crate::Session;
use crate::view::Outline;

/// How much more a frame counts when it is on the sender's screen.
const IN_VIEW: f32 = 8.0;
/// The score of the frames that lead to the zoomed one.
const ON_THE_WAY: f32 = 2.0 * IN_VIEW;

/// The visible part of an outline.
pub(super) struct OnScreen {
    /// From the root to the zoomed node.
    way: Vec<u32>,
    /// The weight to the left of the screen's two edges.
    edges: Range<f64>,
}

impl OnScreen {
    /// See [`View`](super::View) for `zoom` and `span`.
    pub(super) fn new(
        session: &Session,
        outline: &mut Outline,
        zoom: &[String],
        span: Option<Range<f64>>,
    ) -> Self {
        let zoomed = outline.find(session, zoom);
        let (node, span) = (outline.made(zoomed), span.unwrap_or(0.0..1.0));
        let edge = |share: f64| node.start as f64 + share * node.total as f64;
        Self { edges: edge(span.start)..edge(span.end), way: outline.lineage(zoomed) }
    }

    /// How many frames lead to the zoomed one, which is the last of them.
    pub(super) fn depth(&self) -> usize {
        self.way.len() - 1
    }

    pub(super) fn is_on_the_way(&self, outline: &Outline, id: u32) -> bool {
        self.way.get(outline.made(id).depth as usize) == Some(&id)
    }

    /// 0 for a node that is not on screen.
    pub(super) fn score(&self, outline: &Outline, id: u32) -> f32 {
        if self.is_on_the_way(outline, id) {
            return ON_THE_WAY;
        }
        let (node, Range { start, end }) = (outline.made(id), self.edges.clone());
        let visible = end.min((node.start + node.total) as f64) - start.max(node.start as f64);
        if visible > 0.0 { IN_VIEW * (visible / (end - start)) as f32 } else { 0.0 }
    }

    /// The scores of a top-down outline, by the nodes of its call tree.
    pub(super) fn scores(&self, session: &Session, outline: &mut Outline) -> Vec<f32> {
        let mut scores = vec![0.0; outline.tree().nodes.len()];
        let mut pending = vec![Outline::ROOT];
        while let Some(id) = pending.pop() {
            for child in outline.children(session, id) {
                let score = self.score(outline, child);
                scores[outline.tree_node(child) as usize] = score;
                pending.extend((score > 0.0).then_some(child));
            }
        }
        scores
    }
}
