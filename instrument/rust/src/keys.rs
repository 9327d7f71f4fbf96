//! What makes two ops, metrics or callsites the same, and the ids that equal ones share.

use std::collections::BTreeMap;

/// Two instruments with equal keys add up.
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

    pub(crate) fn of(&mut self, key: Key) -> u32 {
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
