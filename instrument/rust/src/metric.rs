//! Things that a program names once and counts often.

use std::borrow::Cow::{Borrowed, Owned};

use perfolio_instrument_layout::v1::instrument::{GUEST, METRICS};

use crate::name::Name;
use crate::{switch, thread};

/// An operation of a virtual machine. Keep it in a `static` or a table; ops of one name add up.
///
/// It is charged to the thread's [`guest`](crate::guest) stack, or to `<unknown>` when that is empty.
#[derive(Debug)]
pub struct Op(Name);

impl Op {
    /// An op for a `static`.
    ///
    /// Cost: none.
    pub const fn new(name: &'static str) -> Self {
        Self(Name::new(Borrowed(name), Borrowed("")))
    }

    /// An op whose name is made at run time.
    ///
    /// Cost: owning the name.
    pub fn named(name: impl Into<String>) -> Self {
        Self(Name::new(Owned(name.into()), Borrowed("")))
    }

    /// Counts one execution.
    ///
    /// Cost: an indexed increment.
    #[inline(always)]
    pub fn count(&self) {
        self.add(1);
    }

    /// Charges a cost, in the unit given to [`guest::set_unit`](crate::guest::set_unit).
    ///
    /// Cost: an indexed addition.
    #[inline(always)]
    pub fn add(&self, weight: u64) {
        if switch::may_be_on(GUEST) {
            let id = self.0.id();
            match thread::peek(|thread| thread.guest.count_of(id)) {
                Some(count) => count.add(weight),
                None => self.add_first(weight),
            }
        }
    }

    #[cold]
    fn add_first(&self, weight: u64) {
        thread::with(GUEST, |thread| thread.guest.charge_first(&self.0, weight, &mut thread.log));
    }
}

/// A sum of your own, which reports and the viewer show by name.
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
pub struct Counter(Name);

impl Counter {
    /// A counter for a `static`.
    ///
    /// Cost: none.
    pub const fn new(name: &'static str, unit: &'static str) -> Self {
        Self(Name::new(Borrowed(name), Borrowed(unit)))
    }

    /// A counter whose name is made at run time.
    ///
    /// Cost: owning the name and the unit.
    pub fn named(name: impl Into<String>, unit: impl Into<String>) -> Self {
        Self(Name::new(Owned(name.into()), Owned(unit.into())))
    }

    /// Adds to it.
    ///
    /// Cost: an indexed addition.
    #[inline]
    pub fn add(&self, amount: u64) {
        thread::with(METRICS, |thread| thread.metrics.add(&self.0, amount, &mut thread.log));
    }
}

/// A distribution of your own, with exact count, sum and extremes, in buckets at most 12.5% wide.
///
/// Its unit is shown like that of a [`Counter`].
#[derive(Debug)]
pub struct Histogram(Name);

impl Histogram {
    /// A histogram for a `static`.
    ///
    /// Cost: none.
    pub const fn new(name: &'static str, unit: &'static str) -> Self {
        Self(Name::new(Borrowed(name), Borrowed(unit)))
    }

    /// A histogram whose name is made at run time.
    ///
    /// Cost: owning the name and the unit.
    pub fn named(name: impl Into<String>, unit: impl Into<String>) -> Self {
        Self(Name::new(Owned(name.into()), Owned(unit.into())))
    }

    /// Adds one value.
    ///
    /// Cost: two indexed additions and two comparisons.
    #[inline]
    pub fn record(&self, value: u64) {
        thread::with(METRICS, |thread| thread.metrics.record(&self.0, value, &mut thread.log));
    }
}
