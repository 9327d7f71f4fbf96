//! Recording a distribution.

use perfolio_instrument_layout::Distribution;
use perfolio_instrument_layout::v1::record;

use super::log::Log;
use super::sparse::place;
use crate::storage::Word;

/// A distribution in the log. Its buckets come in octaves, eight for each power of two. An octave is
/// added when a value first falls into it, so a narrow distribution is small.
pub(super) struct Values {
    pub(super) position: u64,
    summary: &'static [Word; 4],
    octaves: Vec<Option<&'static [Word; 10]>>,
    /// The count of the bucket whose increment [`Values::record_late`] has put off.
    late: Option<&'static Word>,
}

pub(super) struct Bucket {
    number: usize,
    count: &'static Word,
}

impl Values {
    pub(super) fn new(log: &mut Log) -> Self {
        let (position, summary) = log.distribution();
        Self { position, summary, octaves: Vec::new(), late: None }
    }

    #[inline(always)]
    pub(super) fn record(&mut self, value: u64, log: &mut Log) {
        let [min, max, sum, _] = self.summary;
        if value < min.get() {
            min.set(value);
        }
        if value > max.get() {
            max.set(value);
        }
        sum.add(value);
        let bucket = Distribution::bucket(value);
        self.count(bucket).unwrap_or_else(|| self.new_count(bucket, log)).increment();
    }

    /// A value's bucket, if that exists and the value is no new minimum.
    #[inline(always)]
    pub(super) fn usual_bucket(&self, value: u64) -> Option<Bucket> {
        let ([min, ..], number) = (self.summary, Distribution::bucket(value));
        (value >= min.get()).then_some(Bucket { number, count: self.count(number)? })
    }

    /// Records a value that is no new maximum, but counts it in its bucket only with the next one.
    ///
    /// Where speculative store bypass is off, as in many virtual machines, every later load waits for
    /// a store's address. One that is worked out from a fresh reading of the clock comes very late.
    #[inline(always)]
    pub(super) fn record_late(&mut self, value: u64, bucket: Bucket) {
        let [_, _, sum, late] = self.summary;
        sum.add(value);
        late.set(bucket.number as u64 + 1);
        if let Some(count) = self.late.replace(bucket.count) {
            count.increment();
        }
    }

    #[inline(always)]
    fn count(&self, bucket: usize) -> Option<&'static Word> {
        let [_, _, counts @ ..] = (*self.octaves.get(bucket / 8)?)?;
        Some(&counts[bucket % 8])
    }

    #[cold]
    fn new_count(&mut self, bucket: usize, log: &mut Log) -> &'static Word {
        let mut fields = [0; 10];
        (fields[0], fields[1]) = (self.position, bucket as u64 / 8);
        let octave = place(&mut self.octaves, bucket / 8);
        let [_, _, counts @ ..] = *octave.insert(log.append(record::OCTAVE, &fields));
        &counts[bucket % 8]
    }
}
