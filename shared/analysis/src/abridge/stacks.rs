//! Folding the light parts of stacks, and the samples that then become equal.

use std::collections::BTreeMap;

use perfolio_bundle::{FrameId, FrameKind, Profile, ProfileKind, Rewriter, Run, Sample, StackId};

use super::priority::Priorities;
use super::rows::Kept;
use super::threads::Threads;
use super::timeline::Cuts;
use super::{Copier, OTHER};
use crate::{Session, TimeRange};

pub(super) struct Pruner<'a> {
    session: &'a Session,
    priorities: &'a Priorities,
    detail: usize,
    pruned: Vec<Option<StackId>>,
}

impl<'a> Pruner<'a> {
    pub(super) fn new(session: &'a Session, priorities: &'a Priorities, detail: usize) -> Self {
        Self { session, priorities, detail, pruned: vec![None; session.tables().stack_count()] }
    }

    /// The kept callers, then `[other]` for each run of frames that are neither pinned nor a hot leaf.
    fn stack(&mut self, rewriter: &mut Rewriter, old: StackId) -> StackId {
        if let Some(known) = self.pruned[old.index()] {
            return known;
        }
        let mut tail: Vec<FrameId> = Vec::new();
        let mut kept = old;
        while let Some((parent, frame)) =
            self.session.tables().split(kept).filter(|_| !self.priorities.keeps(kept, self.detail))
        {
            tail.push(frame);
            kept = parent;
        }
        let suffix = if tail.is_empty() {
            0
        } else {
            self.priorities.kept_suffix(self.session, old, self.detail)
        };
        let mut new = rewriter.stack(kept);
        let (mut folding, mut last_pinned) = (false, None);
        for (above_leaf, frame) in tail.iter().enumerate().rev() {
            let function = self.session.function(*frame);
            let is_pinned = self.priorities.pinned[frame.index()]
                && last_pinned.replace(function) != Some(function);
            let stays = is_pinned || above_leaf < suffix;
            // Straight below the kept callers, a frame would show only a part of its weight there.
            let is_whole_when_inverted =
                self.priorities.favours_inverted && (suffix > tail.len() || kept == StackId::EMPTY);
            let needs_gap = above_leaf + 1 == tail.len() && !is_whole_when_inverted;
            if needs_gap || (!stays && !folding) {
                let other = rewriter.builder().named_frame(OTHER, FrameKind::Marker);
                new = rewriter.builder().push(new, other);
            }
            if stays {
                let frame = rewriter.frame(*frame);
                new = rewriter.builder().push(new, frame);
            }
            folding = !stays;
        }
        *self.pruned[old.index()].insert(new)
    }
}

impl Copier<'_> {
    pub(super) fn profile(
        &mut self,
        run: &Run,
        old: &Profile,
        kept: &Kept,
        pruner: &mut Pruner,
        threads: &mut Threads,
    ) -> Profile {
        let selection = &self.view.selection;
        let is_timed = !self.only_stacks || selection.time.is_some() || selection.phase.is_some();
        let has_passes = !self.only_stacks || !selection.pass.is_empty();
        let cuts = Cuts::new(run, selection, threads.are_merged() || !is_timed);
        let mut sums = BTreeMap::new();
        for sample in old.samples.iter() {
            let stack = pruner.stack(&mut self.rewriter, sample.stack);
            let pass = sample.pass.filter(|_| has_passes).map(|pass| self.pass_path(pass, kept).0);
            let (thread, cpu) =
                (threads.copy(sample.thread), sample.cpu.filter(|_| selection.cpu.is_some()));
            let mut add =
                |time, weight| *sums.entry((time, pass, thread, cpu, stack)).or_insert(0) += weight;
            match sample.time_ns {
                Some(start) if old.kind == ProfileKind::Waiting && !run.info.abridged => {
                    cuts.split(TimeRange::lasting(start, sample.weight), sample.weight)
                        .for_each(|(time, weight)| add(time, weight));
                }
                time => add(time.and_then(|time| cuts.round(time)), sample.weight),
            }
        }
        if let Some(range) = selection.time.filter(|_| sums.keys().any(|(time, ..)| time.is_some()))
        {
            for time in [range.start_ns, range.end_ns] {
                sums.entry((Some(time), None, None, None, StackId::EMPTY)).or_insert(0);
            }
        }
        let sample = |((time_ns, pass, thread, cpu, stack), weight)| Sample {
            stack,
            weight,
            time_ns,
            thread,
            cpu,
            pass,
        };
        Profile {
            samples: sums.into_iter().map(sample).collect(),
            quality: old.quality,
            ..Profile::new(&old.name, old.unit.clone(), old.kind)
        }
    }
}
