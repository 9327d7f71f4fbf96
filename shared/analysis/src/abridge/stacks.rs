//! Folding the light parts of stacks.
//!
//! A stack keeps its callers, from the root down, as far as they rank high enough. The rest is its
//! *tail*. Two kinds of frame survive in the tail: those that the sender has pinned, and the
//! innermost ones if they rank high enough in the inverted tree. Each stretch of other frames is a
//! *gap*, and becomes one `[other]`.
//!
//! ```text
//! before   main  run   a  b   pinned   c  d   memcpy
//! after    main  run  [other] pinned  [other] memcpy
//!          └─kept──┘  └────────────tail────────────┘
//! ```
//!
//! A tail begins with a gap even if its first frame stays. Straight below the kept callers, that
//! frame would show only a part of its weight there.

use perfolio_bundle::{FrameId, FrameKind, Rewriter, StackId};

use super::priority::Priorities;
use crate::{OTHER, Session};

/// What some frames from the root down have become.
#[derive(Clone, Copy)]
struct Folded {
    stack: StackId,
    /// Whether frames have been left out after `stack`.
    ends_in_gap: bool,
    /// If `stack` ends in a pinned frame: that frame, and whether the pinned one before it was the same.
    pinned: Option<(FrameId, bool)>,
}

impl Folded {
    fn ending_in(stack: StackId) -> Self {
        Self { stack, ends_in_gap: false, pinned: None }
    }
}

/// Folds the stacks of one copy, in time linear in their number.
pub(super) struct StackFolder<'a> {
    session: &'a Session,
    priorities: &'a Priorities,
    detail: usize,
    /// By old stack, what it becomes as the callers of other frames, once that is known.
    as_callers: Vec<Option<Folded>>,
    /// By old stack, what it becomes as the stack of a sample.
    as_whole: Vec<Option<StackId>>,
}

impl<'a> StackFolder<'a> {
    pub(super) fn new(session: &'a Session, priorities: &'a Priorities, detail: usize) -> Self {
        let count = session.tables().stack_count();
        let mut as_callers = vec![None; count];
        as_callers[StackId::EMPTY.index()] = Some(Folded::ending_in(StackId::EMPTY));
        Self { session, priorities, detail, as_callers, as_whole: vec![None; count] }
    }

    pub(super) fn fold(&mut self, rewriter: &mut Rewriter, old: StackId) -> StackId {
        if let Some(known) = self.as_whole[old.index()] {
            return known;
        }
        let Self { session, priorities, detail, .. } = *self;
        let (mut callers, mut innermost) = (old, Vec::new());
        let ends =
            [priorities.inverted_end(session, old, detail), priorities.line_end(session, old)];
        if let Some(end) = ends.into_iter().flatten().min() {
            // A stack's id is greater than those of its callers.
            while let Some((parent, frame)) = session.tables().split(callers)
                && callers >= end
                && !priorities.keeps(callers, detail)
            {
                innermost.push(frame);
                callers = parent;
            }
        }
        let Folded { mut stack, ends_in_gap, .. } = self.callers(rewriter, callers);
        if ends_in_gap || !innermost.is_empty() {
            stack = with_gap(rewriter, stack);
        }
        for frame in innermost.into_iter().rev() {
            let frame = rewriter.frame(frame);
            stack = rewriter.builder().push(stack, frame);
        }
        *self.as_whole[old.index()].insert(stack)
    }

    fn callers(&mut self, rewriter: &mut Rewriter, old: StackId) -> Folded {
        let (mut at, mut pending) = (old, Vec::new());
        while let (None, Some((parent, frame))) =
            (self.as_callers[at.index()], self.session.tables().split(at))
        {
            pending.push((at, frame));
            at = parent;
        }
        let mut folded = self.as_callers[at.index()].unwrap_or(Folded::ending_in(StackId::EMPTY));
        for (stack, frame) in pending.into_iter().rev() {
            folded = if self.priorities.keeps(stack, self.detail) {
                let has_gap = folded.ends_in_gap;
                Folded::ending_in(with_frame(rewriter, folded.stack, has_gap, frame))
            } else if self.priorities.pinned[frame.index()] {
                self.with_pinned(rewriter, folded, frame)
            } else {
                Folded { ends_in_gap: true, ..folded }
            };
            self.as_callers[stack.index()] = Some(folded);
        }
        folded
    }

    fn with_pinned(&self, rewriter: &mut Rewriter, above: Folded, old: FrameId) -> Folded {
        let frame = rewriter.frame(old);
        // A focus needs the outermost frame of a recursive function, and its self weight the
        // innermost. The gap between them takes the others.
        if above.pinned == Some((frame, true)) {
            return Folded { ends_in_gap: false, ..above };
        }
        // Two pinned frames in a row stay so, since an op counts for the line straight above it. In
        // an inverted graph they would be a node that has only a part of its weight.
        let follows_pinned = above.pinned.is_some_and(|(last, _)| last != frame);
        let has_gap = above.ends_in_gap || !follows_pinned || self.priorities.is_inverted;
        let stack = with_frame(rewriter, above.stack, has_gap, old);
        Folded {
            stack,
            ends_in_gap: false,
            pinned: Some((frame, above.pinned.is_some() && !follows_pinned)),
        }
    }
}

fn with_gap(rewriter: &mut Rewriter, stack: StackId) -> StackId {
    let other = rewriter.builder().named_frame(OTHER, FrameKind::Marker);
    rewriter.builder().push(stack, other)
}

fn with_frame(rewriter: &mut Rewriter, stack: StackId, has_gap: bool, old: FrameId) -> StackId {
    let stack = if has_gap { with_gap(rewriter, stack) } else { stack };
    let frame = rewriter.frame(old);
    rewriter.builder().push(stack, frame)
}
