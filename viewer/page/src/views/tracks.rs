//! Drawing a counter over time.

use perfolio_analysis::units;
use perfolio_viewer_protocol::Track;

use crate::widgets::{Painter, TimeAxis};

/// A slice is about this wide.
pub(super) const SLICE_WIDTH: f64 = 2.0;

/// A rate per second. CPU time per second is a number of busy CPUs.
pub(super) fn rate(track: &Track, rate: f64) -> String {
    match track.unit.is_time() {
        true => format!("{} CPUs", units::three_digits(rate / 1e9)),
        false => format!("{}/s", units::measure(rate, &track.unit)),
    }
}

pub(super) fn peak(track: &Track) -> f64 {
    track.rates.iter().flatten().copied().fold(0.0, f64::max)
}

pub(super) fn rate_at(track: &Track, time_ns: u64) -> Option<f64> {
    let share = units::share(time_ns.checked_sub(track.range.start_ns)?, track.range.duration_ns());
    *track.rates.get((share * track.rates.len() as f64) as usize)?
}

pub(super) fn draw(
    painter: &Painter,
    axis: TimeAxis,
    track: &Track,
    colour: u8,
    bottom: f64,
    height: f64,
) {
    let (left, peak) = (axis.x(track.range.start_ns), peak(track));
    let step = (axis.x(track.range.end_ns) - left) / track.rates.len() as f64;
    painter.colour(painter.palette.category(colour));
    for (at, rate) in track.rates.iter().enumerate() {
        if let Some(rate) = rate.filter(|rate| *rate > 0.0) {
            painter.rect(
                left + at as f64 * step,
                bottom - (rate / peak * height).max(1.0),
                step,
                (rate / peak * height).max(1.0),
            );
        }
    }
}

/// The n-th track's colour.
pub(super) fn colour(at: usize) -> u8 {
    [1, 2, 5, 0][at % 4]
}
