//! Where a flamegraph's boxes lie on a surface, and drawing them.

use std::ops::Range;

use perfolio_analysis::view::Viewport;
use perfolio_viewer_protocol::{Located, Paint, Tile};

use crate::widgets::{Painter, Point};

pub(super) const ROW_HEIGHT: f64 = 20.0;
/// The least width of a box that is drawn by itself.
const THINNEST: f64 = 2.0;
/// Rows fetched beyond each edge, so that scrolling shows no gap.
const MARGIN_ROWS: u32 = 4;

#[derive(Clone, PartialEq)]
pub(super) struct Geometry {
    /// The visible part of the whole width.
    pub(super) span: Range<f64>,
    /// How far it is scrolled from the root, in pixels.
    pub(super) scroll: f64,
    /// Folds trunks, but leaves this node visible.
    pub(super) folded_around: Option<u32>,
    /// Whether the root is at the bottom.
    pub(super) upward: bool,
    pub(super) row_height: f64,
    pub(super) size: Point,
}

impl Geometry {
    /// The whole width from the root on.
    pub(super) fn whole(located: &Located, size: Point) -> Self {
        let folded_around = located.is_folded.then_some(located.node);
        Self {
            span: 0.0..1.0,
            scroll: 0.0,
            folded_around,
            upward: false,
            row_height: ROW_HEIGHT,
            size,
        }
    }

    pub(super) fn row_at(&self, y: f64) -> u32 {
        let from_root = if self.upward { self.size.1 - y } else { y };
        ((from_root + self.scroll) / self.row_height) as u32
    }

    pub(super) fn x(&self, position: f64) -> f64 {
        (position - self.span.start) / (self.span.end - self.span.start) * self.size.0
    }

    pub(super) fn y(&self, row: u32) -> f64 {
        let from_root = f64::from(row) * self.row_height - self.scroll;
        if self.upward { self.size.1 - from_root - self.row_height } else { from_root }
    }

    /// A box's left edge, top edge and width, cut to the surface.
    pub(super) fn place(&self, tile: &Tile) -> (f64, f64, f64) {
        let left = self.x(tile.span.start).max(0.0);
        (left, self.y(tile.row), self.x(tile.span.end).min(self.size.0 + 1.0) - left)
    }

    pub(super) fn tile_at<'a>(&self, tiles: &'a [Tile], (x, y): Point) -> Option<&'a Tile> {
        let row = self.row_at(y);
        tiles.iter().find(|tile| {
            tile.row == row && (self.x(tile.span.start)..self.x(tile.span.end)).contains(&x)
        })
    }

    /// What to ask for; `None` while the surface has no size.
    pub(super) fn viewport(&self) -> Option<Viewport> {
        let first =
            ((self.scroll / self.row_height) as u32 / MARGIN_ROWS).saturating_sub(1) * MARGIN_ROWS;
        let end = first.saturating_add((self.size.1 / self.row_height) as u32 + 3 * MARGIN_ROWS);
        (self.size.0 > 0.0).then(|| Viewport {
            span: self.span.clone(),
            rows: first..end,
            folded_around: self.folded_around,
            columns: (self.size.0 / THINNEST) as u32,
        })
    }

    pub(super) fn draw_boxes(&self, painter: &Painter, tiles: &[Tile]) {
        let height = if self.row_height < 4.0 { self.row_height + 1.0 } else { self.row_height };
        for group in tiles.chunk_by(|a, b| a.paint == b.paint) {
            painter.colour(painter.palette.paint(group[0].paint));
            for (left, y, width) in
                group.iter().map(|tile| self.place(tile)).filter(|place| self.shows(*place))
            {
                painter.block(left, left + width, y, height);
            }
        }
    }

    fn shows(&self, (_, y, width): (f64, f64, f64)) -> bool {
        width > 0.0 && y > -self.row_height && y < self.size.1
    }

    pub(super) fn draw_labels(&self, painter: &Painter, tiles: &[Tile]) {
        let palette = &painter.palette;
        for tile in tiles.iter().filter(|tile| !tile.label.is_empty()) {
            let place @ (left, y, width) = self.place(tile);
            if self.shows(place) && width > 22.0 {
                painter.colour(if tile.paint == Paint::Quiet {
                    palette.muted
                } else {
                    palette.frame_text
                });
                painter.name(&tile.label, left + 5.0, y + self.row_height / 2.0 - 0.5, width - 9.0);
            }
        }
    }
}
