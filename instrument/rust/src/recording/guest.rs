//! A thread's guest stack: the moves that its [`cursor`] cannot make alone.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use foldhash::fast::RandomState;
use perfolio_instrument_layout::v1::{self, record};

use super::cursor::{self, Cursor};
use super::guest_node::{NodeRef, Nodes, Place, Shortcut};
use super::guest_tree::GuestTree;
use super::log::{Fault, Log};
use crate::keys::Key;
use crate::process;

/// A guest stack that is not current on any thread.
#[derive(Default)]
pub(crate) struct Suspended {
    /// Its innermost node, and the owner of that; `None` until it has run.
    innermost: Option<(NodeRef, Arc<Nodes>)>,
    cut_callers: Vec<NodeRef>,
    op: u32,
}

impl fmt::Debug for Suspended {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Suspended").finish_non_exhaustive()
    }
}

#[derive(Default)]
pub(crate) struct Guest {
    tree: GuestTree,
    /// The callers of the open frames that are cut, outermost first.
    cut_callers: Vec<NodeRef>,
    /// The ids of procedures, by their name and optional file in the log.
    procedures: HashMap<(u32, u32), u32, RandomState>,
    unit: Option<u32>,
    sources: HashSet<u32, RandomState>,
}

impl Guest {
    pub(crate) fn push(&mut self, name: &str, file: Option<&str>, line: u32, log: &mut Log) {
        let names = (log.name(name), file.map_or(0, |file| log.name(file) + 1));
        let procedure = self.procedures.get(&names).copied().unwrap_or_else(|| {
            let key = Key::Procedure(name.to_owned(), file.map(str::to_owned));
            *self.procedures.entry(names).or_insert(process::lock(|process| process.ids.of(key)))
        });
        let place = Place::new(procedure, line);
        if cursor::with(|cursor| cursor.try_enter(place)).is_none() {
            self.enter(place, log);
        }
    }

    pub(crate) fn enter(&mut self, place: Place, log: &mut Log) {
        let caller = self.lift();
        let callee = self.callee(caller, place, log);
        if callee.caller.is_some() {
            caller.last_call.set(Shortcut { place, node: Some(callee) });
        }
        cursor::with(|cursor| cursor.call(caller, callee));
    }

    /// Puts another place where the innermost is. With none, it is entered.
    pub(crate) fn replace(&mut self, place: Place, log: &mut Log) {
        let old = self.lift();
        let caller = self.leave(old).unwrap_or(old);
        let new = self.callee(caller, place, log);
        if old.caller.is_some() && new.caller.is_some() {
            old.last_replacement.set(Shortcut { place, node: Some(new) });
        }
        cursor::with(|cursor| cursor.move_to(new, cursor.op()));
    }

    pub(crate) fn set_line(&mut self, line: u32, log: &mut Log) {
        if self.depth() > 0 {
            self.replace(Place::new(self.current().place.procedure(), line), log);
        }
    }

    pub(crate) fn pop(&mut self, log: &Log) {
        match self.leave(self.current()) {
            Some(caller) => cursor::with(|cursor| cursor.return_to(caller)),
            None => log.fault(Fault::StrayPop),
        }
    }

    pub(crate) fn depth(&self) -> usize {
        let last_whole = self.cut_callers.first().copied().unwrap_or_else(|| self.current());
        last_whole.depth as usize + self.cut_callers.len()
    }

    pub(crate) fn unwind_to(&mut self, depth: usize, log: &Log) {
        for _ in depth..self.depth() {
            self.pop(log);
        }
    }

    /// Exchanges the current stack and a suspended one.
    pub(crate) fn swap(&mut self, other: &mut Suspended, log: &mut Log) {
        let (node, op) = (self.current(), cursor::with(Cursor::op));
        std::mem::swap(&mut self.cut_callers, &mut other.cut_callers);
        let resumed_op = std::mem::replace(&mut other.op, op);
        if let Some((innermost, nodes)) = &mut other.innermost
            && Arc::ptr_eq(nodes, &self.tree.nodes)
        {
            let resumed = std::mem::replace(innermost, node);
            return cursor::with(|cursor| cursor.move_to(resumed, resumed_op));
        }
        // It is new, or last ran on another thread, whose nodes mean nothing here.
        let resumed = other.innermost.replace((node, Arc::clone(&self.tree.nodes)));
        let mut places = Vec::new();
        let mut at = resumed.as_ref().map(|(innermost, _)| *innermost);
        while let Some(node) = at.filter(|node| node.depth > 0) {
            places.push(node.place);
            at = self.leave(node);
        }
        cursor::with(|cursor| cursor.move_to(self.tree.root, 0));
        for place in places.into_iter().rev() {
            self.enter(place, log);
        }
    }

    /// Counts an op that has no counter in the current stack yet.
    pub(crate) fn count_first(&mut self, op: usize, weight: u64, log: &mut Log) {
        if self.unit.is_none() {
            self.record_unit(log);
        }
        let node = self.lift();
        self.tree.add_counter(node, op, log);
        cursor::with(|cursor| {
            cursor.put_down(node);
            cursor.try_count(op, weight)
        });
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

    fn current(&self) -> NodeRef {
        cursor::with(Cursor::node).unwrap_or(self.tree.root)
    }

    /// Takes the cursor off the tree while that changes, since an allocator may count ops meanwhile.
    fn lift(&self) -> NodeRef {
        let node = self.current();
        cursor::with(Cursor::lift);
        node
    }

    fn callee(&mut self, caller: NodeRef, place: Place, log: &mut Log) -> NodeRef {
        let callee = self.tree.callee(caller, place, log);
        if callee.caller.is_none() {
            self.cut_callers.push(caller);
        }
        callee
    }

    /// The caller of the innermost frame; `None` for the empty stack.
    fn leave(&mut self, innermost: NodeRef) -> Option<NodeRef> {
        innermost.caller.or_else(|| self.cut_callers.pop())
    }
}
