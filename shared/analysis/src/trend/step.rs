//! One step of one series.

use std::ops::Range;

/// A point from which a series stays at another level.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// The position of its series.
    pub series: usize,
    /// The points at the level before it.
    pub earlier: Range<usize>,
    /// The points at the level after it. The first of those is where the step is.
    pub later: Range<usize>,
    /// The mean before, in stored values.
    pub before: f64,
    /// The mean after.
    pub after: f64,
}

impl Step {
    /// The change over the level before; `None` when that is nothing.
    pub fn relative(&self) -> Option<f64> {
        (self.before > 0.0).then(|| self.after / self.before - 1.0)
    }
}

/// All that steps at one point.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The step that says most: that of a total, if there is one.
    pub step: Step,
    /// That step and its cause, in words.
    pub text: String,
}
