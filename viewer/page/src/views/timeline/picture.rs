//! Drawing the timeline: its lanes, and around them the axis, the phases and the counters.

use leptos::prelude::*;

use super::{AXIS_HEIGHT, PHASES_HEIGHT, Scroll, TimelineView};
use crate::views::tracks;
use crate::widgets::{Painter, TimeAxis};

impl TimelineView {
    pub(super) fn draw(self, painter: &Painter) -> Option<()> {
        let (axis, (top, bottom)) = (self.axis.get()?, self.area.get());
        let (blocks, placed) = (self.blocks.get().unwrap_or_default(), self.placed.read());
        axis.draw(painter, 0.0, bottom, -AXIS_HEIGHT);
        for lane in placed.iter().filter(|lane| lane.bottom() > top && lane.top < bottom) {
            lane.draw_heading(painter);
            if let Some(blocks) = blocks.iter().find(|blocks| blocks.lane as usize == lane.index) {
                lane.draw_blocks(painter, axis, blocks);
            }
        }
        painter.colour(painter.palette.surface).rect(0.0, 0.0, painter.width, top);
        painter.rect(0.0, bottom, painter.width, painter.height - bottom);
        axis.draw(painter, 0.0, top, AXIS_HEIGHT / 2.0);
        let (lanes, chosen) = (self.lanes.read(), self.app.scope.get().selection.phase);
        let (phases, chosen) = (&lanes.as_ref()?.phases, chosen.unwrap_or_default());
        axis.draw_phases(painter, phases, &chosen, AXIS_HEIGHT, PHASES_HEIGHT - 2.0);
        draw_scrollbar(painter, top, self.scroll.get());
        self.draw_counters(painter, axis, bottom)
    }

    fn draw_counters(self, painter: &Painter, axis: TimeAxis, top: f64) -> Option<()> {
        let tracks = self.tracks.get()?;
        let height = (painter.height - top) / tracks.len() as f64;
        for (at, track) in tracks.iter().enumerate() {
            let y = top + at as f64 * height;
            painter.colour(painter.palette.line).rect(0.0, y, painter.width, 1.0);
            painter.faded(0.7, || {
                tracks::draw(painter, axis, track, tracks::colour(at), y + height, height - 4.0)
            });
            let label = format!("{} · peak {}", track.event, track.describe(track.peak()));
            painter.colour(painter.palette.text).text(&label, 5.0, y + 11.0, painter.width);
        }
        Some(())
    }
}

fn draw_scrollbar(painter: &Painter, top: f64, Scroll { offset, room, length }: Scroll) {
    if length > room {
        let (y, height) = (top + offset * room / length, (room * room / length).max(8.0));
        let thumb = || painter.rect(painter.width - 4.0, y, 4.0, height);
        painter.colour(painter.palette.muted).faded(0.6, thumb);
    }
}
