//! The lines that join jumps to their targets, drawn one row at a time.

use std::fmt::Write;
use std::ops::Range;

use leptos::prelude::*;
use perfolio_analysis::annotate::{Bracket, Listing};

use super::scroller::ROW_HEIGHT;

const LANE_WIDTH: usize = 7;
/// The room between the innermost lane and the instruction, for the arrowhead.
const TIP_WIDTH: usize = 7;
const MIDDLE: f64 = ROW_HEIGHT / 2.0;

/// The jumps that pass some rows of a listing.
pub(super) struct Jumps<'a> {
    listing: &'a Listing,
    brackets: Vec<&'a Bracket>,
    width: usize,
}

impl<'a> Jumps<'a> {
    pub(super) fn new(listing: &'a Listing, rows: &Range<usize>) -> Self {
        let lanes = listing.brackets.iter().filter_map(|bracket| bracket.lane).max();
        let passes = |bracket: &&Bracket| bracket.first < rows.end && rows.start <= bracket.last;
        Self {
            listing,
            brackets: listing.brackets.iter().filter(passes).collect(),
            width: lanes.map_or(1, |lane| lane + 1) * LANE_WIDTH + TIP_WIDTH,
        }
    }

    /// One row's part of the drawing. The jumps from and to the row `marked` stand out.
    pub(super) fn view(&self, row: usize, marked: Memo<Option<usize>>) -> AnyView {
        let listing = self.listing;
        let mut paths = Vec::new();
        for bracket in
            self.brackets.iter().filter(|bracket| (bracket.first..=bracket.last).contains(&row))
        {
            let (target, path) = (bracket.target, self.path(bracket, row));
            let is_in_loop = listing.hottest_loop.is_some_and(|found| {
                found.first <= target
                    && target < bracket.last
                    && bracket.last <= found.last
                    && bracket.first == target
            });
            let is_marked = move || marked.get() == Some(target);
            if !path.is_empty() {
                paths.push(
                    view! { <path d=path class:looping=is_in_loop class:marked=is_marked /> },
                );
            }
        }
        view! { <svg width=self.width height=ROW_HEIGHT aria-hidden="true">{paths}</svg> }
            .into_any()
    }

    /// A bracket without a lane has only its arrowhead, and a short line at each of its jumps.
    fn path(&self, bracket: &Bracket, row: usize) -> String {
        let (tip, is_target) = (self.width as f64, row == bracket.target);
        let is_jump = self.listing.instructions[row].jumps_to == Some(bracket.target);
        let inset = bracket.lane.map_or(TIP_WIDTH - 1, |lane| TIP_WIDTH + lane * LANE_WIDTH + 3);
        let x = tip - inset as f64 - 0.5;
        let mut path = String::new();
        if bracket.lane.is_some() {
            let top = if row == bracket.first { MIDDLE } else { 0.0 };
            let bottom = if row == bracket.last { MIDDLE } else { ROW_HEIGHT };
            _ = write!(path, "M{x} {top}V{bottom}");
        } else if is_jump {
            let rise = if bracket.target < row { -6 } else { 6 };
            _ = write!(path, "M{x} {MIDDLE}v{rise}");
        }
        if is_target || is_jump {
            _ = write!(path, "M{x} {MIDDLE}H{tip}");
        }
        if is_target {
            path += "m-4 -3l4 3l-4 3";
        }
        path
    }
}
