//! Recording counters and histograms.

use std::borrow::Cow;

use perfolio_instrument_layout::v1::record;

use super::log::Log;
use super::sparse::place;
use super::values::Values;
use crate::id::Id;
use crate::keys::Key;
use crate::storage::Word;

/// What a `Counter` or a `Histogram` is called.
#[derive(Debug)]
pub(crate) struct Metric {
    name: Cow<'static, str>,
    unit: Cow<'static, str>,
    pub(crate) id: Id,
}

impl Metric {
    pub(crate) const fn new(name: Cow<'static, str>, unit: Cow<'static, str>) -> Self {
        Self { name, unit, id: Id::new() }
    }

    fn assign_id(&self) -> usize {
        self.id.assign(|| Key::Metric(self.name.to_string(), self.unit.to_string()))
    }
}

/// One thread's counters and histograms, by the metric's id.
#[derive(Default)]
pub(crate) struct Metrics {
    counters: Vec<Option<&'static Word>>,
    histograms: Vec<Option<Values>>,
}

impl Metrics {
    #[inline(always)]
    pub(crate) fn sum_of(&self, id: usize) -> Option<&'static Word> {
        *self.counters.get(id)?
    }

    pub(crate) fn add(&mut self, metric: &Metric, amount: u64, log: &mut Log) {
        let sum = place(&mut self.counters, metric.assign_id());
        sum.get_or_insert_with(|| &append(record::COUNTER, metric, 0, log)[2]).add(amount);
    }

    #[inline(always)]
    pub(crate) fn record(&mut self, metric: &Metric, value: u64, log: &mut Log) {
        match self.histograms.get_mut(metric.id.get()) {
            Some(Some(values)) => values.record(value, log),
            _ => self.histogram(metric, log).record(value, log),
        }
    }

    #[cold]
    fn histogram(&mut self, metric: &Metric, log: &mut Log) -> &mut Values {
        place(&mut self.histograms, metric.assign_id()).get_or_insert_with(|| {
            let values = Values::new(log);
            append(record::HISTOGRAM, metric, values.position, log);
            values
        })
    }
}

fn append(kind: u8, metric: &Metric, value: u64, log: &mut Log) -> &'static [Word; 3] {
    let fields = [log.name(&metric.name).into(), log.name(&metric.unit).into(), value];
    log.append(kind, &fields)
}
