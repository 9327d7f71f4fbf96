//! What a finding adds where the code was generated at run time.

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::FrameId;

use crate::session::frame_ids;
use crate::units::{percent, share};
use crate::view::short_name;
use crate::{Selection, Session, Shape, tiers_in_words};

/// A Python function with less than this share of a profile is not worth a sentence.
const NOTABLE: f64 = 0.01;

impl Session {
    /// A sentence on how a function's self weight is split. `by_frame` has each frame's.
    pub(super) fn tiers_of_hottest(
        &self,
        (function, own): (FrameId, u64),
        by_frame: &[u64],
    ) -> Option<String> {
        let frames = frame_ids(self.tables()).filter(|frame| self.function(*frame) == function);
        let tiers = self.tiers(frames.map(|frame| (frame, by_frame[frame.index()])));
        Some(format!(" That is {}.", tiers_in_words(&tiers, own)?))
    }

    /// A Python function's frame only calls the interpreter, and so has no self weight to speak of.
    /// Here each sample counts for its innermost Python function.
    pub(super) fn hottest_in_python(
        &self,
        profile: usize,
        selection: &Selection,
        shape: &Shape,
        whole: u64,
    ) -> Option<String> {
        let tables = self.tables();
        let is_python: Vec<bool> =
            frame_ids(tables).map(|frame| tables.frame_name(frame).starts_with("py::")).collect();
        if !is_python.contains(&true) {
            return None;
        }
        let mut innermost: Vec<Option<FrameId>> = vec![None];
        for (stack, _, frame) in tables.stacks() {
            let own = is_python[frame.index()].then(|| self.function(frame));
            innermost.push(match shape.target(stack) {
                Some(target) if target == stack => own.or(innermost[shape.parent(stack).index()]),
                target => target.and_then(|target| innermost[target.index()]),
            });
        }
        let mut weights: HashMap<FrameId, u64> = HashMap::new();
        self.samples(profile, selection, &mut |_, sample| {
            if let Some(function) = innermost[sample.stack.index()] {
                *weights.entry(function).or_default() += sample.weight;
            }
        });
        let (function, weight) =
            weights.into_iter().max_by_key(|&(id, weight)| (weight, Reverse(id)))?;
        let (name, part) = (short_name(self.label(function)), share(weight, whole));
        (part >= NOTABLE).then(|| {
            let part = percent(part);
            format!(
                " The hottest Python function is {name}: {part}, with the native code that it runs."
            )
        })
    }
}
