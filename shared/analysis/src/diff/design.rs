//! How two sides were recorded, and so how they are judged.

use perfolio_bundle::{Pairing, Run};

use super::stats::{self, Estimate};
use crate::units;

/// The chance that two measurements of one program get any verdict of a change, over all rows.
const RISK: f64 = 0.05;
/// The part of it that is kept for comparisons that the user stops.
const RISK_OF_STOPPING: f64 = 0.01;

/// How the runs of two sides relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Design {
    /// Each side was recorded by itself.
    Blocks,
    /// Each run before was made next to one run after.
    Pairs {
        /// Whether the two ran at once, on one CPU.
        ran_together: bool,
        /// Whether the user chose when to stop, having seen the estimate so far.
        stopped_early: bool,
    },
}

impl Design {
    pub(super) fn of([before, after]: [&[Run]; 2]) -> Self {
        let is_pair =
            |(before, after): (&Run, &Run)| match (before.info.pairing, after.info.pairing) {
                (Some(one), Some(other)) => {
                    one.comparison == other.comparison
                        && one.is_after != other.is_after
                        && before.info.repeat == after.info.repeat
                }
                _ => false,
            };
        let are_pairs = before.len() == after.len() && before.iter().zip(after).all(is_pair);
        match before.first().and_then(|run| run.info.pairing).filter(|_| are_pairs) {
            Some(Pairing { ran_together, stopped_early, .. }) => {
                Self::Pairs { ran_together, stopped_early }
            }
            None => Self::Blocks,
        }
    }

    /// The risk that all rows of a comparison with so many runs a side may take together.
    ///
    /// Someone who watches the estimate, and stops when it looks convincing, gets one try for each
    /// pair. The tries share a small part of the risk: the one after `n` pairs gets `1 / n(n - 1)`
    /// of it, which adds up to 1 over any number of tries.
    pub(super) fn risk(self, runs: usize) -> f64 {
        match self {
            Self::Blocks => RISK,
            Self::Pairs { stopped_early: false, .. } => RISK - RISK_OF_STOPPING,
            Self::Pairs { stopped_early: true, .. } => {
                RISK_OF_STOPPING / (runs * runs.saturating_sub(1)).max(1) as f64
            }
        }
    }

    pub(super) fn estimate(self, before: &[u64], after: &[u64], step: u64) -> Option<Estimate> {
        match self {
            // A value that some run did not measure cannot be lined up.
            Self::Pairs { .. } if before.len() == after.len() => {
                stats::of_pairs(before, after, step)
            }
            _ => stats::of_blocks(before, after, step),
        }
    }

    /// What to call more measurements: `12 more pairs`.
    pub(super) fn more(self, count: usize) -> String {
        match self {
            Self::Blocks => units::counted(count as u64, "more run") + " a side",
            Self::Pairs { .. } => units::counted(count as u64, "more pair"),
        }
    }

    /// Says what was run, and what kind of mean the values are. Nothing is trimmed of repeats that
    /// a link has added up.
    pub(super) fn in_words(self, repeats: [usize; 2], are_added_up: bool) -> String {
        let [before, after] = repeats.map(|count| count as u64);
        let runs = match self {
            Self::Blocks => format!("{} before, {after} after.", units::counted(before, "run")),
            Self::Pairs { ran_together, stopped_early } => format!(
                "{}{}{}.",
                units::counted(before, "pair"),
                if ran_together { ", each run together on one CPU" } else { " in random order" },
                if stopped_early { ", stopped early, which widens the intervals" } else { "" },
            ),
        };
        let trimmed = match self {
            _ if are_added_up => 0,
            Self::Blocks => stats::trimmed_of(repeats[0].min(repeats[1])),
            Self::Pairs { .. } => stats::trimmed_of_pairs(repeats[0]),
        };
        match (trimmed, before.max(after)) {
            (_, ..=1) => runs,
            (0, _) => runs + " Values are means.",
            _ => runs + " Values are trimmed means.",
        }
    }
}

/// The relative change in some pairs so far, and an interval that holds however often it is looked at.
pub fn running_estimate(before: &[u64], after: &[u64]) -> Option<(f64, Option<(f64, f64)>)> {
    let estimate = stats::of_pairs(before, after, 1).filter(|estimate| estimate.before > 0.0)?;
    let risk = Design::Pairs { ran_together: false, stopped_early: true }.risk(before.len());
    let margin = estimate.noise.and_then(|noise| noise.margin(risk));
    let change = estimate.after / estimate.before - 1.0;
    let margin = margin.map(|margin| margin / estimate.before).filter(|margin| *margin < 1.0);
    Some((change, margin.map(|margin| (change - margin, change + margin))))
}
