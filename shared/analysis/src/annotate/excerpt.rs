//! Cutting a long listing down to the rows around its samples.

use crate::sorting::OrderByKey;
use std::cmp::Reverse;
use std::ops::{Range, RangeInclusive};

/// A row with samples brings this many on each side with it. A sample often belongs to the slow
/// instruction just before it.
const CONTEXT: usize = 3;

/// What is printed in one line.
pub(super) enum Shown {
    Row(usize),
    /// These rows are left out.
    Gap(Range<usize>),
}

/// About `most` of the rows with these weights: `favoured` if it fits, and then the heaviest.
pub(super) fn excerpt(
    weights: &[u64],
    favoured: Option<RangeInclusive<usize>>,
    most: usize,
) -> Vec<Shown> {
    if most == 0 || weights.len() <= most {
        return (0..weights.len()).map(Shown::Row).collect();
    }
    let mut heaviest: Vec<usize> = (0..weights.len()).filter(|row| weights[*row] > 0).collect();
    heaviest.order_by_key(|row| Reverse(weights[*row]));
    let favoured = favoured.filter(|rows| rows.end() - rows.start() < most);
    let (mut is_shown, mut count) = (vec![false; weights.len()], 0);
    for rows in favoured.into_iter().chain(heaviest.into_iter().map(|row| row..=row)) {
        let end = (rows.end() + 1 + CONTEXT).min(weights.len());
        for is_shown in &mut is_shown[rows.start().saturating_sub(CONTEXT)..end] {
            count += usize::from(!std::mem::replace(is_shown, true));
        }
        if count >= most {
            break;
        }
    }
    let mut lines = Vec::new();
    for (row, is_shown) in is_shown.into_iter().enumerate() {
        match lines.last_mut() {
            _ if is_shown => lines.push(Shown::Row(row)),
            Some(Shown::Gap(rows)) => rows.end = row + 1,
            _ => lines.push(Shown::Gap(row..row + 1)),
        }
    }
    lines
}
