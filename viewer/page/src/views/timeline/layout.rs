//! Where the timeline's lanes lie, and drawing them.

use std::ops::Range;

use perfolio_analysis::view::{LaneInfo, Window};
use perfolio_viewer_protocol::{BlockKind, LaneBlocks, Paint, TimeBlock};

use crate::widgets::{Painter, Point, TimeAxis};

const ROW: f64 = 18.0;
const HEADING: f64 = 26.0;
const WAITS: f64 = 9.0;
/// The space between a lane's passes and its stacks, and after the lane.
const GAP: f64 = 5.0;

/// One lane, in pixels from the top of the surface.
#[derive(Clone, PartialEq)]
pub(super) struct Placed {
    pub(super) index: usize,
    pub(super) info: LaneInfo,
    pub(super) top: f64,
    /// The depths of the stacks that are shown.
    stack_rows: Range<u32>,
}

impl Placed {
    /// Lays lanes out from `top`. Those that are not `expanded` show `stack_rows` of their stacks.
    pub(super) fn all(
        lanes: &[LaneInfo],
        expanded: &[usize],
        stack_rows: u32,
        mut top: f64,
    ) -> Vec<Self> {
        let place = |(index, info): (usize, &LaneInfo)| {
            let Range { start, end } = info.stack_rows;
            let stack_rows =
                if expanded.contains(&index) { 0..end } else { start..end.min(start + stack_rows) };
            let lane = Self { index, info: info.clone(), top, stack_rows };
            top = lane.bottom();
            lane
        };
        lanes.iter().enumerate().map(place).collect()
    }

    /// How many rows of stacks each lane can have for all to fit a height.
    pub(super) fn fitting_rows(lanes: &[LaneInfo], height: f64) -> u32 {
        let fixed = Self::all(lanes, &[], 0, 0.0).last().map_or(0.0, Self::bottom);
        let sampled = lanes.iter().filter(|lane| !lane.stack_rows.is_empty()).count().max(1);
        (((height - fixed) / ROW / sampled as f64) as u32).max(3)
    }

    fn spans_top(&self) -> f64 {
        self.top + HEADING + if self.info.waits { WAITS } else { 0.0 }
    }

    fn stacks_top(&self) -> f64 {
        self.spans_top()
            + f64::from(self.info.span_rows) * ROW
            + if self.info.span_rows > 0 { GAP } else { 0.0 }
    }

    pub(super) fn bottom(&self) -> f64 {
        self.stacks_top() + self.stack_rows.len() as f64 * ROW + GAP
    }

    pub(super) fn is_heading(&self, y: f64) -> bool {
        (self.top..self.top + HEADING).contains(&y)
    }

    /// A block's top and height; `None` when its row is not shown.
    fn place(&self, block: &TimeBlock) -> Option<(f64, f64)> {
        Some(match block.kind {
            BlockKind::Wait => (self.top + HEADING, WAITS - 2.0),
            BlockKind::Span => (self.spans_top() + f64::from(block.row) * ROW, ROW),
            BlockKind::Stack if !self.stack_rows.contains(&block.row) => return None,
            BlockKind::Stack => {
                (self.stacks_top() + f64::from(block.row - self.stack_rows.start) * ROW, ROW)
            }
        })
    }

    pub(super) fn window(&self, axis: TimeAxis, height: f64) -> Window {
        let rows = |top: f64, all: Range<u32>| {
            let row =
                |y: f64| all.start.saturating_add(((y - top) / ROW).max(0.0) as u32).min(all.end);
            row(-4.0 * ROW)..row(height + 4.0 * ROW)
        };
        Window {
            range: axis.range,
            columns: axis.width as u32,
            lane: self.index,
            span_rows: rows(self.spans_top(), 0..self.info.span_rows),
            stack_rows: rows(self.stacks_top(), self.stack_rows.clone()),
        }
    }

    pub(super) fn block_at<'a>(
        &self,
        lane: &'a LaneBlocks,
        axis: TimeAxis,
        (x, y): Point,
    ) -> Option<&'a TimeBlock> {
        let distance = |block: &TimeBlock| {
            (axis.x(block.range.start_ns) - x).max(x - axis.x(block.range.end_ns)).max(0.0)
        };
        let in_row = |block: &&TimeBlock| {
            self.place(block).is_some_and(|(top, height)| (top..top + height).contains(&y))
        };
        lane.blocks
            .iter()
            .filter(in_row)
            .filter(|block| distance(block) < 2.0)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)))
    }

    pub(super) fn draw(&self, painter: &Painter, axis: TimeAxis, lane: Option<&LaneBlocks>) {
        let (palette, middle) = (&painter.palette, self.top + HEADING / 2.0 + 1.0);
        painter.colour(palette.line).rect(0.0, self.top, painter.width, 1.0);
        painter.colour(palette.text).text(&self.info.label, 5.0, middle, painter.width);
        let more = match self.info.stack_rows.end - self.stack_rows.len() as u32 {
            0 => String::new(),
            hidden => format!(
                "click for {} of stacks",
                perfolio_analysis::units::counted(hidden.into(), "more row")
            ),
        };
        let x = painter.measure(&self.info.label) + 17.0;
        painter.colour(palette.muted).text(&more, x, middle, painter.width - x);
        let Some(lane) = lane else { return };
        let placed = || {
            lane.blocks.iter().filter_map(|block| {
                let (left, right) = (
                    axis.x(block.range.start_ns).max(0.0),
                    axis.x(block.range.end_ns).min(axis.width + 1.0),
                );
                Some((block, left, right, self.place(block).filter(|_| right >= left)?))
            })
        };
        for (block, left, right, (y, height)) in placed() {
            let colour = match block.kind {
                BlockKind::Wait => palette.muted.mix(palette.surface, 0.45),
                BlockKind::Span => palette.paint(block.paint),
                BlockKind::Stack => palette.paint(block.paint).mix(palette.surface, 0.3),
            };
            painter.colour(colour).block(left, right, y, height);
        }
        for (block, left, right, (y, height)) in placed()
            .filter(|(block, left, right, _)| right - left > 24.0 && block.kind != BlockKind::Wait)
        {
            let (name, middle) = (&lane.names[block.name as usize].1, y + height / 2.0 - 0.5);
            painter.colour(if block.paint == Paint::Quiet {
                palette.muted
            } else {
                palette.frame_text
            });
            match &block.subject {
                Some(subject) => painter.text(
                    &format!("{name} · {subject}"),
                    left + 4.0,
                    middle,
                    right - left - 8.0,
                ),
                None => painter.name(name, left + 4.0, middle, right - left - 8.0),
            }
        }
    }
}
