//! The boxes of a flamegraph that a viewport can show. Its cost follows the pixels, not the nodes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Outline;
use crate::Session;

/// The part of a flamegraph that is on screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    /// The visible part of the whole width, which is `0.0..1.0`.
    pub span: Range<f64>,
    /// The visible depths; the root's is 0.
    pub rows: Range<u32>,
    /// Depths among those that are folded away.
    pub folded: Range<u32>,
    /// How many boxes may lie side by side: the width in pixels over the least width of a box.
    pub columns: u32,
}

impl Viewport {
    fn shows(&self, depth: u32) -> bool {
        self.rows.contains(&depth) && !self.folded.contains(&depth)
    }
}

/// One node, or a run of siblings too thin to tell apart.
#[derive(Clone, Debug, PartialEq)]
pub struct FlameBox {
    /// Its node in the outline; `None` for thin siblings.
    pub node: Option<u32>,
    /// Its row.
    pub depth: u32,
    /// The weight to its left, up to that with its own added.
    pub weights: Range<u64>,
}

impl Outline {
    /// The boxes in a viewport, parents before children.
    pub fn flame(&mut self, session: &Session, viewport: &Viewport) -> Vec<FlameBox> {
        let whole = self.made(Self::ROOT).total.all as f64;
        let (left, right) = (viewport.span.start * whole, viewport.span.end * whole);
        let thinnest = (right - left) / f64::from(viewport.columns.max(1));
        let mut boxes = Vec::new();
        let mut pending = vec![Self::ROOT];
        while let Some(id) = pending.pop() {
            let depth = self.made(id).depth;
            if viewport.shows(depth) {
                boxes.push(FlameBox { node: Some(id), depth, weights: self.weights(id) });
            }
            if depth + 1 >= viewport.rows.end {
                continue;
            }
            let children = self.children(session, id);
            let end = children.clone().last().map_or(0, |last| self.weights(last).end);
            for child in children {
                let weights = self.weights(child);
                if weights.start as f64 >= right {
                    break;
                }
                if ((weights.end - weights.start) as f64) < thinnest {
                    let rest = weights.start..end;
                    let visible = (end - rest.start) as f64 >= thinnest && end as f64 > left;
                    if visible && viewport.shows(depth + 1) {
                        boxes.push(FlameBox { node: None, depth: depth + 1, weights: rest });
                    }
                    break;
                }
                if weights.end as f64 > left {
                    pending.push(child);
                }
            }
        }
        boxes
    }

    fn weights(&self, id: u32) -> Range<u64> {
        let node = self.made(id);
        node.start..node.start + node.total.all
    }
}
