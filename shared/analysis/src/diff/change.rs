//! One value before and after, as amounts or as shares.

use super::comparison::Comparison;
use super::rows::DiffRow;
use crate::units;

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

    /// `new` or `gone` for what only one side has.
    pub(crate) fn one_sided(self) -> Option<&'static str> {
        match self.sides {
            [None, Some(_)] => Some("new"),
            [Some(_), None] => Some("gone"),
            _ => None,
        }
    }

    /// The relative change as people read it: `+12.3%`, `new` or `gone`; empty when there is none.
    pub fn relative_in_words(self) -> String {
        match self.one_sided() {
            Some(word) => word.into(),
            None => self.relative().map(units::change).unwrap_or_default(),
        }
    }

    /// From -1, a halving or less, to 1, a doubling or more.
    pub fn strength(self) -> f64 {
        let larger = self.sides.into_iter().flatten().fold(f64::MIN_POSITIVE, f64::max);
        (self.amount.unwrap_or(0.0) / larger * 2.0).clamp(-1.0, 1.0)
    }
}

impl Comparison {
    /// The change from the first group to the last in a node of a call tree, per repeat.
    ///
    /// `weights` has one entry per group. With `wholes`, the sides are shares of those.
    pub fn change(&self, weights: &[u64], wholes: Option<&[u64]>) -> Change {
        let side = |group: usize| {
            let of_group = |all: &[u64]| all.get(group).copied().unwrap_or(0);
            match wholes {
                Some(wholes) => units::share(of_group(weights), of_group(wholes)),
                None => of_group(weights) as f64 / self.repeats(group) as f64,
            }
        };
        let (before, after) = (side(0), side(weights.len().saturating_sub(1)));
        Change {
            sides: [before, after].map(|side| Some(side).filter(|side| *side > 0.0)),
            amount: Some(after - before),
            is_shares: wholes.is_some(),
        }
    }
}

impl DiffRow {
    /// Its amounts, or its shares when they are asked for and it has some.
    pub fn as_change(&self, normalised: bool) -> Change {
        if !normalised || self.shares == [None, None] {
            return Change {
                sides: [self.before, self.after],
                amount: self.change,
                is_shares: false,
            };
        }
        let [before, after] = self.shares;
        Change {
            sides: self.shares.map(|share| share.filter(|share| *share > 0.0)),
            amount: before.zip(after).map(|(before, after)| after - before),
            is_shares: true,
        }
    }
}
