//! Histograms with eight buckets per power of two, as in the bundle.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// Values counted in buckets that are at most 12.5% wide.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Distribution {
    /// The sum of the values.
    pub sum: u64,
    pub(crate) min: u64,
    pub(crate) max: u64,
    /// By bucket number; no count is 0.
    pub(crate) counts: BTreeMap<usize, u64>,
}

impl Distribution {
    pub(crate) const OCTAVES: usize = 62;

    /// The number of a value's bucket: eight times its octave, plus its place there.
    #[inline]
    pub fn bucket(value: u64) -> usize {
        let shift = (value | 8).ilog2() - 3;
        shift as usize * 8 + (value >> shift) as usize
    }

    fn bounds(bucket: usize) -> RangeInclusive<u64> {
        let shift = (bucket / 8).saturating_sub(1);
        let low = ((bucket - shift * 8) as u64) << shift;
        low..=low + ((1 << shift) - 1)
    }

    /// The buckets that hold something, ascending, with their counts.
    pub fn buckets(&self) -> impl DoubleEndedIterator<Item = (RangeInclusive<u64>, u64)> {
        self.counts.iter().map(|(bucket, count)| (Self::bounds(*bucket), *count))
    }

    /// The least and the greatest value. After a reset they are only known to lie in their buckets.
    pub fn extremes(&self) -> Option<(u64, u64)> {
        let (first, last) = (self.buckets().next()?.0, self.buckets().next_back()?.0);
        let min = self.min.clamp(*first.start(), *first.end());
        Some((min, self.max.clamp(*last.start(), *last.end()).max(min)))
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        let Some((min, max)) = other.extremes() else { return };
        (self.min, self.max) =
            self.extremes().map_or((min, max), |own| (own.0.min(min), own.1.max(max)));
        self.sum = self.sum.saturating_add(other.sum);
        other.counts.iter().for_each(|(bucket, count)| self.count(*bucket, *count));
    }

    pub(crate) fn count(&mut self, bucket: usize, values: u64) {
        let count = self.counts.entry(bucket).or_default();
        *count = count.saturating_add(values);
    }

    pub(crate) fn subtract(&mut self, earlier: &Self) {
        self.sum = self.sum.saturating_sub(earlier.sum);
        self.counts.retain(|bucket, count| {
            *count = count.saturating_sub(earlier.counts.get(bucket).copied().unwrap_or(0));
            *count > 0
        });
    }
}

#[cfg(all(test, feature = "bundle"))]
mod tests {
    use super::Distribution;

    #[test]
    fn buckets_are_those_of_the_bundle() {
        let edges = (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + (1 << bit) / 3]);
        for value in (0..300).chain(edges).chain([u64::MAX]) {
            let mut histogram = perfolio_bundle::Histogram::default();
            histogram.record(value);
            let bucket = Distribution::bucket(value);
            let expected = histogram.buckets[0].low..=histogram.buckets[0].high;
            assert_eq!(Distribution::bounds(bucket), expected);
            assert!(bucket < Distribution::OCTAVES * 8);
        }
    }
}
