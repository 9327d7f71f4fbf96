//! Finding the hottest loop of a listing.
//!
//! A loop is the rows from the target of a backward jump to that jump. An outer loop always has the
//! weight of those inside it, so each instruction counts only for the shortest loop around it.
//!
//! ```text
//! ┌─►   2%       the outer loop has 5% of its own
//! │┌►  60%
//! │└─  35%       the inner loop has 95%, and is the hottest
//! └──   3%
//! ```
//!
//! Compilers also jump backward to return from a rare path that they moved to the function's end.
//! That is no loop, unless the rows after its target can lead to it again.

use crate::sorting::OrderByKey;
use std::collections::BTreeMap;

use perfolio_instructions::Flow;
use serde::{Deserialize, Serialize};

/// A longer backward jump is taken for a loop unchecked, which keeps the work linear.
const MOST_ROWS_CHECKED: usize = 2000;
/// A loop with several paths may have a backward jump for each. Another path is added to the hottest
/// loop if it has this part of the loop's weight.
const LEAST_PART_OF_ANOTHER_PATH: u64 = 10;

/// Some rows of a listing that run again and again.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Loop {
    /// The row that is jumped back to.
    pub first: usize,
    /// The row that jumps back.
    pub last: usize,
    /// The weight of these rows.
    pub own: u64,
}

/// What the search needs of one row.
pub(super) struct Step {
    pub(super) flow: Flow,
    pub(super) jumps_to: Option<usize>,
    /// Whether, as a jump, it goes wherever a register says, as that of a `switch` does.
    pub(super) is_indirect: bool,
    pub(super) own: u64,
    /// Whether it belongs to the annotated function. Other rows make no loop hot.
    pub(super) is_annotated: bool,
}

/// `None` if no loop has weight.
pub(super) fn hottest(steps: &[Step]) -> Option<Loop> {
    let loops = loops_with_own_weight(steps);
    let Loop { mut first, mut last, own } = *loops.iter().rev().max_by_key(|found| found.own)?;
    for other in &loops {
        let overlaps = other.first <= last && first <= other.last;
        let is_nested = (other.first < first && last < other.last)
            || (first < other.first && other.last < last);
        if overlaps && !is_nested && other.own >= own / LEAST_PART_OF_ANOTHER_PATH {
            (first, last) = (first.min(other.first), last.max(other.last));
        }
    }
    Some(Loop { first, last, own: steps[first..=last].iter().map(|step| step.own).sum() })
}

/// Shortest first, each with the weight that is in no shorter one.
fn loops_with_own_weight(steps: &[Step]) -> Vec<Loop> {
    let (mut backward, mut unclaimed) = (Vec::new(), BTreeMap::new());
    for (row, step) in steps.iter().enumerate() {
        backward.extend(step.jumps_to.filter(|target| *target <= row).map(|target| (target, row)));
        if step.is_annotated && step.own > 0 {
            unclaimed.insert(row, step.own);
        }
    }
    backward.order_by_key(|(first, last)| last - first);
    let mut loops = Vec::new();
    for (first, last) in backward {
        if unclaimed.range(first..=last).next().is_some() && leads_back(steps, first, last) {
            let own = unclaimed.extract_if(first..=last, |_, _| true).map(|(_, own)| own).sum();
            loops.push(Loop { first, last, own });
        }
    }
    loops
}

/// Whether going forward from the row `first` can reach the row `last`.
fn leads_back(steps: &[Step], first: usize, last: usize) -> bool {
    if last - first > MOST_ROWS_CHECKED {
        return true;
    }
    let mut is_reached = vec![false; last - first + 1];
    is_reached[0] = true;
    for (at, step) in steps[first..last].iter().enumerate() {
        if !is_reached[at] {
            continue;
        }
        match step.flow {
            Flow::Jump if step.is_indirect => return true,
            Flow::Jump | Flow::End => {}
            Flow::Next | Flow::Call | Flow::Branch => is_reached[at + 1] = true,
        }
        if let Some(target) = step.jumps_to.filter(|target| (first..=last).contains(target)) {
            is_reached[target - first] = true;
        }
    }
    is_reached[last - first]
}
