//! What one cell of a table holds, and how people read it.

use std::cmp::Ordering;
use std::rc::Rc;

use perfolio_bundle::Unit;

use crate::diff::Verdict;
use crate::{TimeRange, units};

/// One cell. People get it rounded and with its unit; CSV gets every digit.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Not measured.
    Missing,
    /// A name or a word.
    Text(String),
    /// A plain count.
    Count(u64),
    /// A stored value.
    Amount(u64, Rc<Unit>),
    /// A part of a stored value, whose rest a link has folded away.
    AtLeast(u64, Rc<Unit>),
    /// A mean of stored values, or another figure that need not be whole.
    Mean(f64, Rc<Unit>),
    /// A share, from 0 to 1.
    Share(f64),
    /// A quotient without a unit.
    Ratio(f64),
    /// A relative change, where 0.1 is 10% more.
    Relative(f64),
    /// After less before.
    Difference(Box<Difference>),
    /// The bounds of a difference.
    Interval(Box<Interval>),
    /// What the runs say about a difference, and the word for that.
    Verdict(Verdict, &'static str),
    /// When something ran: at least one stretch of time, ascending.
    Activity(Vec<TimeRange>),
}

/// After less before.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// In stored values, or as a difference of shares.
    pub amount: f64,
    /// `None` for a difference of shares.
    pub unit: Option<Unit>,
    /// Whether noise explains it.
    pub is_noise: bool,
    /// How large it is beside the largest of its table, from 0 to 1.
    pub size: f64,
}

/// The confidence interval of a difference, in stored values.
#[derive(Clone, Debug, PartialEq)]
pub struct Interval {
    /// The lower and the upper bound.
    pub bounds: [f64; 2],
    /// Their unit.
    pub unit: Unit,
    /// The value before, if there was any. The bounds are then read as changes relative to it.
    pub base: Option<f64>,
}

impl Value {
    /// A stored value, if it was measured.
    pub fn amount(value: Option<u64>, unit: &Unit) -> Self {
        value.map_or(Self::Missing, |value| Self::Amount(value, Rc::new(unit.clone())))
    }

    /// A mean of stored values, if it was measured.
    pub fn mean(value: Option<f64>, unit: &Unit) -> Self {
        value.map_or(Self::Missing, |value| Self::Mean(value, Rc::new(unit.clone())))
    }

    /// The value rounded, with its unit.
    pub fn readable(&self) -> String {
        match self {
            Self::Missing => units::NOT_MEASURED.into(),
            Self::Text(text) => text.clone(),
            Self::Count(count) => units::count(*count),
            Self::Amount(value, unit) => units::amount(*value, unit),
            Self::AtLeast(value, unit) => units::at_least(true, units::amount(*value, unit)),
            Self::Mean(value, unit) => units::measure(*value, unit),
            Self::Share(share) => units::percent(*share),
            Self::Ratio(ratio) => units::three_digits(*ratio),
            Self::Relative(change) => units::change(*change),
            Self::Difference(difference) => match &difference.unit {
                Some(unit) => units::difference(difference.amount, unit),
                None => units::change(difference.amount),
            },
            Self::Interval(interval) => {
                let [low, high] = interval.bounds.map(|bound| match interval.base {
                    Some(base) => units::change(bound / base),
                    None => units::difference(bound, &interval.unit),
                });
                format!("{low} to {high}")
            }
            Self::Verdict(_, word) => (*word).into(),
            Self::Activity(stretches) => {
                let first = stretches.first().map_or(0, |first| first.start_ns);
                let last = stretches.last().map_or(0, |last| last.end_ns);
                format!("{} to {}", units::duration(first), units::duration(last))
            }
        }
    }

    /// The order of two cells of one column. What was not measured comes last in both directions.
    pub fn compare(&self, other: &Self, ascending: bool) -> Ordering {
        let order = match (self, other) {
            (Self::Missing, _) | (_, Self::Missing) => {
                return matches!(self, Self::Missing).cmp(&matches!(other, Self::Missing));
            }
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Count(a), Self::Count(b)) | (Self::Amount(a, _), Self::Amount(b, _)) => a.cmp(b),
            _ => self.rank().total_cmp(&other.rank()),
        };
        if ascending { order } else { order.reverse() }
    }

    /// The number that it is sorted by. Words stand after all numbers.
    fn rank(&self) -> f64 {
        match self {
            Self::Missing | Self::Text(_) => f64::INFINITY,
            Self::Count(value) | Self::Amount(value, _) | Self::AtLeast(value, _) => *value as f64,
            Self::Mean(value, _)
            | Self::Share(value)
            | Self::Ratio(value)
            | Self::Relative(value) => *value,
            Self::Difference(difference) => difference.amount,
            Self::Interval(interval) => interval.bounds[0],
            Self::Verdict(Verdict::Slower, _) => 2.0,
            Self::Verdict(Verdict::Faster, _) => 1.0,
            Self::Verdict(..) => 0.0,
            Self::Activity(stretches) => {
                stretches.first().map_or(0.0, |first| first.start_ns as f64)
            }
        }
    }
}
