//! Spreading weights over the columns of a time axis.

use crate::TimeRange;

/// Equal slices of a range, over which weights are spread.
pub(super) struct Slices {
    range: TimeRange,
    pub(super) sums: Vec<f64>,
}

impl Slices {
    pub(super) fn new(range: TimeRange, count: usize) -> Self {
        Self { range, sums: vec![0.0; count.max(1)] }
    }

    pub(super) fn add(&mut self, during: TimeRange, weight: f64) {
        let scale = self.sums.len() as f64 / self.range.duration_ns().max(1) as f64;
        let place = |time: u64| (time as f64 - self.range.start_ns as f64) * scale;
        let (from, to) =
            (place(during.start_ns), place(during.end_ns.max(during.start_ns.saturating_add(1))));
        for slice in from.max(0.0) as usize..(to.ceil().max(0.0) as usize).min(self.sums.len()) {
            let inside = to.min(slice as f64 + 1.0) - from.max(slice as f64);
            self.sums[slice] += if to > from { weight * inside / (to - from) } else { weight };
        }
    }
}
