//! The ways in which the page reads a comparison and a spread.

use crate::diff::{Comparison, Diff, DiffRow, Spread, Topic};
use crate::{Session, Weight};

/// One value on both sides, as amounts or as shares of each side's whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Change {
    /// Before and after; `None` for a side that does not have it.
    pub sides: [Option<f64>; 2],
    /// After less before; `None` when one side did not measure it.
    pub amount: Option<f64>,
    /// Whether these are shares.
    pub is_shares: bool,
}

impl Change {
    /// The change over the value before; `None` when that is nothing.
    pub fn relative(self) -> Option<f64> {
        Some(self.amount? / self.sides[0].filter(|before| *before > 0.0)?)
    }

    /// From -1, a halving or less, to 1, a doubling or more.
    pub fn strength(self) -> f64 {
        let larger = self.sides.into_iter().flatten().fold(f64::MIN_POSITIVE, f64::max);
        (self.amount.unwrap_or(0.0) / larger * 2.0).clamp(-1.0, 1.0)
    }
}

impl Comparison {
    /// The change of a call tree's weight, as in [`Comparison::sides`].
    pub fn change(&self, weight: Weight, normalised_to: Option<Weight>) -> Change {
        let (before, after) = self.sides(weight, normalised_to);
        Change {
            sides: [before, after].map(|side| Some(side).filter(|side| *side > 0.0)),
            amount: Some(after - before),
            is_shares: normalised_to.is_some(),
        }
    }
}

impl DiffRow {
    /// Its amounts, or its shares when they are asked for and it has some.
    pub fn reading(&self, normalised: bool) -> Change {
        match self.shares {
            [Some(before), Some(after)] if normalised => Change {
                sides: [self.before.and(Some(before)), self.after.and(Some(after))],
                amount: Some(after - before),
                is_shares: true,
            },
            _ => Change { sides: [self.before, self.after], amount: self.change, is_shares: false },
        }
    }

    /// Its confidence interval over the value before. Nothing shrinks by more than all of it.
    pub fn relative_interval(&self) -> Option<(f64, f64)> {
        let ((low, high), before) =
            self.interval.zip(self.before.filter(|before| *before > 0.0))?;
        Some(((low / before).max(-1.0), high / before))
    }
}

impl Diff {
    /// The wall time and each profile's total, the default profile first.
    pub fn headlines<'a>(&'a self, both: &'a Session) -> impl Iterator<Item = &'a DiffRow> {
        let totals = self.tables.iter().find(|table| table.topic == Topic::Totals);
        let profiles = both.profiles().iter().map(|profile| profile.name.as_str());
        let names = std::iter::once("wall time").chain(profiles);
        names.filter_map(move |name| totals?.rows.iter().find(|row| row.name == name))
    }
}

impl Spread {
    /// The standard deviation as a share of the mean.
    pub fn variation(&self) -> Option<f64> {
        (self.mean > 0.0).then(|| self.deviation / self.mean)
    }
}
