//! Folding trunks: long, wide runs of frames that do not branch, such as a runtime's start-up.

use super::Outline;
use crate::Session;

/// Only frames with this share of the whole graph make a trunk.
const WIDE: f64 = 0.05;
/// A trunk goes on while it keeps this share of its first frame.
const UNBRANCHED: f64 = 0.97;
/// Hiding fewer frames than this behind one row gains too little.
const FEWEST_HIDDEN: u32 = 3;

/// The frames between a trunk's first and its last two.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    pub(super) first: u32,
    pub(super) count: u32,
    /// The node after the hidden ones.
    pub(super) resume: u32,
}

impl Outline {
    /// The ids from the root down to a node, so that a depth is an index.
    pub(crate) fn lineage(&self, id: u32) -> Vec<u32> {
        let known = Some(id).filter(|id| self.node(*id).is_some()).unwrap_or(Self::ROOT);
        let above = |id: &u32| (*id != Self::ROOT).then(|| self.made(*id).parent);
        let mut ids: Vec<u32> = std::iter::successors(Some(known), above).collect();
        ids.reverse();
        ids
    }

    /// The fold of the trunk that begins at `head`. It never hides the last node of `kept`.
    pub(super) fn fold(&mut self, session: &Session, head: u32, kept: &[u32]) -> Option<Fold> {
        let weight = |outline: &Self, id: u32| outline.made(id).total as f64;
        if weight(self, head) < weight(self, Self::ROOT) * WIDE {
            return None;
        }
        let is_kept =
            |outline: &Self, id: u32| kept.get(outline.made(id).depth as usize) == Some(&id);
        let first = self.children(session, head).next()?;
        let (mut last, mut length) = (head, 0);
        while let Some(next) = self.children(session, last).next() {
            let leaves_kept = last != head && is_kept(self, last) && !is_kept(self, next);
            if leaves_kept || weight(self, next) < weight(self, head) * UNBRANCHED {
                break;
            }
            (last, length) = (next, length + 1);
        }
        (length >= FEWEST_HIDDEN + 2).then(|| Fold {
            first,
            count: length - 2,
            resume: self.made(last).parent,
        })
    }

    /// Whether there is anything to fold.
    pub fn has_trunk(&mut self, session: &Session) -> bool {
        let least = self.made(Self::ROOT).total as f64 * WIDE;
        let mut pending = vec![Self::ROOT];
        while let Some(id) = pending.pop() {
            if self.fold(session, id, &[]).is_some() {
                return true;
            }
            let children = self.children(session, id);
            pending.extend(children.take_while(|child| self.made(*child).total as f64 >= least));
        }
        false
    }

    /// The row of a node when trunks are folded around another, which may be the same.
    pub fn row_when_folded(&mut self, session: &Session, id: u32, around: u32) -> u32 {
        let (way, kept) = (self.lineage(id), self.lineage(around));
        let (mut depth, mut row) = (0, 0);
        while let Some(&next) = way.get(depth + 1) {
            let fold = self.fold(session, way[depth], &kept).filter(|fold| fold.first == next);
            depth += 1 + fold.map_or(0, |fold| fold.count as usize);
            row += 1 + u32::from(fold.is_some() && depth < way.len());
        }
        row
    }
}
