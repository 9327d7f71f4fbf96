//! The bundle: checked runs over shared tables.

use crate::{Invalid, Label, Partial, Run, SourceFile, Tables, validate};

/// Runs whose indices and sums have all been checked.
///
/// The weights of one profile name, all pass times and all op counts each fit a `u64` when added
/// over every run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle {
    tables: Tables,
    runs: Vec<Run>,
    sources: Vec<SourceFile>,
}

impl Bundle {
    /// Checks the parts, in time linear in their size.
    pub fn new(tables: Tables, runs: Vec<Run>, sources: Vec<SourceFile>) -> Result<Self, Invalid> {
        validate::all(&tables, &runs, &sources)?;
        Ok(Self { tables, runs, sources })
    }

    /// Gives the parts back, to be changed and checked again by [`Bundle::new`].
    pub fn into_parts(self) -> (Tables, Vec<Run>, Vec<SourceFile>) {
        (self.tables, self.runs, self.sources)
    }

    /// A copy with only the runs at the positions that `keeps` accepts.
    #[must_use]
    pub fn with_runs(&self, keeps: &dyn Fn(usize) -> bool) -> Self {
        let kept = self.runs.iter().enumerate().filter(|(at, _)| keeps(*at));
        Self {
            tables: self.tables.clone(),
            runs: kept.map(|(_, run)| run.clone()).collect(),
            sources: self.sources.clone(),
        }
    }

    /// The runs before and the runs after, if it holds one comparison and nothing else.
    pub fn compared_sides(&self) -> Option<[Self; 2]> {
        let comparison = |run: &Run| run.info.pairing.map(|pairing| pairing.comparison);
        let first = comparison(self.runs.first()?);
        let mut is_after = Vec::new();
        for run in &self.runs {
            is_after.push(run.info.is_after().filter(|_| comparison(run) == first)?);
        }
        (is_after.contains(&true) && is_after.contains(&false))
            .then(|| [self.with_runs(&|at| !is_after[at]), self.with_runs(&|at| is_after[at])])
    }

    /// Makes runs the two sides of a comparison, for [`Bundle::compared_sides`]. `first_after` is
    /// the position at which the second side begins.
    pub fn mark_sides(&mut self, first_after: usize) {
        let comparison = |run: &Run| run.info.pairing.map(|pairing| pairing.comparison);
        let is_one = self.runs.windows(2).all(|pair| comparison(&pair[0]) == comparison(&pair[1]));
        for (at, run) in self.runs.iter_mut().enumerate() {
            run.info.set_label(Label::of_side(at >= first_after));
            run.info.pairing.take_if(|_| !is_one);
        }
    }

    /// Sets [`Frame::partial`](crate::Frame::partial), from one entry for each frame.
    pub fn mark_frames(&mut self, partial: impl IntoIterator<Item = Partial>) {
        self.tables.frames.iter_mut().zip(partial).for_each(|(frame, sums)| frame.partial = sums);
    }

    /// The strings, frames and stacks.
    pub fn tables(&self) -> &Tables {
        &self.tables
    }

    /// The runs.
    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    /// The embedded source files.
    pub fn sources(&self) -> &[SourceFile] {
        &self.sources
    }
}
