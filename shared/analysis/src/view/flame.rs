//! The boxes of a flamegraph that a viewport can show. Its cost follows the pixels, not the nodes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Outline;
use super::fold::Fold;
use crate::Session;

/// The part of a flamegraph that is on screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    /// The visible part of the whole width, which is `0.0..1.0`.
    pub span: Range<f64>,
    /// The visible rows; the root's is 0.
    pub rows: Range<u32>,
    /// Folds trunks, but leaves this node visible.
    pub folded_around: Option<u32>,
    /// How many boxes may lie side by side: the width in pixels over the least width of a box.
    pub columns: u32,
}

/// What a box stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    /// One node of the outline.
    Node(u32),
    /// A run of siblings too thin to tell apart.
    Thin,
    /// Frames of a trunk.
    Folded {
        /// The innermost of them.
        last: u32,
        /// How many there are.
        count: u32,
    },
}

/// One box of a flamegraph.
#[derive(Clone, Debug, PartialEq)]
pub struct FlameBox {
    /// What it stands for.
    pub part: Part,
    /// Its row, which is its depth when nothing is folded.
    pub row: u32,
    /// The weight to its left, up to that with its own added.
    pub weights: Range<u64>,
}

impl Outline {
    /// The boxes in a viewport, parents before children.
    pub fn flame(&mut self, session: &Session, viewport: &Viewport) -> Vec<FlameBox> {
        let whole = self.made(Self::ROOT).total as f64;
        let (left, right) = (viewport.span.start * whole, viewport.span.end * whole);
        let thinnest = (right - left) / f64::from(viewport.columns.max(1));
        let kept = viewport.folded_around.map(|id| self.lineage(id));
        let mut boxes = Vec::new();
        let mut add = |part, row, weights: Range<u64>| {
            if viewport.rows.contains(&row) && weights.end as f64 > left {
                boxes.push(FlameBox { part, row, weights });
            }
        };
        let mut pending = vec![(Self::ROOT, 0)];
        while let Some((id, row)) = pending.pop() {
            add(Part::Node(id), row, self.weights(id));
            if row + 1 >= viewport.rows.end {
                continue;
            }
            let fold = kept.as_ref().and_then(|kept| self.fold(session, id, kept));
            let children = self.children(session, id);
            let mut end = children.clone().last().map_or(0, |last| self.weights(last).end);
            // What a link has folded comes last, however wide it is.
            let is_other = |id: &u32| self.made(*id).frame.is_some_and(|it| session.is_other(it));
            let other = children.clone().last().filter(is_other);
            if let Some(other) = other.filter(|other| self.weights(*other).end as f64 > left) {
                let Range { start, end: other_end } = self.weights(other);
                if (other_end - start) as f64 >= thinnest && (start as f64) < right {
                    pending.push((other, row + 1));
                    end = start;
                }
            }
            let weighed = children.map(|child| (child, self.weights(child)));
            let weighed = weighed.take_while(|(_, weights)| weights.start < end);
            for (child, weights) in
                weighed.take_while(|(_, weights)| (weights.start as f64) < right)
            {
                if ((weights.end - weights.start) as f64) < thinnest {
                    if (end - weights.start) as f64 >= thinnest {
                        add(Part::Thin, row + 1, weights.start..end);
                    }
                    break;
                }
                match fold.filter(|fold| fold.first == child) {
                    _ if weights.end as f64 <= left => {}
                    None => pending.push((child, row + 1)),
                    Some(Fold { count, resume, .. }) => {
                        add(
                            Part::Folded { last: self.made(resume).parent, count },
                            row + 1,
                            weights,
                        );
                        pending.push((resume, row + 2));
                    }
                }
            }
        }
        boxes
    }

    fn weights(&self, id: u32) -> Range<u64> {
        let node = self.made(id);
        node.start..node.start + node.total
    }
}
