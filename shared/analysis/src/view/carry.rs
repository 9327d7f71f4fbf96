//! Finding a frame again in another graph: after a transform, or in the copy that a link holds.

use std::collections::BinaryHeap;
use std::ops::Range;

use hashbrown::HashSet;

use super::Outline;
use crate::Session;

/// How many nodes are looked at before the search gives up.
const MOST_VISITS: usize = 200_000;

impl Outline {
    /// The heaviest node that a path of another graph leads to, where this graph may lack frames of
    /// that path and may have others between them. If the last frame is gone, its nearest caller.
    pub fn find_again(&mut self, session: &Session, path: &[String]) -> u32 {
        let nearest = self.find(session, path);
        let present: HashSet<&str> =
            self.tree().edges().map(|(_, frame)| session.label(frame)).collect();
        let names: Vec<&str> =
            path.iter().map(String::as_str).filter(|it| present.contains(it)).collect();
        if names.last().is_none_or(|last| *last == self.name(session, nearest)) {
            return nearest;
        }
        // Each entry has a node, and how many of the names lie on the way to it.
        let mut queue = BinaryHeap::from([(u64::MAX, 0, Self::ROOT)]);
        for _ in 0..MOST_VISITS {
            let Some((_, found, id)) = queue.pop() else { break };
            if found == names.len() {
                return id;
            }
            for child in self.children(session, id) {
                let found = found + usize::from(self.name(session, child) == names[found]);
                queue.push((self.made(child).total, found, child));
            }
        }
        nearest
    }

    /// Folding moves frames sideways. So a view that the wheel has zoomed is described by the frame
    /// that fills most of it. `span` and the result are as in [`View::span`](crate::View::span).
    pub fn anchor(
        &mut self,
        session: &Session,
        zoomed: u32,
        span: Range<f64>,
    ) -> (u32, Range<f64>) {
        let place =
            |outline: &Self, id| (outline.made(id).start as f64, outline.made(id).total as f64);
        let (start, width) = place(self, zoomed);
        let (left, right) = (start + span.start * width, start + span.end * width);
        let visible = |outline: &Self, id| {
            let (start, width) = place(outline, id);
            right.min(start + width) - left.max(start)
        };
        let mut at = Self::ROOT;
        while place(self, at).1 > right - left {
            let children = self.children(session, at);
            let widest = children.max_by(|a, b| visible(self, *a).total_cmp(&visible(self, *b)));
            let Some(widest) = widest.filter(|id| visible(self, *id) > 0.0) else { break };
            at = widest;
        }
        let (start, width) = place(self, at);
        (at, (left - start) / width.max(1.0)..(right - start) / width.max(1.0))
    }
}
