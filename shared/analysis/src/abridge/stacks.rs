//! Folding the light parts of stacks.
//!
//! A stack keeps its callers, from the root down, as far as they rank high enough. The rest is its
//! *tail*. Two kinds of frame survive in the tail: those that the sender has pinned, and the few
//! innermost ones if they have much weight of their own. Each stretch of other frames becomes one
//! `[other]`.
//!
//! ```text
//! before   main  run   a  b   pinned   c  d   memcpy
//! after    main  run  [other] pinned  [other] memcpy
//!          └─kept──┘  └────────────tail────────────┘
//! ```

use perfolio_bundle::{FrameId, FrameKind, Rewriter, StackId};

use super::kept::OTHER;
use super::priority::Priorities;
use crate::Session;

/// Folds the stacks of one copy.
pub(super) struct StackFolder<'a> {
    session: &'a Session,
    priorities: &'a Priorities,
    detail: usize,
    /// By old stack, the new one, once it has been made.
    folded: Vec<Option<StackId>>,
}

impl<'a> StackFolder<'a> {
    pub(super) fn new(session: &'a Session, priorities: &'a Priorities, detail: usize) -> Self {
        Self { session, priorities, detail, folded: vec![None; session.tables().stack_count()] }
    }

    pub(super) fn fold(&mut self, rewriter: &mut Rewriter, old: StackId) -> StackId {
        if let Some(known) = self.folded[old.index()] {
            return known;
        }
        let Self { session, priorities, detail, .. } = *self;
        // Innermost first.
        let mut tail: Vec<FrameId> = Vec::new();
        let mut kept = old;
        while let Some((parent, frame)) = session.tables().split(kept)
            && !priorities.keeps(kept, detail)
        {
            tail.push(frame);
            kept = parent;
        }
        let innermost_kept =
            if tail.is_empty() { 0 } else { priorities.innermost_kept(session, old, detail) };
        // The tail begins with `[other]` even if its first frame stays. Straight below the kept
        // callers, that frame would show only a part of its weight there. The exception is a stack
        // that the sender reads from its innermost frame, and that is whole when read so.
        let is_whole_when_inverted =
            priorities.favours_inverted && (innermost_kept > tail.len() || kept == StackId::EMPTY);

        let mut new = rewriter.stack(kept);
        let (mut is_folding, mut last_pinned) = (false, None);
        for (above_leaf, &frame) in tail.iter().enumerate().rev() {
            // One frame of a recursive function is enough to keep its total.
            let function = session.function(frame);
            let is_pinned = priorities.pinned[frame.index()] && last_pinned != Some(function);
            if is_pinned {
                last_pinned = Some(function);
            }
            let stays = is_pinned || above_leaf < innermost_kept;
            let begins_tail = above_leaf + 1 == tail.len();
            if (begins_tail && !is_whole_when_inverted) || (!stays && !is_folding) {
                let other = rewriter.builder().named_frame(OTHER, FrameKind::Marker);
                new = rewriter.builder().push(new, other);
            }
            if stays {
                let frame = rewriter.frame(frame);
                new = rewriter.builder().push(new, frame);
            }
            is_folding = !stays;
        }
        self.folded[old.index()] = Some(new);
        new
    }
}
