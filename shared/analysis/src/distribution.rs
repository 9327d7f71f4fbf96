//! Percentiles of a histogram.

use perfolio_bundle::{Bucket, Histogram};
use serde::{Deserialize, Serialize};

/// A histogram with its summary. Percentiles are within half a bucket; the rest is exact.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Distribution {
    /// How many values there are.
    pub count: u64,
    /// Their sum.
    pub sum: u64,
    /// The least.
    pub min: u64,
    /// The median.
    pub p50: u64,
    /// The 90th percentile.
    pub p90: u64,
    /// The 99th percentile.
    pub p99: u64,
    /// The greatest.
    pub max: u64,
    /// The buckets that hold something, ascending.
    pub buckets: Vec<Bucket>,
}

impl Distribution {
    /// `None` for a histogram that holds nothing.
    pub(crate) fn of(histogram: &Histogram) -> Option<Self> {
        let count = Some(histogram.count()).filter(|count| *count > 0)?;
        let Histogram { sum, min, max, ref buckets } = *histogram;
        let percentile = |percent: u128| {
            let rank = (u128::from(count) * percent).div_ceil(100);
            if rank == u128::from(count) {
                return max;
            }
            let mut seen = 0;
            let bucket = buckets.iter().find(|bucket| {
                seen += u128::from(bucket.count);
                seen >= rank
            });
            bucket.map_or(max, |bucket| bucket.low.midpoint(bucket.high).clamp(min, max))
        };
        Some(Self {
            count,
            sum,
            min,
            p50: percentile(50),
            p90: percentile(90),
            p99: percentile(99),
            max,
            buckets: buckets.clone(),
        })
    }
}
