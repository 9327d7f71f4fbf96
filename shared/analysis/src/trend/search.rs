//! Finding the steps in one noisy series.
//!
//! With one run for each commit, nothing but the history tells how noisy a value is. But the noise
//! is the scatter around the levels, and the levels depend on where the steps are. So this first
//! cuts the series too often, each time where that helps most. It then takes back the weakest cut
//! until every cut that is left is far larger than the scatter.
//!
//! ```text
//!                         ·
//!               · ·  · ·     ·  ·       a step, and later a spike
//!    ·  · ·  ·
//! ```
//!
//! A *spike* is one point that is far off both its neighbours. It is a disturbed run, and is left out.

use std::ops::Range;

use crate::diff::stats::Noise;
use crate::sorting::OrderByKey;

/// A spike is this many typical deviations off its neighbours.
const SPIKE_DEVIATIONS: f64 = 5.0;
/// No cut is tried that would gain less than this many typical deviations, nor kept with fewer errors.
const LEAST_DEVIATIONS: f64 = 2.5;
const MOST_CUTS: usize = 200;
/// With less freedom than this in the history, repeats tell the noise if there are any.
const LITTLE_FREEDOM: f64 = 3.0;

/// A series to search, on a scale on which its noise is the same at every level.
pub(super) struct Search {
    /// Each point that has a value, with that value.
    values: Vec<(usize, f64)>,
    /// The sums of the first 0, 1, 2, ... values.
    sums: Vec<f64>,
    /// The deviation of a point is at least this.
    least_deviation: f64,
    /// The noise of one point, as its repeats tell it.
    within_points: Option<Noise>,
    /// A robust guess at the deviation, from the differences between neighbours.
    typical_deviation: f64,
    largest_spike: f64,
}

/// The levels of a series.
pub(super) struct Levels {
    /// For each level, oldest first, the points that have it.
    pub(super) points: Vec<Vec<usize>>,
    /// The noise of one point; `None` if there are too few to tell.
    pub(super) noise: Option<Noise>,
}

impl Search {
    pub(super) fn new(
        all: &[(usize, f64)],
        least_deviation: f64,
        within_points: Option<Noise>,
    ) -> Self {
        /// The median distance between two values with normal noise, in standard deviations.
        const MEDIAN_DISTANCE: f64 = 0.954;
        let mut distances: Vec<f64> = all.windows(2).map(|it| (it[1].1 - it[0].1).abs()).collect();
        distances.order_by(f64::total_cmp);
        let median = distances.get(distances.len().saturating_sub(1) / 2).copied().unwrap_or(0.0);
        let typical_deviation = (median / MEDIAN_DISTANCE).max(least_deviation);

        let (mut values, mut sums, mut largest_spike) = (Vec::new(), vec![0.0], 0.0f64);
        for (at, &(point, value)) in all.iter().enumerate() {
            let neighbours =
                at.checked_sub(1).map(|at| all[at].1).zip(all.get(at + 1).map(|it| it.1));
            let height = neighbours.map_or(0.0, |(a, b)| (value - a.max(b)).max(a.min(b) - value));
            if height > SPIKE_DEVIATIONS * typical_deviation {
                largest_spike = largest_spike.max(height);
            } else {
                sums.push(sums[values.len()] + value);
                values.push((point, value));
            }
        }
        Self { values, sums, least_deviation, within_points, typical_deviation, largest_spike }
    }

    /// `risk` is the chance of finding a step in a series that has none.
    pub(super) fn levels(&self, risk: f64) -> Levels {
        // The positions at which levels begin, and then the end.
        let mut bounds = self.too_many_cuts();
        let risk_per_place = risk / self.values.len().saturating_sub(1).max(1) as f64;
        while let Some(weakest) = self.weakest_cut(&bounds, risk_per_place) {
            bounds.remove(weakest);
            // The cuts beside it now have more room, and may lie better elsewhere.
            for cut in [weakest - 1, weakest] {
                if cut > 0 && cut + 1 < bounds.len() {
                    bounds[cut] = self.best_cut(bounds[cut - 1]..bounds[cut + 1]).0;
                }
            }
        }
        let points = |it: &[usize]| self.values[it[0]..it[1]].iter().map(|value| value.0).collect();
        Levels { points: bounds.windows(2).map(points).collect(), noise: self.noise(&bounds) }
    }

    fn too_many_cuts(&self) -> Vec<usize> {
        let count = self.values.len();
        let most = if self.within_points.is_some() { count / 2 } else { count / 3 }.min(MOST_CUTS);
        let mut bounds = vec![0, count];
        while bounds.len() - 2 < most {
            let cuts = bounds.windows(2).map(|level| self.best_cut(level[0]..level[1]));
            let (cut, strength) = cuts.fold((0, 0.0), stronger);
            // Of two or three points, the typical difference may be the step itself.
            if strength == 0.0 || count > 3 && strength < LEAST_DEVIATIONS * self.typical_deviation
            {
                break;
            }
            bounds.insert(bounds.partition_point(|bound| *bound < cut), cut);
        }
        bounds
    }

    /// Where to cut a range into two levels, and the strength of that cut.
    fn best_cut(&self, range: Range<usize>) -> (usize, f64) {
        let cuts = (range.start + 1..range.end)
            .map(|cut| (cut, self.strength(range.start, cut, range.end)));
        cuts.fold((range.start + 1, 0.0), stronger)
    }

    /// The difference between two neighbouring levels, scaled to have the noise of one point.
    fn strength(&self, start: usize, cut: usize, end: usize) -> f64 {
        let scale = (1.0 / (cut - start) as f64 + 1.0 / (end - cut) as f64).sqrt();
        (self.mean(cut..end) - self.mean(start..cut)).abs() / scale
    }

    fn mean(&self, range: Range<usize>) -> f64 {
        (self.sums[range.end] - self.sums[range.start]) / range.len() as f64
    }

    /// The position in `bounds` of the weakest cut, unless all are beyond doubt.
    fn weakest_cut(&self, bounds: &[usize], risk: f64) -> Option<usize> {
        let strength = |cut: usize| {
            let [start, at, end] = [bounds[cut - 1], bounds[cut], bounds[cut + 1]];
            // One point at an end may be a spike whose other neighbour is not known, and
            // the next spike may well be higher than those so far.
            let is_lone = at == 1 || at + 1 == self.values.len();
            let height = (self.mean(at..end) - self.mean(start..at)).abs();
            if is_lone && height <= 2.0 * self.largest_spike {
                0.0
            } else {
                self.strength(start, at, end)
            }
        };
        let weakest = (1..bounds.len() - 1).min_by(|a, b| strength(*a).total_cmp(&strength(*b)))?;
        let is_sure = self.noise(bounds).is_some_and(|noise| {
            strength(weakest) > LEAST_DEVIATIONS * noise.error
                && noise.margin(risk).is_some_and(|margin| strength(weakest) > margin)
        });
        (!is_sure).then_some(weakest)
    }

    /// The scatter of the points around these levels.
    fn noise(&self, bounds: &[usize]) -> Option<Noise> {
        let mut squares = 0.0;
        for level in bounds.windows(2) {
            let mean = self.mean(level[0]..level[1]);
            squares +=
                self.values[level[0]..level[1]].iter().map(|it| (it.1 - mean).powi(2)).sum::<f64>();
        }
        // Each level takes one degree of freedom, and so does the choice of each cut.
        let freedom = self.values.len() as f64 - (2 * bounds.len() - 3) as f64;
        let of_history = Noise { error: (squares / freedom.max(1.0)).sqrt(), freedom };
        let noise = match self.within_points {
            Some(within) if freedom < LITTLE_FREEDOM => within,
            _ if freedom < 1.0 => return None,
            _ => of_history,
        };
        let within = self.within_points.map_or(0.0, |within| within.error);
        Some(Noise {
            error: noise.error.max(of_history.error).max(within).max(self.least_deviation),
            ..noise
        })
    }
}

fn stronger(one: (usize, f64), other: (usize, f64)) -> (usize, f64) {
    if other.1 > one.1 { other } else { one }
}
