//! A thread's guest stack.

use std::collections::{HashMap, HashSet};

use foldhash::fast::RandomState;
use perfolio_instrument_layout::v1::{self, record};

use super::cursor::{self, Cursor};
use super::guest_tree::{Frame, GuestTree};
use super::log::{Fault, Log};
use crate::keys::Key;
use crate::process;

/// A procedure that has been entered and not left.
#[derive(Clone, Copy, Debug)]
struct Call {
    /// The node and the op that become current again when it returns.
    caller: u32,
    caller_op: u32,
    /// These mean the same on every thread, unlike nodes.
    procedure: u32,
    line: u32,
}

/// A guest stack that is not current on any thread.
#[derive(Debug, Default)]
pub(crate) struct Suspended {
    calls: Vec<Call>,
    /// The serial number of the log that its nodes belong to.
    log: u64,
    node: u32,
    op: u32,
}

#[derive(Default)]
pub(crate) struct Guest {
    /// Outermost first.
    calls: Vec<Call>,
    tree: GuestTree,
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
        self.enter(procedure, line, log);
    }

    /// The op stays, since a builtin procedure does its work under the op that called it.
    #[inline(always)]
    pub(crate) fn enter(&mut self, procedure: u32, line: u32, log: &mut Log) {
        let (caller, op) = (self.tree.current(), cursor::with(Cursor::op));
        self.calls.push(Call { caller, caller_op: op, procedure, line });
        self.tree.move_to_frame(Frame { parent: caller, procedure, line }, op, log);
    }

    #[inline(always)]
    pub(crate) fn tail_call(&mut self, procedure: u32, line: u32, log: &mut Log) {
        let Some(call) = self.calls.last_mut() else { return self.enter(procedure, line, log) };
        (call.procedure, call.line) = (procedure, line);
        let frame = Frame { parent: call.caller, procedure, line };
        self.tree.move_to_frame(frame, cursor::with(Cursor::op), log);
    }

    #[inline(always)]
    pub(crate) fn line(&self) -> Option<u32> {
        Some(self.calls.last()?.line)
    }

    #[inline(always)]
    pub(crate) fn set_line(&mut self, line: u32, log: &mut Log) {
        if let Some(call) = self.calls.last_mut().filter(|call| call.line != line) {
            call.line = line;
            let frame = Frame { line, ..self.tree.innermost() };
            self.tree.move_to_frame(frame, cursor::with(Cursor::op), log);
        }
    }

    #[inline(always)]
    pub(crate) fn pop(&mut self, log: &Log) {
        match self.calls.pop() {
            Some(call) => self.tree.move_to(call.caller, call.caller_op),
            None => log.fault(Fault::StrayPop),
        }
    }

    pub(crate) fn depth(&self) -> usize {
        self.calls.len()
    }

    pub(crate) fn unwind_to(&mut self, depth: usize) {
        if let Some(outermost_left) = self.calls.get(depth) {
            self.tree.move_to(outermost_left.caller, outermost_left.caller_op);
            self.calls.truncate(depth);
        }
    }

    /// Exchanges the current stack and a suspended one.
    pub(crate) fn swap(&mut self, other: &mut Suspended, log: &mut Log) {
        let (node, op) = (self.tree.current(), cursor::with(Cursor::op));
        let current =
            Suspended { calls: std::mem::take(&mut self.calls), log: log.serial, node, op };
        let resumed = std::mem::replace(other, current);
        if resumed.log == log.serial {
            self.calls = resumed.calls;
            return self.tree.move_to(resumed.node, resumed.op);
        }
        // It is new, or last ran on another thread.
        self.tree.move_to(0, 0);
        for call in resumed.calls {
            self.enter(call.procedure, call.line, log);
        }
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

    /// Counts an op that has no counter in the current stack yet.
    pub(crate) fn count_first(&mut self, op: usize, weight: u64, log: &mut Log) {
        if self.unit.is_none() {
            self.record_unit(log);
        }
        self.tree.add_counter(op, log);
        cursor::with(|cursor| cursor.try_count(op, weight));
    }
}
