//! The steps of all series, and the gate on the newest point.

use super::history::{History, Series};
use super::search::{Levels, Search};
use super::step::{Change, Step};
use super::words;
use crate::diff::judge::{GATED_SHARE, share_out_risk};
use crate::diff::machine::MachineChange;
use crate::diff::stats::{self, Noise};
use crate::diff::summary::percent;
use crate::diff::{Gate, Outcome, Topic};
use crate::sorting::OrderByKey;

/// The chance of any step in a history without one. It is below a comparison's, since a history is
/// looked at again after every commit.
const RISK: f64 = 0.01;
/// The chance that the newest point's total is larger than the gate takes it to be.
const RISK_OF_PASSING: f64 = 0.05;
/// Noise grows with a value, so the search is on a logarithmic scale. This many of the value's
/// least steps are added first, or a sample more or less would look large beside nothing.
const STEPS_ADDED: f64 = 25.0;

/// What a history shows.
#[derive(Clone, Debug, PartialEq)]
pub struct Trend {
    /// How many steps there are, and the latest in words.
    pub summary: String,
    /// By point, and then in the order of the tables and by size.
    pub steps: Vec<Step>,
    /// For each point that has steps, what changed there.
    pub changes: Vec<Change>,
    /// What was left out.
    pub warnings: Vec<String>,
    /// The totals that the gate must know to be within its limit, each with the most that it may
    /// have grown by at the newest point. That is `None` if the history is too short to tell.
    bounds: Vec<(usize, Option<f64>)>,
}

impl History {
    /// Searches every series that ever had 1% of its table, and every exact count.
    pub fn trend(&self) -> Trend {
        let is_searched =
            |series: &Series| series.behaviour.is_exact || series.share >= GATED_SHARE;
        let mut tested: Vec<(&Topic, usize)> =
            self.tables.iter().map(|it| (&it.topic, 0)).collect();
        for series in self.series.iter().filter(|it| is_searched(it) && !it.behaviour.is_exact) {
            tested[series.table].1 += 1;
        }
        let parts = share_out_risk(&tested);
        let (mut steps, mut bounds) = (Vec::new(), Vec::new());
        for (at, series) in self.series.iter().enumerate().filter(|(_, it)| is_searched(it)) {
            let repeats = self.repeats(series);
            let is_exact = series.behaviour.is_exact
                && repeats.iter().all(|values| values.windows(2).all(|pair| pair[0] == pair[1]));
            if is_exact {
                steps.extend(self.exact_steps(at, &repeats));
                continue;
            }
            let scale = Scale::of(series, self.tables[series.table].cutoff);
            let levels = scale.search(&repeats).levels(RISK * parts[series.table].min(1.0));
            steps.extend(noisy_steps(at, &levels, &repeats));
            let is_total =
                self.tables[series.table].topic == Topic::Totals && series.behaviour.is_cost;
            if is_total && (series.is_run_time || bounds.is_empty()) {
                bounds.push((at, scale.most_growth(&levels, &repeats)));
            }
        }
        steps.retain(|step| self.is_large_enough(step));
        let found = steps.len();
        steps.retain(|step| !self.is_explained_by_machine(step));
        let mut warnings = Vec::new();
        if steps.len() < found {
            warnings.push("Some steps are left out, because other programs took another share of the machine from there on.".into());
        }
        steps.order_by_key(|step| {
            let topic = &self.tables[self.series[step.series].table].topic;
            (step.later.start, topic, u64::MAX - (step.after - step.before).abs() as u64)
        });
        let at_points = steps.chunk_by(|a, b| a.later.start == b.later.start);
        let changes: Vec<_> = at_points.map(|all| words::change(self, all)).collect();
        let is_too_short = bounds.iter().any(|(_, bound)| bound.is_none());
        Trend {
            summary: words::summary(self, &changes, is_too_short),
            steps,
            changes,
            warnings,
            bounds,
        }
    }

    /// Every change of an exact count is a step.
    fn exact_steps(&self, series: usize, repeats: &[Vec<u64>]) -> Vec<Step> {
        let measured =
            repeats.iter().enumerate().filter_map(|(at, values)| Some((at, *values.first()?)));
        let measured: Vec<(usize, u64)> = measured.collect();
        let levels: Vec<_> = measured.chunk_by(|a, b| a.1 == b.1).collect();
        let points = |level: &[(usize, u64)]| level[0].0..level[level.len() - 1].0 + 1;
        let step = |pair: &[&[(usize, u64)]]| Step {
            series,
            earlier: points(pair[0]),
            later: points(pair[1]),
            before: pair[0][0].1 as f64,
            after: pair[1][0].1 as f64,
        };
        levels.windows(2).map(step).collect()
    }

    /// A row that was too light to keep counts as 0, and has not stepped by coming into view.
    fn is_large_enough(&self, step: &Step) -> bool {
        let series = &self.series[step.series];
        let cutoff = self.tables[series.table].cutoff as f64;
        let is_in_view = cutoff == 0.0
            || step.before.min(step.after) > cutoff
            || (step.after - step.before).abs() > 2.0 * cutoff;
        is_in_view && (step.after - step.before).abs() >= series.behaviour.slight as f64
    }

    fn is_explained_by_machine(&self, step: &Step) -> bool {
        let losses = [&step.earlier, &step.later].map(|points| {
            self.points[points.clone()].iter().flat_map(|it| &it.lost_millionths).copied().collect()
        });
        let clock = self.series[step.series].behaviour.clock;
        let explained = MachineChange::of_losses(losses).map_or(0.0, |it| it.explains(clock));
        step.relative()
            .is_some_and(|change| change * explained > 0.0 && change.abs() < explained.abs())
    }

    /// Whether a timed row is new where another of its table, of about its size, is gone.
    fn may_be_renamed(&self, step: &Step, trend: &Trend) -> bool {
        let series = &self.series[step.series];
        let is_its_old_name = |other: &Step| {
            (other.later.start, self.series[other.series].table) == (step.later.start, series.table)
                && other.after == 0.0
                && other.before >= step.after / 2.0
        };
        step.before == 0.0 && !series.behaviour.is_exact && trend.steps.iter().any(is_its_old_name)
    }

    /// Decides whether anything stepped up by more than `limit` percent at the newest point.
    pub fn gate(&self, trend: &Trend, limit: f64) -> Gate {
        let fails = |step: &&Step| {
            step.later.start + 1 == self.points.len()
                && self.series[step.series].behaviour.is_cost
                && (step.after - step.before) * 100.0 > limit * step.before
                && !self.may_be_renamed(step, trend)
        };
        if trend.steps.iter().any(|step| fails(&step)) {
            let mut names =
                trend.steps.iter().filter(fails).map(|it| self.series[it.series].name.as_str());
            return Gate::failed_by(&mut names, limit);
        }
        if self.points.len() < 2 {
            return Gate::new(Outcome::Inconclusive, "the newest run has no history");
        }
        // Times from too few runs do not stand in the way of exact counts, just as in a comparison.
        let has_exact_counts = self.series.iter().any(|series| series.behaviour.is_exact);
        for (series, bound) in &trend.bounds {
            let name = &self.series[*series].name;
            let reason = match bound {
                None if has_exact_counts => continue,
                None => format!("there are too few runs to tell the noise of {name}"),
                Some(most) if most * 100.0 <= limit => continue,
                Some(most) => format!("{name} may have changed by as much as {}", percent(*most)),
            };
            return Gate::new(Outcome::Inconclusive, &reason);
        }
        if trend.bounds.is_empty() && !has_exact_counts {
            return Gate::new(Outcome::Inconclusive, "the runs have no total to judge");
        }
        Gate::new(
            Outcome::Passed,
            &format!("no regression of more than {limit}% in the newest run"),
        )
    }
}

fn noisy_steps(series: usize, levels: &Levels, repeats: &[Vec<u64>]) -> Vec<Step> {
    let mean = |points: &[usize]| {
        let centres = points.iter().filter_map(|point| stats::centre(&repeats[*point]));
        centres.sum::<f64>() / points.len() as f64
    };
    let range = |points: &[usize]| points[0]..points[points.len() - 1] + 1;
    let step = |pair: &[Vec<usize>]| Step {
        series,
        earlier: range(&pair[0]),
        later: range(&pair[1]),
        before: mean(&pair[0]),
        after: mean(&pair[1]),
    };
    levels.points.windows(2).map(step).collect()
}

/// The logarithmic scale of one series.
struct Scale {
    /// The least amount by which its values can differ.
    step: f64,
}

impl Scale {
    fn of(series: &Series, cutoff: u64) -> Self {
        Self { step: series.behaviour.step.max(cutoff) as f64 }
    }

    fn at(&self, values: &[u64]) -> Option<f64> {
        Some((stats::centre(values)? + STEPS_ADDED * self.step).ln())
    }

    fn search(&self, repeats: &[Vec<u64>]) -> Search {
        let values: Vec<(usize, f64)> =
            repeats.iter().enumerate().filter_map(|(at, it)| Some((at, self.at(it)?))).collect();
        let lowest = values.iter().map(|(_, value)| *value).fold(f64::INFINITY, f64::min);
        let (mut variances, mut freedom) = (0.0, 0.0);
        for values in repeats.iter().filter(|values| values.len() > 1) {
            let ((mean, deviation), count) =
                (stats::mean_and_deviation(values), values.len() as f64);
            variances +=
                (deviation / (mean + STEPS_ADDED * self.step)).powi(2) / count * (count - 1.0);
            freedom += count - 1.0;
        }
        let has_repeats = repeats.iter().all(|values| values.len() != 1) && freedom > 0.0;
        let within = has_repeats.then(|| Noise { error: (variances / freedom).sqrt(), freedom });
        Search::new(&values, self.step / 2.0 / lowest.exp(), within)
    }

    /// The most that the newest point may have grown by, over the level before it.
    fn most_growth(&self, levels: &Levels, repeats: &[Vec<u64>]) -> Option<f64> {
        let newest = repeats.len().checked_sub(1)?;
        let level =
            levels.points.iter().rfind(|points| points.first().is_some_and(|it| *it < newest))?;
        let earlier = level.iter().filter(|point| **point < newest);
        let earlier: Vec<f64> = earlier.filter_map(|point| self.at(&repeats[*point])).collect();
        let count = earlier.len() as f64;
        let margin = levels.noise?.margin(RISK_OF_PASSING)? * (1.0 + 1.0 / count).sqrt();
        let value = |logarithm: f64| logarithm.exp() - STEPS_ADDED * self.step;
        let before = value(earlier.iter().sum::<f64>() / count).max(self.step);
        Some(value(self.at(&repeats[newest])? + margin) / before - 1.0)
    }
}
