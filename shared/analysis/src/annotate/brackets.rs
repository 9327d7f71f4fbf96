//! Drawing jumps beside a listing.
//!
//! All jumps to one row are one *bracket*. A bracket runs in a *lane*, and the short ones get the
//! lanes nearest to the instructions, so that nested loops do not cross. The jumps into the hottest
//! loop get their lanes before the others, and one lane is saved for the jump that closes it.
//!
//! ```text
//! ┌──  je   done        lane 1
//! │┌►  add  rax, rdx    lane 0
//! │└─  jne  ...
//! └─►  ret
//! ```

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::loops::Loop;
use crate::sorting::OrderByKey;

/// A jump that finds no room in this many lanes gets only an arrow.
const LANES: usize = 6;

/// The jumps to one row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bracket {
    /// The row that they lead to.
    pub target: usize,
    /// The first row that is its target or one of its jumps.
    pub first: usize,
    /// The last such row.
    pub last: usize,
    /// From 0, which is nearest to the instructions; `None` if all are taken.
    pub lane: Option<usize>,
}

/// When a bracket gets its lane, by where it leads.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Turn {
    IntoLoop,
    ClosesLoop,
    Elsewhere,
}

/// Takes the row that each row jumps to, and gives the brackets by ascending target.
pub(super) fn arrange(
    jumps: impl Iterator<Item = Option<usize>>,
    hottest_loop: Option<Loop>,
) -> Vec<Bracket> {
    let mut by_target = BTreeMap::new();
    for (row, target) in jumps.enumerate() {
        let Some(target) = target else { continue };
        let new = Bracket { target, first: target, last: target, lane: None };
        let bracket = by_target.entry(target).or_insert(new);
        (bracket.first, bracket.last) = (bracket.first.min(row), bracket.last.max(row));
    }
    let mut brackets: Vec<Bracket> = by_target.into_values().collect();
    let turn = |bracket: &Bracket| match hottest_loop {
        Some(found) if bracket.target == found.first => Turn::ClosesLoop,
        Some(found) if (found.first..=found.last).contains(&bracket.target) => Turn::IntoLoop,
        _ => Turn::Elsewhere,
    };
    brackets.order_by_key(|bracket| (turn(bracket), bracket.last - bracket.first));
    // For each lane, the last row of each bracket by its first.
    let mut lanes: [BTreeMap<usize, usize>; LANES] = Default::default();
    for bracket in &mut brackets {
        let is_free = |lane: &BTreeMap<usize, usize>| {
            lane.range(..=bracket.last).next_back().is_none_or(|(_, last)| *last < bracket.first)
        };
        let open = if turn(bracket) == Turn::IntoLoop { LANES - 1 } else { LANES };
        bracket.lane = lanes[..open].iter().position(is_free);
        if let Some(lane) = bracket.lane {
            lanes[lane].insert(bracket.first, bracket.last);
        }
    }
    brackets.order_by_key(|bracket| bracket.target);
    brackets
}

/// The drawing beside each row, as text. `jumps` has the row that each row jumps to.
pub(super) fn as_text(brackets: &[Bracket], jumps: &[Option<usize>]) -> Vec<String> {
    let width = brackets.iter().filter_map(|bracket| bracket.lane).max().map_or(0, |lane| lane + 1);
    // The last cell of a row is its tip, and the one before that is lane 0.
    let mut rows = vec![vec![' '; width + 1]; jumps.len()];
    let mut outermost_first: Vec<&Bracket> = brackets.iter().collect();
    outermost_first.order_by_key(|bracket| std::cmp::Reverse(bracket.lane));
    for &Bracket { target, first, last, lane } in outermost_first {
        let Some(lane) = lane else { continue };
        let column = width - 1 - lane;
        for row in first..=last {
            let (cells, is_end) = (&mut rows[row], row == target || jumps[row] == Some(target));
            cells[column] = match (row == first, row == last) {
                (true, true) => '↺',
                (true, false) => '┌',
                (false, true) => '└',
                _ if is_end => '├',
                _ if cells[column] == '─' => '┼',
                _ => '│',
            };
            if is_end {
                cells[column + 1..].fill('─');
            }
        }
    }
    for (row, cells) in rows.iter_mut().enumerate() {
        if let Some(target) = jumps[row].filter(|_| cells[width] == ' ') {
            cells[width] = if target <= row { '↑' } else { '↓' };
        }
    }
    for bracket in brackets {
        rows[bracket.target][width] = '►';
    }
    rows.into_iter().map(String::from_iter).collect()
}
