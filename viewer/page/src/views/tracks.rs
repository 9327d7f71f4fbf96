//! Drawing a counter over time.

use perfolio_analysis::view::CounterTrack;

use crate::widgets::{Painter, TimeAxis};

/// A slice is about this wide.
pub(super) const SLICE_WIDTH: f64 = 2.0;

pub(super) fn draw(
    painter: &Painter,
    axis: TimeAxis,
    track: &CounterTrack,
    colour: u8,
    bottom: f64,
    height: f64,
) {
    let (left, peak) = (axis.x(track.range.start_ns), track.peak());
    let step = (axis.x(track.range.end_ns) - left) / track.rates.len() as f64;
    // Where it was not counted, a grey band tells that from a count of nothing.
    painter.colour(painter.palette.quiet).faded(0.5, || {
        for (at, _) in track.rates.iter().enumerate().filter(|(_, rate)| rate.is_none()) {
            painter.rect(left + at as f64 * step, bottom - height, step, height);
        }
    });
    painter.colour(painter.palette.category(colour));
    for (at, rate) in track.rates.iter().enumerate() {
        if let Some(rate) = rate.filter(|rate| *rate > 0.0) {
            let bar = (rate / peak * height).max(1.0);
            painter.rect(left + at as f64 * step, bottom - bar, step, bar);
        }
    }
}

/// The n-th track's colour.
pub(super) fn colour(at: usize) -> u8 {
    [1, 2, 5, 0][at % 4]
}
