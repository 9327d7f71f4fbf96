//! Recording counters and histograms.

use perfolio_instrument_layout::v1::record;

use super::place;
use super::values::Values;
use crate::name::{Family, Name};
use crate::storage::{Log, Word};

/// By the id of the name.
#[derive(Default)]
pub(crate) struct Metrics {
    counters: Vec<Option<&'static Word>>,
    histograms: Vec<Option<Values>>,
}

impl Metrics {
    #[inline]
    pub(crate) fn add(&mut self, name: &Name, amount: u64, log: &mut Log) {
        let known = self.counters.get(name.id()).copied().flatten();
        known.unwrap_or_else(|| self.counter(name, log)).add(amount);
    }

    #[inline]
    pub(crate) fn record(&mut self, name: &Name, value: u64, log: &mut Log) {
        match self.histograms.get_mut(name.id()) {
            Some(Some(values)) => values.record(value, log),
            _ => self.histogram(name, log).record(value, log),
        }
    }

    #[cold]
    fn counter(&mut self, name: &Name, log: &mut Log) -> &'static Word {
        let place = place(&mut self.counters, name.assign_id(Family::Metrics));
        place.get_or_insert_with(|| &append(record::COUNTER, name, 0, log)[2])
    }

    #[cold]
    fn histogram(&mut self, name: &Name, log: &mut Log) -> &mut Values {
        place(&mut self.histograms, name.assign_id(Family::Metrics)).get_or_insert_with(|| {
            let values = Values::new(log);
            append(record::HISTOGRAM, name, values.position, log);
            values
        })
    }
}

fn append(kind: u8, name: &Name, value: u64, log: &mut Log) -> &'static [Word; 3] {
    let fields = [log.name(&name.text).into(), log.name(&name.unit).into(), value];
    log.append(kind, &fields)
}
