//! Recording passes.

use std::fmt::{Display, Write};
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use perfolio_instrument_layout::v1::{self, record};

use super::slowest::Slowest;
use super::timeline::Timeline;
use super::values::Values;
use crate::storage::{Fault, Log, Word, cut};

const CALLS: usize = 3;
const LAST_START: usize = 4;
const TIMER: usize = 5;
const EARLY_ENDS: usize = 6;

type Record = &'static [Word; 7];

/// How to find a node of the pass tree. `parent` and `pass` are the layout's "optional pass".
struct Child {
    parent: u32,
    pass: u32,
    name: Box<str>,
    record: Record,
}

struct Node {
    record: Record,
    durations: Values,
    slowest: Slowest,
}

#[derive(Clone, Copy)]
pub(super) struct Open {
    token: u64,
    pub(super) pass: u32,
    pub(super) start: u64,
    /// Where its subject begins in [`Stack::subjects`].
    subject_at: usize,
}

/// The open passes, outermost first.
#[derive(Default)]
pub(super) struct Stack {
    pub(super) open: Vec<Open>,
    subjects: String,
}

impl Stack {
    #[inline(always)]
    pub(super) fn innermost(&self) -> u32 {
        self.open.last().map_or(0, |open| open.pass)
    }

    #[inline(always)]
    pub(super) fn subject(&self, depth: usize) -> &[u8] {
        let end = self.open.get(depth + 1).map_or(self.subjects.len(), |next| next.subject_at);
        &self.subjects.as_bytes()[self.open[depth].subject_at..end]
    }

    fn push_subject(&mut self, subject: &dyn Display) {
        /// Cuts the text back to a length, also when the `Display` panics.
        struct Draft<'a>(&'a mut String, usize);
        impl Drop for Draft<'_> {
            fn drop(&mut self) {
                self.0.truncate(self.1);
            }
        }
        let start = self.subjects.len();
        let mut draft = Draft(&mut self.subjects, start);
        // What a failing `Display` wrote is still the best subject there is.
        let _ = write!(draft.0, "{subject}");
        draft.1 = start + cut(&draft.0[start..], v1::MAX_SUBJECT_BYTES).len();
    }
}

pub(crate) struct Passes {
    hasher: DefaultHashBuilder,
    children: HashTable<Child>,
    nodes: Vec<Node>,
    stack: Stack,
    last_token: u64,
    /// The latest time read, which keeps the clock from going backwards.
    now: u64,
    timeline: Option<Timeline>,
}

impl Passes {
    pub(crate) fn new(log: &Log) -> Self {
        let (hasher, children, nodes, stack) = Default::default();
        // Tokens of other threads, and of the parent of a forked child, match nothing here.
        let last_token = log.serial.rotate_right(24);
        let timeline = log.slot().map(Timeline::new);
        Self { hasher, children, nodes, stack, last_token, now: 0, timeline }
    }

    /// Returns the token that ends the pass, or 0.
    #[inline(always)]
    pub(crate) fn enter(
        &mut self,
        name: &str,
        subject: Option<&dyn Display>,
        log: &mut Log,
    ) -> u64 {
        let parent = self.stack.innermost();
        let same = |child: &Child| child.parent == parent && *child.name == *name;
        let known = self.children.find(self.hasher.hash_one((parent, name)), same);
        let known = known.map(|child| (child.pass, child.record));
        let Some((pass, record)) = known.or_else(|| self.new_node(parent, name, log)) else {
            return 0;
        };
        if let Some(timeline) = &mut self.timeline {
            timeline.catch_up(&self.stack, log);
        }
        let subject_at = self.stack.subjects.len();
        if let Some(subject) = subject {
            self.stack.push_subject(subject);
        }
        record[CALLS].increment();
        self.last_token = self.last_token.wrapping_add(1);

        let start = self.read_clock(log);
        record[LAST_START].set(start);
        record[TIMER].publish(record[TIMER].get().wrapping_sub(start << 1) | 1);
        self.stack.open.push(Open { token: self.last_token, pass, start, subject_at });
        if let Some(timeline) = &mut self.timeline {
            timeline.entered(&self.stack, log);
        }
        self.last_token
    }

    #[inline(always)]
    pub(crate) fn leave(&mut self, token: u64, log: &mut Log) {
        let now = self.read_clock(log);
        if self.stack.open.last().is_some_and(|open| open.token == token) {
            self.close_innermost(now, log);
        } else {
            self.leave_early(token, now, log);
        }
    }

    #[inline(always)]
    fn read_clock(&mut self, log: &Log) -> u64 {
        self.now = self.now.max(log.clock.now());
        self.now
    }

    #[inline(always)]
    fn close_innermost(&mut self, now: u64, log: &mut Log) {
        if let Some(timeline) = &mut self.timeline {
            timeline.catch_up(&self.stack, log);
        }
        let Some(Open { pass, start, subject_at, .. }) = self.stack.open.pop() else { return };
        let (node, duration) = (&mut self.nodes[pass as usize - 1], now - start);
        node.record[TIMER].set((node.record[TIMER].get() & !1).wrapping_add(now << 1));
        node.durations.record(duration, log);
        if node.slowest.wants(duration) {
            node.slowest.keep(pass - 1, start, duration, &self.stack.subjects[subject_at..], log);
        }
        if subject_at < self.stack.subjects.len() {
            self.stack.subjects.truncate(subject_at);
        }
        if let Some(timeline) = &mut self.timeline {
            timeline.left(now, &self.stack, log);
        }
    }

    /// A token that matches nothing is that of a pass which was ended with an outer one.
    #[cold]
    fn leave_early(&mut self, token: u64, now: u64, log: &mut Log) {
        if let Some(depth) = self.stack.open.iter().rposition(|open| open.token == token) {
            self.nodes[self.stack.open[depth].pass as usize - 1].record[EARLY_ENDS].increment();
            while self.stack.open.len() > depth {
                self.close_innermost(now, log);
            }
        }
    }

    #[cold]
    fn new_node(&mut self, parent: u32, name: &str, log: &mut Log) -> Option<(u32, Record)> {
        if self.nodes.len() == v1::MAX_NODES || self.stack.open.len() == v1::MAX_DEPTH as usize {
            log.fault(Fault::SkippedPass);
            return None;
        }
        let (name_position, durations) = (log.name(name), Values::new(log));
        let fields = [parent.into(), name_position.into(), durations.position, 0, 0, 0, 0];
        let record = log.append(record::PASS, &fields);
        self.nodes.push(Node { record, durations, slowest: Slowest::default() });
        let pass = self.nodes.len() as u32;
        let hash = |child: &Child| self.hasher.hash_one((child.parent, &*child.name));
        let child = Child { parent, pass, name: name.into(), record };
        self.children.insert_unique(hash(&child), child, hash);
        // Events must not name a pass that the collector cannot see.
        self.timeline.take_if(|_| log.slot().is_none());
        Some((pass, record))
    }
}
