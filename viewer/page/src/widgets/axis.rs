//! A time axis across a surface.

use perfolio_analysis::TimeRange;
use perfolio_analysis::view::PhaseBand;

use super::{Gesture, Painter, moved};

const TICK_SPACING: f64 = 110.0;
const SHORTEST_NS: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct TimeAxis {
    pub(crate) range: TimeRange,
    pub(crate) width: f64,
}

/// An instant, with the digits that tell it from one `step_ns` away.
pub(crate) fn time_label(time_ns: u64, step_ns: u64) -> String {
    if time_ns == 0 {
        return "0".into();
    }
    let thousands = (time_ns.max(step_ns).max(1).ilog10() / 3).min(3);
    let decimals = (thousands * 3).saturating_sub(step_ns.max(1).ilog10()) as usize;
    let value = time_ns as f64 / f64::from(1000u32.pow(thousands));
    format!("{value:.decimals$} {}", ["ns", "µs", "ms", "s"][thousands as usize])
}

impl TimeAxis {
    pub(crate) fn x(self, time_ns: u64) -> f64 {
        (time_ns as f64 - self.range.start_ns as f64) / self.range.duration_ns().max(1) as f64
            * self.width
    }

    pub(crate) fn time(self, x: f64) -> u64 {
        self.range.start_ns
            + ((x / self.width).clamp(0.0, 1.0) * self.range.duration_ns() as f64) as u64
    }

    /// Its range after a gesture, within a run of this length.
    pub(crate) fn moved(self, gesture: Gesture, duration_ns: u64) -> TimeRange {
        let visible = self.range.start_ns as f64..self.range.end_ns as f64;
        let range = moved(visible, gesture, self.width, duration_ns as f64, SHORTEST_NS);
        TimeRange { start_ns: range.start.round() as u64, end_ns: range.end.round() as u64 }
    }

    /// Draws lines at round times from `top` to `bottom`, and their labels centred on `labels_at`.
    pub(crate) fn draw(self, painter: &Painter, top: f64, bottom: f64, labels_at: f64) {
        let least =
            (self.range.duration_ns() as f64 / self.width.max(1.0) * TICK_SPACING).max(1.0) as u64;
        let power = 10u64.pow(least.ilog10());
        let step = [1, 2, 5]
            .into_iter()
            .map(|digit| power.saturating_mul(digit))
            .find(|step| *step >= least);
        let step = step.unwrap_or(power.saturating_mul(10));
        for tick in
            (self.range.start_ns.div_ceil(step)..=self.range.end_ns / step).map(|tick| tick * step)
        {
            let (x, label) = (self.x(tick), time_label(tick, step));
            painter.colour(painter.palette.line).rect(x, top, 1.0, bottom - top);
            if x + 4.0 + painter.measure(&label) < self.width {
                painter.colour(painter.palette.muted).text(&label, x + 4.0, labels_at, self.width);
            }
        }
    }

    pub(crate) fn draw_phases(
        self,
        painter: &Painter,
        phases: &[PhaseBand],
        chosen: &str,
        y: f64,
        height: f64,
    ) {
        let palette = &painter.palette;
        for phase in phases {
            let (left, right) = (self.x(phase.range.start_ns).max(0.0), self.x(phase.range.end_ns));
            let (fill, text) = match phase.is_selected_by(chosen) {
                true => (palette.accent, palette.surface),
                false => (palette.quiet, palette.text),
            };
            if right > 0.0 && left < self.width {
                painter.colour(fill).block(left, right, y, height);
                painter.colour(text).text(
                    &phase.name,
                    left + 5.0,
                    y + height / 2.0 - 0.5,
                    right - left - 9.0,
                );
            }
        }
    }
}
