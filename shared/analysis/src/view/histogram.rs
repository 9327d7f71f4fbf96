//! A distribution as bars on a logarithmic axis.

use perfolio_bundle::Bucket;

use crate::Distribution;

const MOST_BARS: usize = 36;
/// The natural logarithm of the least ratio between the ends of the axis.
const LEAST_EXTENT: f64 = 2.0;
/// A bar is never narrower than a bucket, or the bars would look like a comb.
const LEAST_BAR: f64 = 0.125;

/// Bars of equal width.
#[derive(Clone, Debug, PartialEq)]
pub struct LogBars {
    /// The values at the two ends of the axis.
    pub ends: [u64; 2],
    /// What each bar holds; `None` for nothing.
    pub bars: Vec<Option<Bucket>>,
}

impl Distribution {
    /// Its buckets, joined into a few dozen bars.
    pub fn log_bars(&self) -> LogBars {
        let place = |value: u64| (value as f64 + 1.0).ln();
        let extent = (place(self.max) - place(self.min)).max(LEAST_EXTENT);
        let start = (place(self.min).midpoint(place(self.max)) - extent / 2.0).max(0.0);
        let count = ((extent / LEAST_BAR) as usize).clamp(1, MOST_BARS);
        let mut bars: Vec<Option<Bucket>> = vec![None; count];
        for bucket in &self.buckets {
            let (low, high) = (bucket.low.max(self.min), bucket.high.min(self.max));
            let at = (place(low.midpoint(high)) - start) / extent * count as f64;
            let bar =
                bars[(at as usize).min(count - 1)].get_or_insert(Bucket { low, high, count: 0 });
            (bar.high, bar.count) = (high, bar.count.saturating_add(bucket.count));
        }
        let ends = [start, start + extent].map(|edge| (edge.exp() - 1.0).round() as u64);
        LogBars { ends, bars }
    }
}
