//! Recording guest stacks and their ops.

use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState;
use perfolio_instrument_layout::v1::{self, record};

use super::log::{Fault, Log};
use super::op_counts::{self, OpCounts};
use super::sparse::place;
use crate::process;

/// The fields of a `FRAME` record.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Key {
    parent: u32,
    name: u32,
    file: u32,
    line: u32,
}

#[derive(Default)]
struct Node {
    key: Key,
    depth: u32,
    /// The node that a push or a new line led to from here last time, which saves most hash lookups.
    follower: u32,
    /// Empty while this node is current: its counts are then in the thread-local of [`op_counts`].
    op_counts: OpCounts,
}

pub(crate) struct Guest {
    current: u32,
    callers: Vec<u32>,
    /// Node 0 is the empty stack, so an index here is the "optional frame" of the layout.
    nodes: Vec<Node>,
    children: HashMap<Key, u32, RandomState>,
    unit: Option<u32>,
    sources: HashSet<u32, RandomState>,
}

impl Default for Guest {
    fn default() -> Self {
        let (current, callers, children, unit, sources) = Default::default();
        Self { current, callers, nodes: vec![Node::default()], children, unit, sources }
    }
}

impl Guest {
    pub(crate) fn push(&mut self, procedure: &str, file: Option<&str>, line: u32, log: &mut Log) {
        let (name, file) = (log.name(procedure), file.map_or(0, |file| log.name(file) + 1));
        self.callers.push(self.current);
        self.move_to_child(Key { parent: self.current, name, file, line }, log);
    }

    #[inline(always)]
    pub(crate) fn line(&self) -> Option<u32> {
        Some(self.nodes.get(self.current as usize)?.key.line)
    }

    pub(crate) fn set_line(&mut self, line: u32, log: &mut Log) {
        let key = self.nodes[self.current as usize].key;
        if key.line != line && self.current != 0 {
            self.move_to_child(Key { line, ..key }, log);
        }
    }

    pub(crate) fn pop(&mut self, log: &Log) {
        match self.callers.pop() {
            Some(caller) => self.move_to(caller),
            None => log.fault(Fault::StrayPop),
        }
    }

    /// The names of the procedures, innermost first.
    pub(crate) fn procedures(&self) -> impl Iterator<Item = u32> {
        let key = |node: u32| (node != 0).then(|| self.nodes[node as usize].key);
        std::iter::successors(key(self.current), move |inner| key(inner.parent)).map(|key| key.name)
    }

    pub(crate) fn record_unit(&mut self, log: &mut Log) {
        let unit = process::lock(|process| process.unit.clone()).map(|unit| log.name(&unit));
        if let Some(name) = unit.filter(|_| unit != self.unit) {
            log.append(record::UNIT, &[name.into()]);
            self.unit = unit;
        }
    }

    pub(crate) fn add_source(&mut self, file: &str, text: &str, log: &mut Log) {
        let file = log.name(file);
        if text.len() <= v1::MAX_SOURCE_BYTES && self.sources.insert(file) {
            log.append_text(record::SOURCE, &[file.into()], text);
        }
    }

    #[inline(always)]
    fn move_to_child(&mut self, key: Key, log: &mut Log) {
        let mut node = self.nodes[self.current as usize].follower;
        if node == 0 || self.nodes[node as usize].key != key {
            node = self.children.get(&key).copied().unwrap_or_else(|| self.new_child(key, log));
            self.nodes[self.current as usize].follower = node;
        }
        self.move_to(node);
    }

    #[inline(always)]
    fn move_to(&mut self, node: u32) {
        if node != self.current {
            let next = std::mem::take(&mut self.nodes[node as usize].op_counts);
            self.nodes[self.current as usize].op_counts = op_counts::replace(next);
        }
        self.current = node;
    }

    /// Past the limits a frame loses its callers but keeps its name, so op histograms stay exact.
    #[cold]
    fn new_child(&mut self, key: Key, log: &mut Log) -> u32 {
        let depth = self.nodes[key.parent as usize].depth + 1;
        if depth <= v1::MAX_DEPTH && self.nodes.len() <= v1::MAX_NODES {
            return self.node(key, depth, log);
        }
        log.fault(Fault::CutFrame);
        let cut = Key { name: log.name(v1::CUT_FRAME), ..Key::default() };
        let parent = self.node(cut, v1::MAX_DEPTH, log);
        self.node(Key { parent, ..key }, v1::MAX_DEPTH, log)
    }

    fn node(&mut self, key: Key, depth: u32, log: &mut Log) -> u32 {
        *self.children.entry(key).or_insert_with(|| {
            log.append(record::FRAME, &[key.parent, key.name, key.file, key.line].map(u64::from));
            self.nodes.push(Node { key, depth, ..Node::default() });
            self.nodes.len() as u32 - 1
        })
    }

    pub(crate) fn charge_first(&mut self, id: usize, name: &str, weight: u64, log: &mut Log) {
        if self.unit.is_none() {
            self.record_unit(log);
        }
        let mut counts = op_counts::take();
        let count = place(&mut counts, id).get_or_insert_with(|| {
            let fields = [self.current.into(), log.name(name).into(), 0];
            &log.append(record::OP, &fields)[2]
        });
        count.add(weight);
        op_counts::replace(counts);
    }
}
