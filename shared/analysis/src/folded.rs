//! Reading a copy that was cut to fit a link: which of its values are whole.
//!
//! [`crate::abridge`] makes such copies. A sum over stacks may lack the part that went into
//! `[other]`. It is then *partial*, and is shown after a `≥`.

use perfolio_bundle::{Folding, FrameId, Partial, Run};

use crate::session::frame_ids;
use crate::view::digest;
use crate::{Selection, Session};

/// The name of whatever was folded.
pub const OTHER: &str = "[other]";

/// Tells selections apart, whichever run they are of.
pub(crate) fn selection_digest(selection: &Selection) -> u32 {
    let Selection { run: _, time, phase, pass, subject, process, thread, cpu } = selection;
    let time = time.map(|range| format!("{}_{}", range.start_ns, range.end_ns));
    let (pass, cpu) = (Some(pass.join(";")), cpu.map(|cpu| cpu.to_string()));
    let parts = [&time, phase, &pass, subject, process, thread, &cpu];
    digest(&parts.map(|part| part.as_deref().unwrap_or_default()).join("\n"))
}

/// A run's folding, if its sender had this selection.
pub(crate) fn as_sent<'a>(run: &'a Run, selection: &Selection) -> Option<&'a Folding> {
    run.folding.as_deref().filter(|folding| folding.selection == selection_digest(selection))
}

/// How many runs these stand for.
pub(crate) fn run_count<'a>(runs: impl IntoIterator<Item = &'a Run>) -> usize {
    let each = runs.into_iter().map(|run| run.folding.as_ref().map_or(1, |it| it.runs as usize));
    each.fold(0, usize::saturating_add)
}

impl Session {
    /// Whether some stacks were folded.
    pub fn is_folded(&self) -> bool {
        !self.partial_functions().is_empty()
    }

    /// How many runs are selected, counting those that a link has added up.
    pub fn run_count(&self, selection: &Selection) -> usize {
        run_count(self.runs(selection).map(|(_, run)| run))
    }

    /// Whether a frame stands for what was folded.
    pub(crate) fn is_other(&self, frame: FrameId) -> bool {
        self.tables().frame_name(frame) == OTHER && self.is_folded()
    }

    /// Whether any of these sums over a frame is partial.
    pub fn is_partial(&self, frame: FrameId, sums: Partial) -> bool {
        let Some(of_function) = self.partial_functions().get(self.function(frame).index()) else {
            return false;
        };
        let is_of_function = sums.has(Partial::OWN.and(Partial::TOTAL));
        if is_of_function || !self.knows_partial_sums() {
            of_function.has(sums)
        } else {
            self.tables().frame(frame).partial.has(sums)
        }
    }

    /// Whether the nodes of an inverted tree are whole below its first level.
    pub(crate) fn has_whole_callers(&self) -> bool {
        let is_inverted = |run: &Run| run.folding.as_ref().is_some_and(|it| it.is_inverted);
        !self.is_folded() || self.abridged_runs().all(is_inverted)
    }

    fn abridged_runs(&self) -> impl Iterator<Item = &Run> {
        self.bundle().runs().iter().filter(|run| run.info.abridged)
    }

    /// A copy's marks cover its own functions. They do not tell whether it has folded a function of
    /// the other runs, so they hold only where all runs come from one copy.
    fn knows_partial_sums(&self) -> bool {
        let runs = self.bundle().runs();
        let is_one_copy = self.groups.is_empty() || runs.iter().any(has_verdict);
        is_one_copy && runs.iter().all(|run| run.folding.is_some())
    }

    /// By function; empty if no stack was folded.
    fn partial_functions(&self) -> &[Partial] {
        self.partial_functions.get_or_init(|| {
            let tables = self.tables();
            let is_other = |frame| tables.frame_name(frame) == OTHER;
            if self.abridged_runs().next().is_none() || !frame_ids(tables).any(is_other) {
                return Vec::new();
            }
            let unknown = if self.knows_partial_sums() { Partial::NONE } else { Partial::ALL };
            let mut sums = vec![Partial::NONE; tables.frames().len()];
            for frame in frame_ids(tables).filter(|frame| !is_other(*frame)) {
                let known = &mut sums[self.function(frame).index()];
                *known = known.and(tables.frame(frame).partial).and(unknown);
            }
            sums
        })
    }
}

/// Whether a run carries the result of the comparison that it was sent with.
pub(crate) fn has_verdict(run: &Run) -> bool {
    run.folding.as_ref().is_some_and(|folding| folding.verdict.is_some())
}
