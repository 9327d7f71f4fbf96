//! Estimating a change, and its noise, from the values of two sides.
//!
//! Run times have a long right tail: one disturbed run in ten would hide any change from a plain
//! t-test. So the most extreme values are *trimmed*, that is, left out of the mean. The noise of a
//! trimmed mean comes from the *winsorised* values, in which the trimmed ones are moved in to the
//! nearest that stays (Yuen, and Tukey and McLaughlin). With few runs nothing is trimmed.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::sorting::OrderByKey;

/// Far out in the tails, where a hundred rows put each test, a trimmed mean strays more often than
/// Student's distribution says. With this part of its freedom it does not: see `simulated.rs`.
const FREEDOM_WHEN_TRIMMED: f64 = 0.75;
/// The fewest runs of a side in which a drift can be told from noise.
const LEAST_RUNS_FOR_DRIFT: usize = 5;
/// A slope counts as drift from this many standard errors on.
const DRIFT_ERRORS: f64 = 2.5;
/// Nobody makes more runs than this to settle a question.
const MOST_RUNS: f64 = 10_000.0;

/// A value before and after, and how well the difference is known.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) before: f64,
    pub(crate) after: f64,
    /// `None` without repeats.
    pub(crate) noise: Option<Noise>,
}

/// The noise of an estimated change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Noise {
    /// Its standard error.
    pub(crate) error: f64,
    /// The degrees of freedom: how many independent values the error itself was estimated from.
    pub(crate) freedom: f64,
}

impl Noise {
    /// The distance from the estimate that the truth exceeds with probability `risk`.
    pub(crate) fn margin(self, risk: f64) -> Option<f64> {
        let quantile = StudentsT::new(0.0, 1.0, self.freedom).ok()?.inverse_cdf(risk / 2.0);
        Some(-quantile * self.error).filter(|margin| margin.is_finite())
    }

    /// About how many runs in all would bring the margin down to `wanted`, where `runs` gave this noise.
    pub(super) fn runs_for(self, wanted: f64, risk: f64, runs: usize) -> Option<usize> {
        let mut planned = runs as f64;
        while planned < MOST_RUNS {
            planned = (planned * 1.1).ceil();
            let more = planned / runs as f64;
            let then = Self { error: self.error / more.sqrt(), freedom: self.freedom * more };
            if then.margin(risk)? <= wanted {
                return Some(planned as usize);
            }
        }
        None
    }
}

/// How many of `count` values are trimmed at each end.
pub(super) fn trimmed_of(count: usize) -> usize {
    match count {
        0..8 => 0,
        8..10 => 1,
        _ => count / 5,
    }
}

/// The same for the differences of pairs. Those have no longer tail on one side, and what disturbs
/// a whole pair is not in them, so that few are trimmed of few.
pub(super) fn trimmed_of_pairs(count: usize) -> usize {
    if count < 20 { count / 10 } else { count / 5 }
}

/// Some values, without the highest and the lowest.
struct Trimmed {
    mean: f64,
    /// The variance of one value, as the mean feels it. The mean's own is this over `kept`.
    variance: f64,
    kept: f64,
    /// The degrees of freedom of the variance.
    freedom: f64,
}

impl Trimmed {
    /// `step` is the least amount by which values can differ; equal values still have that much noise.
    fn of(mut values: Vec<f64>, trimmed: usize, step: u64) -> Self {
        values.order_by(f64::total_cmp);
        let middle = &values[trimmed..values.len() - trimmed];
        let kept = middle.len() as f64;
        let winsorised =
            || values.iter().map(|value| value.clamp(middle[0], middle[middle.len() - 1]));
        let mean = winsorised().sum::<f64>() / values.len() as f64;
        let squares: f64 = winsorised().map(|value| (value - mean).powi(2)).sum();
        let variance = (squares / (kept - 1.0).max(1.0)).max((step as f64).powi(2));
        let freedom = (kept - 1.0) * if trimmed > 0 { FREEDOM_WHEN_TRIMMED } else { 1.0 };
        Self { mean: middle.iter().sum::<f64>() / kept, variance, kept, freedom }
    }
}

fn real(values: &[u64]) -> Vec<f64> {
    values.iter().map(|value| *value as f64).collect()
}

/// The trimmed mean; `None` of no values.
pub(crate) fn centre(values: &[u64]) -> Option<f64> {
    (!values.is_empty()).then(|| Trimmed::of(real(values), trimmed_of(values.len()), 1).mean)
}

/// The plain mean and the standard deviation.
pub(crate) fn mean_and_deviation(values: &[u64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().map(|value| *value as f64).sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (*value as f64 - mean).powi(2)).sum();
    (mean, (squares / (count - 1.0).max(1.0)).sqrt())
}

/// Two sides that were recorded apart. With equal numbers of runs this is Yuen's test.
///
/// That test fails where one side is short. Its two or three values often agree by chance. The side
/// then seems free of noise, and the degrees of freedom jump to those of the long side. So the
/// short side is taken to be at least as noisy as the long one, and the long one adds
/// only a little freedom.
pub(super) fn of_blocks(before: &[u64], after: &[u64], step: u64) -> Option<Estimate> {
    let fewest = before.len().min(after.len());
    // Both sides lose the same share, or a long tail would pull one mean and not the other.
    let side = |values: &[u64]| {
        Some(Trimmed::of(
            real(values),
            (trimmed_of(fewest) * values.len()).checked_div(fewest)?,
            step,
        ))
    };
    let (before, after) = (side(before)?, side(after)?);
    let (short, long) =
        if before.kept < after.kept { (&before, &after) } else { (&after, &before) };
    let short_variance =
        if short.kept < long.kept { short.variance.max(long.variance) } else { short.variance };
    // From 1, where one side has all the noise, to 2, where both have as much.
    let balance =
        (short_variance + long.variance).powi(2) / (short_variance.powi(2) + long.variance.powi(2));
    let noise = Noise {
        error: (short_variance / short.kept + long.variance / long.kept).sqrt(),
        freedom: short.freedom * (1.0 + (balance - 1.0) * (long.kept / short.kept).sqrt()),
    };
    Some(Estimate { before: before.mean, after: after.mean, noise: (fewest > 1).then_some(noise) })
}

/// Two sides whose values at one position are a pair. What both runs of a pair share, such as the
/// machine's speed at that time, drops out of their difference. Whole pairs are trimmed.
pub(crate) fn of_pairs(before: &[u64], after: &[u64], step: u64) -> Option<Estimate> {
    let count = before.len();
    if count == 0 || count != after.len() {
        return None;
    }
    let difference = |pair: &usize| i128::from(after[*pair]) - i128::from(before[*pair]);
    let mut pairs: Vec<usize> = (0..count).collect();
    pairs.order_by_key(difference);
    let trimmed = trimmed_of_pairs(count);
    let mean = |values: &[u64]| {
        let kept = &pairs[trimmed..count - trimmed];
        kept.iter().map(|pair| values[*pair] as f64).sum::<f64>() / kept.len() as f64
    };
    let differences = pairs.iter().map(|pair| difference(pair) as f64).collect();
    let Trimmed { variance, kept, freedom, .. } = Trimmed::of(differences, trimmed, step);
    let noise = Noise { error: (variance / kept).sqrt(), freedom };
    Some(Estimate { before: mean(before), after: mean(after), noise: (count > 1).then_some(noise) })
}

/// The change from one block of runs to the next that would follow from the slope within them;
/// `None` unless they clearly have one.
pub(super) fn drift(before: &[u64], after: &[u64]) -> Option<f64> {
    if before.len().min(after.len()) < LEAST_RUNS_FOR_DRIFT {
        return None;
    }
    let (mut time_squares, mut products, mut value_squares) = (0.0, 0.0, 0.0);
    for values in [before, after] {
        let (mean, _) = mean_and_deviation(values);
        for (at, value) in values.iter().enumerate() {
            let (time, value) = (at as f64 - (values.len() - 1) as f64 / 2.0, *value as f64 - mean);
            time_squares += time * time;
            products += time * value;
            value_squares += value * value;
        }
    }
    let (slope, runs) = (products / time_squares, (before.len() + after.len()) as f64);
    let error = ((value_squares - slope * products).max(0.0) / (runs - 3.0) / time_squares).sqrt();
    (slope.abs() > DRIFT_ERRORS * error).then_some(slope * runs / 2.0)
}
