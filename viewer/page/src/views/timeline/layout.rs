//! Where the timeline's lanes lie, and drawing them.

use std::ops::Range;

use perfolio_analysis::units;
use perfolio_analysis::view::{LaneInfo, Window, digest, short_name};
use perfolio_viewer_protocol::{BlockKind, LaneBlocks, Paint, TimeBlock};

use crate::widgets::{Painter, Point, TimeAxis};

const ROW: f64 = 18.0;
const HEADING: f64 = 26.0;
const WAITS: f64 = 9.0;
/// The space between a lane's passes and its stacks, and after the lane.
const GAP: f64 = 5.0;

/// Where a block is drawn, cut to the surface.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Spot {
    pub(super) left: f64,
    pub(super) right: f64,
    pub(super) top: f64,
    pub(super) height: f64,
}

impl Spot {
    pub(super) fn width(self) -> f64 {
        self.right - self.left
    }

    pub(super) fn centre(self) -> Point {
        (self.left.midpoint(self.right), self.top + self.height / 2.0)
    }

    /// How far a position is to its left or right.
    pub(super) fn distance(self, x: f64) -> f64 {
        (self.left - x).max(x - self.right).max(0.0)
    }
}

/// One lane, in pixels from the top of the surface.
#[derive(Clone, PartialEq)]
pub(super) struct Placed {
    pub(super) index: usize,
    pub(super) info: LaneInfo,
    pub(super) top: f64,
    /// What the address calls it.
    pub(super) id: u32,
    /// Whether it shows its whole stacks.
    pub(super) is_open: bool,
    /// The depths of the stacks that are shown.
    stack_rows: Range<u32>,
}

impl Placed {
    /// Lays lanes out from `top`. Those that are not open show `stack_rows` of their stacks.
    pub(super) fn all(
        lanes: &[LaneInfo],
        is_open: &dyn Fn(u32) -> bool,
        stack_rows: u32,
        mut top: f64,
    ) -> Vec<Self> {
        let place = |(index, info): (usize, &LaneInfo)| {
            let id = digest(info.key.as_deref().unwrap_or_default());
            let (Range { start, end }, is_open) = (info.stack_rows.clone(), is_open(id));
            let stack_rows = if is_open { 0..end } else { start..end.min(start + stack_rows) };
            let lane = Self { index, info: info.clone(), top, id, is_open, stack_rows };
            top = lane.bottom();
            lane
        };
        lanes.iter().enumerate().map(place).collect()
    }

    /// How many rows of stacks each lane can have for all to fit a height.
    pub(super) fn fitting_rows(lanes: &[LaneInfo], height: f64) -> u32 {
        let fixed = Self::all(lanes, &|_| false, 0, 0.0).last().map_or(0.0, Self::bottom);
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

    /// Its blocks that are on the axis, with their places.
    pub(super) fn spots<'a>(
        &'a self,
        lane: &'a LaneBlocks,
        axis: TimeAxis,
    ) -> impl Iterator<Item = (Spot, &'a TimeBlock)> {
        lane.blocks.iter().filter_map(move |block| {
            let left = axis.x(block.range.start_ns).max(0.0);
            let right = axis.x(block.range.end_ns).min(axis.width + 1.0);
            let (top, height) = self.place(block).filter(|_| right >= left)?;
            Some((Spot { left, right, top, height }, block))
        })
    }

    pub(super) fn draw_heading(&self, painter: &Painter) {
        let (palette, middle) = (&painter.palette, self.top + HEADING / 2.0 + 1.0);
        painter.colour(palette.line).rect(0.0, self.top, painter.width, 1.0);
        painter.colour(palette.text).text(&self.info.label, 5.0, middle, painter.width);
        let hidden = self.info.stack_rows.end - self.stack_rows.len() as u32;
        let remarks = [
            self.info.busy_ns.map(units::duration),
            (hidden > 0)
                .then(|| format!("click for {}", units::counted(hidden.into(), "more row"))),
        ];
        let remarks = remarks.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        let x = painter.measure(&self.info.label) + 17.0;
        painter.colour(palette.muted).text(&remarks, x, middle, painter.width - x);
    }

    pub(super) fn draw_blocks(&self, painter: &Painter, axis: TimeAxis, lane: &LaneBlocks) {
        let palette = &painter.palette;
        for (spot, block) in self.spots(lane, axis) {
            let colour = match block.kind {
                BlockKind::Wait => palette.muted.mix(palette.surface, 0.45),
                BlockKind::Span => palette.paint(block.paint),
                BlockKind::Stack => palette.paint(block.paint).mix(palette.surface, 0.3),
            };
            painter.colour(colour).block(spot.left, spot.right, spot.top, spot.height);
        }
        for (spot, block) in self.spots(lane, axis) {
            if spot.width() > 24.0 && block.kind != BlockKind::Wait {
                label(painter, spot, block, &lane.names[block.name as usize].1);
            }
        }
    }
}

/// Where only one of them fits, a subject says more than its pass's name.
fn label(painter: &Painter, spot: Spot, block: &TimeBlock, name: &str) {
    let (palette, room) = (&painter.palette, spot.width() - 8.0);
    let text = block.subject.as_deref().map(short_name).map(|subject| {
        let both = format!("{name} · {subject}");
        let is_better = painter.measure(&both) > room && painter.measure(&subject) <= room;
        if is_better { subject } else { both }
    });
    painter.colour(if block.paint == Paint::Quiet { palette.muted } else { palette.frame_text });
    let (x, middle) = (spot.left + 4.0, spot.centre().1 - 0.5);
    match text {
        Some(text) => painter.text(&text, x, middle, room),
        None => painter.name(name, x, middle, room),
    }
}
