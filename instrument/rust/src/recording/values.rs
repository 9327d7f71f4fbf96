//! Recording a distribution.

use perfolio_instrument_layout::Distribution;
use perfolio_instrument_layout::v1::record;

use super::place;
use crate::storage::{Log, Word};

/// Octaves are added as values reach them, so a narrow distribution is small.
pub(super) struct Values {
    pub(super) position: u64,
    summary: &'static [Word; 3],
    octaves: Vec<Option<&'static [Word; 10]>>,
}

impl Values {
    pub(super) fn new(log: &mut Log) -> Self {
        let (position, summary) = log.distribution();
        Self { position, summary, octaves: Vec::new() }
    }

    #[inline(always)]
    pub(super) fn record(&mut self, value: u64, log: &mut Log) {
        let [min, max, sum] = self.summary;
        if value < min.get() {
            min.set(value);
        }
        if value > max.get() {
            max.set(value);
        }
        sum.add(value);
        let bucket = Distribution::bucket(value);
        let known = self.octaves.get(bucket / 8).copied().flatten();
        let [_, _, counts @ ..] = known.unwrap_or_else(|| self.new_octave(bucket / 8, log));
        counts[bucket % 8].increment();
    }

    #[cold]
    fn new_octave(&mut self, octave: usize, log: &mut Log) -> &'static [Word; 10] {
        let mut fields = [0; 10];
        (fields[0], fields[1]) = (self.position, octave as u64);
        place(&mut self.octaves, octave).insert(log.append(record::OCTAVE, &fields))
    }
}
