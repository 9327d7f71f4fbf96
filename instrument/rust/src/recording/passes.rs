//! Recording passes: a thread's tree of [nodes](super::pass_node), and which of them are open.

use std::fmt::Display;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use perfolio_instrument_layout::Clock;
use perfolio_instrument_layout::v1::{self, event, record};

use super::compare::same_bytes;
use super::events::EventWriter;
use super::log::{Fault, Log};
use super::pass_counters::{Edge, PassCounters};
use super::pass_node::{CALLS, EARLY_ENDS, LAST_START, Node, TIMER, position};
use super::values::Values;

pub(crate) struct Passes {
    nodes: Vec<Node>,
    innermost: u32,
    /// The latest event: twice its pass, plus one for an exit.
    latest: usize,
    /// For each event, the pass that was entered right after it last time. Programs repeat
    /// themselves, so this saves most hash lookups.
    followers: Vec<u32>,
    hasher: RandomState,
    /// By parent and name.
    children: HashTable<u32>,
    last_token: u64,
    /// The latest time read, which keeps the clock from going backwards.
    now: u64,
    events: EventWriter,
    /// `None` unless the collector asks for them.
    counters: Option<Box<PassCounters>>,
}

impl Passes {
    pub(crate) fn new(log: &Log) -> Self {
        Self {
            nodes: Vec::new(),
            innermost: 0,
            latest: 0,
            followers: vec![0; 2],
            hasher: RandomState::default(),
            children: HashTable::new(),
            // Tokens of other threads, and of the parent of a forked child, match nothing here.
            last_token: log.serial.rotate_right(24),
            now: 0,
            events: EventWriter::new(log),
            counters: log.counts_passes().then(|| Box::new(PassCounters::new())),
        }
    }

    /// Whether the thread must run its empty passes before any other: see [`PassCounters`].
    #[inline(always)]
    pub(crate) fn needs_calibration(&self) -> bool {
        self.counters.as_ref().is_some_and(|counters| counters.needs_calibration)
    }

    pub(crate) fn begin_calibration(&mut self) {
        self.counters.iter_mut().for_each(|counters| counters.begin_calibration());
    }

    /// Does the work of an edge while the counters are stopped. A calibration does none.
    #[inline(always)]
    fn at_edge(&mut self, edge: Edge, work: impl FnOnce(&mut Self) -> Option<u64>) -> Option<u64> {
        /// Any token but 0 makes the pass come to its end.
        const CALIBRATION_TOKEN: u64 = 1;
        let is_real = self.counters.as_mut().is_none_or(|it| it.stop(edge, self.innermost));
        let token = if is_real { work(self) } else { Some(CALIBRATION_TOKEN) };
        if let Some(counters) = &mut self.counters {
            counters.start();
        }
        token
    }

    /// [`Passes::enter`] in the usual case. Otherwise it changes nothing.
    #[inline(always)]
    pub(crate) fn try_enter(&mut self, name: &str, clock: &Clock) -> Option<u64> {
        (self.counters.is_none() && self.events.has_room()).then_some(())?;
        let pass = self.expected(name)?;
        let start = self.now.max(clock.by_counter()?);
        self.nodes.get_mut(position(pass))?.subject.clear();
        let token = self.open(pass, start)?;
        self.events.try_push(event::new(event::ENTER, pass, start));
        Some(token)
    }

    /// Returns the token that ends the pass.
    #[inline(always)]
    pub(crate) fn enter(
        &mut self,
        name: &str,
        subject: Option<&dyn Display>,
        log: &mut Log,
    ) -> Option<u64> {
        self.at_edge(Edge::Begin, |passes| {
            let pass = passes.expected(name).unwrap_or_else(|| passes.child(name, log));
            passes.nodes.get_mut(position(pass))?.set_subject(subject);
            let token = passes.open(pass, passes.now.max(log.clock.now()))?;
            passes.events.entered(pass, &passes.nodes, log);
            Some(token)
        })
    }

    /// [`Passes::leave`] in the usual case, given the time. Otherwise it changes nothing.
    #[inline(always)]
    pub(crate) fn try_leave(&mut self, token: u64, time: u64) -> Option<()> {
        self.counters.is_none().then_some(())?;
        let node = self.innermost().filter(|node| node.token == token)?;
        let now = self.now.max(time);
        let duration = now.wrapping_sub(node.start());
        // No need to ask whether the slowest calls were reset: that happens only with no collector,
        // and then there is never room for an event.
        (self.events.has_room() && !node.slowest.is_long(duration)).then_some(())?;
        let bucket = node.durations.usual_bucket(duration)?;
        self.close(now)?.durations.record_late(duration, bucket);
        self.events.try_push(event::new(event::LEAVE, 0, now));
        Some(())
    }

    #[inline(always)]
    pub(crate) fn leave(&mut self, token: u64, time: u64, log: &mut Log) {
        self.at_edge(Edge::End, |passes| {
            passes.now = passes.now.max(time);
            if passes.innermost().is_some_and(|node| node.token == token) {
                passes.leave_innermost(log);
            } else {
                passes.leave_early(token, log);
            }
            None
        });
    }

    #[inline(always)]
    fn innermost(&self) -> Option<&Node> {
        self.nodes.get(position(self.innermost))
    }

    /// The pass that came at this point last time, if it has this name.
    #[inline(always)]
    fn expected(&self, name: &str) -> Option<u32> {
        let pass = *self.followers.get(self.latest)?;
        same_bytes(self.nodes.get(position(pass))?.name.as_bytes(), name.as_bytes()).then_some(pass)
    }

    /// Counts a call and starts its timer.
    #[inline(always)]
    fn open(&mut self, pass: u32, start: u64) -> Option<u64> {
        let node = self.nodes.get_mut(position(pass))?;
        let (record, token) = (node.record, self.last_token.wrapping_add(1));
        (node.token, self.last_token) = (token, token);
        (self.innermost, self.latest, self.now) = (pass, pass as usize * 2, start);
        record[CALLS].increment();
        record[LAST_START].set(start);
        record[TIMER].publish(record[TIMER].get().wrapping_sub(start << 1) | 1);
        Some(token)
    }

    /// Stops the innermost pass's timer, and returns its node.
    #[inline(always)]
    fn close(&mut self, now: u64) -> Option<&mut Node> {
        let node = self.nodes.get_mut(position(self.innermost))?;
        let (record, parent) = (node.record, node.parent);
        (self.latest, self.innermost, self.now) = (self.innermost as usize * 2 + 1, parent, now);
        record[TIMER].set((record[TIMER].get() & !1).wrapping_add(now << 1));
        Some(node)
    }

    fn leave_innermost(&mut self, log: &mut Log) {
        let (pass, now) = (self.innermost, self.now);
        let Some(node) = self.close(now) else { return };
        let (start, duration) = (node.start(), now.wrapping_sub(node.start()));
        node.durations.record(duration, log);
        if node.slowest.wants(duration) {
            node.slowest.keep(pass - 1, start, duration, &node.subject, log);
        }
        self.events.left(pass, now, &self.nodes, log);
    }

    /// Ends a pass that is not the innermost, and all those inside it. A token that matches no open
    /// pass is ignored: its pass has already been ended along with an outer one.
    #[cold]
    fn leave_early(&mut self, token: u64, log: &mut Log) {
        let node = |pass| self.nodes.get(position(pass));
        let mut open = std::iter::successors(node(self.innermost), |inner| node(inner.parent));
        if let Some(&Node { record, parent, .. }) = open.find(|open| open.token == token) {
            record[EARLY_ENDS].increment();
            while self.innermost != parent {
                self.leave_innermost(log);
            }
        }
    }

    /// The innermost pass's child of this name, or 0 if the tree is full.
    #[inline(never)]
    fn child(&mut self, name: &str, log: &mut Log) -> u32 {
        let key = (self.innermost, name);
        let known =
            self.children.find(self.hasher.hash_one(key), |pass| key_of(&self.nodes, *pass) == key);
        let pass = known.copied().unwrap_or_else(|| self.new_child(name, log));
        self.followers[self.latest] = pass;
        pass
    }

    #[cold]
    fn new_child(&mut self, name: &str, log: &mut Log) -> u32 {
        let parent = self.innermost;
        let depth = self.innermost().map_or(0, |node| node.depth) + 1;
        if self.nodes.len() == v1::MAX_NODES || depth > v1::MAX_DEPTH {
            log.fault(Fault::SkippedPass);
            return 0;
        }
        let (name_position, durations) = (log.name(name), Values::new(log));
        let fields = [parent.into(), name_position.into(), durations.position, 0, 0, 0, 0];
        let record = log.append(record::PASS, &fields);
        if let Some(counters) = &mut self.counters {
            counters.add_node(log);
        }
        let (slowest, token, subject) = Default::default();
        let name = name.into();
        self.nodes.push(Node { name, parent, depth, record, durations, slowest, token, subject });
        self.followers.extend([0; 2]);
        let pass = self.nodes.len() as u32;
        let hash = |pass: &u32| self.hasher.hash_one(key_of(&self.nodes, *pass));
        self.children.insert_unique(hash(&pass), pass, hash);
        if log.slot().is_none() {
            // Events must not name a pass that the collector cannot see.
            self.events = EventWriter::new(log);
        }
        pass
    }
}

#[inline]
fn key_of(nodes: &[Node], pass: u32) -> (u32, &str) {
    let node = &nodes[position(pass)];
    (node.parent, &node.name)
}
