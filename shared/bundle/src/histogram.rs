//! Distributions of values.

use serde::{Deserialize, Serialize};

/// How many values fell in `low..=high`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bucket {
    /// The least value it covers.
    pub low: u64,
    /// The greatest value it covers.
    pub high: u64,
    /// How many values it holds.
    pub count: u64,
}

/// A distribution with exact count, sum and extremes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Histogram {
    /// The sum of all values.
    pub sum: u64,
    /// The least value; meaningless with no buckets.
    pub min: u64,
    /// The greatest value; meaningless with no buckets.
    pub max: u64,
    /// The buckets that hold something, ascending.
    pub buckets: Vec<Bucket>,
}

impl Histogram {
    /// How many values it holds.
    pub fn count(&self) -> u64 {
        self.buckets.iter().fold(0, |count, bucket| count.saturating_add(bucket.count))
    }

    /// Adds a value to one of eight buckets per power of two, so a bucket is at most 12.5% wide.
    pub fn record(&mut self, value: u64) {
        let width = 1u64 << value.checked_ilog2().unwrap_or(0).saturating_sub(3);
        let low = value & !(width - 1);
        self.widen(value, value, value);
        self.add(Bucket { low, high: low + (width - 1), count: 1 });
    }

    /// Adds all values of another histogram.
    pub fn merge(&mut self, other: &Self) {
        if !other.buckets.is_empty() {
            self.widen(other.min, other.max, other.sum);
            other.buckets.iter().for_each(|bucket| self.add(*bucket));
        }
    }

    fn widen(&mut self, min: u64, max: u64, sum: u64) {
        let empty = self.buckets.is_empty();
        self.min = if empty { min } else { self.min.min(min) };
        self.max = if empty { max } else { self.max.max(max) };
        self.sum = self.sum.saturating_add(sum);
    }

    fn add(&mut self, new: Bucket) {
        match self
            .buckets
            .binary_search_by_key(&(new.low, new.high), |bucket| (bucket.low, bucket.high))
        {
            Ok(at) => self.buckets[at].count = self.buckets[at].count.saturating_add(new.count),
            Err(at) => self.buckets.insert(at, new),
        }
    }
}
