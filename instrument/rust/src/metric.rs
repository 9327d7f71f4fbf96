//! Counters and histograms that a program names itself.

use std::borrow::Cow::{Borrowed, Owned};

use perfolio_instrument_layout::v1::instrument::METRICS;

use crate::recording::Metric;
use crate::{switch, thread};

/// A sum of your own, which reports and the viewer show by name. Counters of one name and unit add up.
///
/// The units `nanoseconds` and `bytes` are scaled for display; any other is shown as it is.
///
/// ```
/// use perfolio_instrument::Counter;
///
/// static EMITTED: Counter = Counter::new("code emitted", "bytes");
/// EMITTED.add(48);
/// ```
#[derive(Debug)]
pub struct Counter(Metric);

impl Counter {
    /// A counter for a `static`.
    ///
    /// Cost: none.
    pub const fn new(name: &'static str, unit: &'static str) -> Self {
        Self(Metric::new(Borrowed(name), Borrowed(unit)))
    }

    /// A counter whose name is made at run time.
    ///
    /// Cost: owning the name and the unit.
    pub fn named(name: impl Into<String>, unit: impl Into<String>) -> Self {
        Self(Metric::new(Owned(name.into()), Owned(unit.into())))
    }

    /// Adds to it.
    ///
    /// Cost: an indexed addition.
    #[inline]
    pub fn add(&self, amount: u64) {
        if switch::may_be_on(METRICS) {
            let id = self.0.id.get();
            match thread::quickly(|thread| thread.metrics.sum_of(id)) {
                Some(sum) => sum.add(amount),
                None => self.add_first(amount),
            }
        }
    }

    #[cold]
    fn add_first(&self, amount: u64) {
        thread::with(METRICS, |thread| thread.metrics.add(&self.0, amount, &mut thread.log));
    }
}

/// A distribution of your own, with exact count, sum and extremes, in buckets at most 12.5% wide.
///
/// Its unit is shown like that of a [`Counter`].
///
/// ```
/// use perfolio_instrument::Histogram;
///
/// static BLOCKS: Histogram = Histogram::new("function size", "blocks");
/// BLOCKS.record(12);
/// ```
#[derive(Debug)]
pub struct Histogram(Metric);

impl Histogram {
    /// A histogram for a `static`.
    ///
    /// Cost: none.
    pub const fn new(name: &'static str, unit: &'static str) -> Self {
        Self(Metric::new(Borrowed(name), Borrowed(unit)))
    }

    /// A histogram whose name is made at run time.
    ///
    /// Cost: owning the name and the unit.
    pub fn named(name: impl Into<String>, unit: impl Into<String>) -> Self {
        Self(Metric::new(Owned(name.into()), Owned(unit.into())))
    }

    /// Adds one value.
    ///
    /// Cost: two indexed additions and two comparisons.
    #[inline]
    pub fn record(&self, value: u64) {
        thread::with(METRICS, |thread| thread.metrics.record(&self.0, value, &mut thread.log));
    }
}
