//! Yuen's test for the difference of two trimmed means.
//!
//! Run times have a long right tail: one disturbed run in ten would hide any change from a plain
//! t-test. With few runs nothing is trimmed, and this is Welch's test.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// One side's values.
#[derive(Clone, Copy, Debug)]
pub(super) struct Summary {
    /// The trimmed mean.
    pub(super) centre: f64,
    /// The variance of `centre`.
    variance: f64,
    /// How many values were not trimmed.
    kept: f64,
}

impl Summary {
    /// `step` is the least amount by which values can differ; equal values still have that much noise.
    pub(super) fn of(values: &[u64], step: u64) -> Option<Self> {
        let mut sorted: Vec<f64> = values.iter().map(|value| *value as f64).collect();
        sorted.sort_by(f64::total_cmp);
        let count = sorted.len();
        let trimmed = match count {
            0 => return None,
            1..8 => 0,
            8..10 => 1,
            _ => count / 5,
        };
        let middle = &sorted[trimmed..count - trimmed];
        let kept = middle.len() as f64;
        let winsorised =
            || sorted.iter().map(|value| value.clamp(middle[0], middle[middle.len() - 1]));
        let mean = winsorised().sum::<f64>() / count as f64;
        let squares: f64 = winsorised().map(|value| (value - mean).powi(2)).sum();
        let variance = (squares / (kept * (kept - 1.0).max(1.0))).max((step as f64).powi(2) / kept);
        Some(Self { centre: middle.iter().sum::<f64>() / kept, variance, kept })
    }
}

/// The interval for `after - before` that misses with probability `alpha`; `None` without repeats.
pub(super) fn interval(before: Summary, after: Summary, alpha: f64) -> Option<(f64, f64)> {
    if before.kept < 2.0 || after.kept < 2.0 {
        return None;
    }
    let variance = before.variance + after.variance;
    let part = |side: Summary| (side.variance / variance).powi(2) / (side.kept - 1.0);
    let freedom = 1.0 / (part(before) + part(after));
    let margin =
        -StudentsT::new(0.0, 1.0, freedom).ok()?.inverse_cdf(alpha / 2.0) * variance.sqrt();
    let change = after.centre - before.centre;
    // Nothing shrinks by more than all of it.
    margin.is_finite().then_some(((change - margin).max(-before.centre), change + margin))
}
