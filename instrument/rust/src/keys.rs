//! What makes two ops, metrics, callsites or procedures the same, and the ids that equal ones share.

use std::collections::BTreeMap;

/// Two instruments with equal keys add up.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Op(String),
    /// Its name and unit.
    Metric(String, String),
    /// Its caller, id and number of arguments.
    Callsite(String, i64, usize),
    /// Its name and file.
    Procedure(String, Option<String>),
}

/// The ids of a process. Each kind counts from 1, so that tables indexed by them stay short.
pub(crate) struct Ids {
    by_key: BTreeMap<Key, u32>,
    /// The keys of each kind, in the order of their ids.
    ops: Vec<Key>,
    metrics: Vec<Key>,
    callsites: Vec<Key>,
    procedures: Vec<Key>,
}

impl Ids {
    pub(crate) const fn new() -> Self {
        Self {
            by_key: BTreeMap::new(),
            ops: Vec::new(),
            metrics: Vec::new(),
            callsites: Vec::new(),
            procedures: Vec::new(),
        }
    }

    pub(crate) fn of(&mut self, key: Key) -> u32 {
        let kind = match key {
            Key::Op(..) => &mut self.ops,
            Key::Metric(..) => &mut self.metrics,
            Key::Callsite(..) => &mut self.callsites,
            Key::Procedure(..) => &mut self.procedures,
        };
        *self.by_key.entry(key).or_insert_with_key(|key| {
            kind.push(key.clone());
            kind.len() as u32
        })
    }

    /// The name of the op with this id.
    pub(crate) fn op(&self, id: usize) -> Option<&str> {
        match self.ops.get(id.checked_sub(1)?)? {
            Key::Op(name) => Some(name),
            _ => None,
        }
    }

    /// The name and the file of the procedure with this id.
    pub(crate) fn procedure(&self, id: u32) -> Option<(String, Option<String>)> {
        match self.procedures.get(id.checked_sub(1)? as usize)? {
            Key::Procedure(name, file) => Some((name.clone(), file.clone())),
            _ => None,
        }
    }
}
