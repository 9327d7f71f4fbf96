//! What every step needs while one run is abridged.

use perfolio_bundle::{FrameKind, Rewriter, Run, StackId, Tables};

use super::kept::KeptRows;
use super::threads::MergedThreads;
use crate::subjects::calls::SubjectFilter;
use crate::{OTHER, Selection, TimeRange};

/// One run, what has been decided for it, and the tables that its copy is written into.
pub(super) struct RunCopier<'a, 'copy> {
    pub(super) old: &'a Run,
    /// The tables that `old` refers to.
    pub(super) tables: &'a Tables,
    /// The sender's selection, under which the copy must give the same totals.
    pub(super) selection: &'a Selection,
    pub(super) selected_subject: Option<&'a SubjectFilter<'a>>,
    pub(super) kept: &'a KeptRows<'a>,
    /// This run's share of the detail.
    pub(super) room: usize,
    /// Whether samples lose the times and passes that the sender has not selected by.
    pub(super) only_stacks: bool,
    /// Whether the run will be added to others, and so keeps no threads or times.
    pub(super) is_joined: bool,
    /// The visible time, if the sender sees this run's timeline.
    pub(super) window: Option<TimeRange>,
    pub(super) threads: MergedThreads<'a>,
    pub(super) paths: &'a mut PassPaths,
    pub(super) rewriter: &'a mut Rewriter<'copy>,
}

/// Where a pass path was folded. A path is a pass and those around it, outermost first.
///
/// The examples keep `all` and `opt`, and fold `gvn`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum PathFolding {
    /// `all;opt` stays as it is.
    Unchanged,
    /// `all;opt;gvn` becomes `all;opt;[other]`.
    AtInnermostPass,
    /// `all;opt;gvn;hash` becomes `all;opt;[other]` too. The total of `gvn` already includes it.
    AtOuterPass,
}

/// By old path, once it is known: the part that stays, and where the rest was folded.
pub(super) struct PassPaths(Vec<Option<(StackId, PathFolding)>>);

impl PassPaths {
    pub(super) fn new(tables: &Tables) -> Self {
        Self(vec![None; tables.stack_count()])
    }
}

impl RunCopier<'_, '_> {
    /// Copies a pass path, with `[other]` in place of the outermost pass that is not kept and of
    /// all passes inside that one.
    pub(super) fn pass_path(&mut self, path: StackId) -> (StackId, PathFolding) {
        let (mut at, mut pending) = (path, Vec::new());
        while let (None, Some((parent, frame))) = (self.paths.0[at.index()], self.tables.split(at))
        {
            pending.push((at, frame));
            at = parent;
        }
        let (mut kept_part, mut folding) =
            self.paths.0[at.index()].unwrap_or((StackId::EMPTY, PathFolding::Unchanged));
        for (path, frame) in pending.into_iter().rev() {
            if folding != PathFolding::Unchanged {
                folding = PathFolding::AtOuterPass;
            } else if self.kept.passes.contains(self.tables.frame_name(frame)) {
                kept_part = path;
            } else {
                folding = PathFolding::AtInnermostPass;
            }
            self.paths.0[path.index()] = Some((kept_part, folding));
        }
        let mut new = self.rewriter.stack(kept_part);
        if folding != PathFolding::Unchanged {
            let builder = self.rewriter.builder();
            let other = builder.named_frame(OTHER, FrameKind::Pass);
            new = builder.push(new, other);
        }
        (new, folding)
    }
}
