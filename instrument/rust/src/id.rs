//! The small numbers by which a thread finds its counts of an op, a metric or a callsite.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::process;

/// What makes two instruments the same.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Op(String),
    /// Its name and unit.
    Metric(String, String),
    /// Its caller, id and number of arguments.
    Callsite(String, i64, usize),
}

/// The ids of a process. Each kind counts from 1, so that tables indexed by them stay short.
pub(crate) struct Ids([BTreeMap<Key, u32>; 3]);

impl Ids {
    pub(crate) const fn new() -> Self {
        Self([const { BTreeMap::new() }; 3])
    }

    fn of(&mut self, key: Key) -> u32 {
        let [ops, metrics, callsites] = &mut self.0;
        let kind = match key {
            Key::Op(..) => ops,
            Key::Metric(..) => metrics,
            Key::Callsite(..) => callsites,
        };
        let next = kind.len() as u32 + 1;
        *kind.entry(key).or_insert(next)
    }
}

/// An id that is given at first use.
#[derive(Debug)]
pub(crate) struct Id(AtomicU32);

impl Id {
    pub(crate) const fn new() -> Self {
        Self(AtomicU32::new(0))
    }

    /// The id, or 0 before there is one. No table has anything at 0.
    #[inline(always)]
    pub(crate) fn get(&self) -> usize {
        self.0.load(Relaxed) as usize
    }

    /// The id, which equal keys share.
    pub(crate) fn assign(&self, key: impl FnOnce() -> Key) -> usize {
        if self.get() == 0 {
            self.0.store(process::lock(|process| process.ids.of(key())), Relaxed);
        }
        self.get()
    }
}
