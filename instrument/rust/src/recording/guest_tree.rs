//! The tree of the guest stacks that a thread has been in, with the op counters of each.
#![allow(unsafe_code)]

use std::collections::HashMap;

use foldhash::fast::RandomState;
use perfolio_instrument_layout::v1::{self, record, scope};

use super::cursor::{self, Cursor, OpCounter};
use super::log::{Fault, Log};
use super::sparse::place;
use crate::process;

/// Stands for the procedure of [`v1::CUT_FRAME`].
const CUT: u32 = u32::MAX;

/// A frame: a line of a procedure, called from the stack `parent`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Frame {
    pub(super) parent: u32,
    /// The id that the process has given its name and file.
    pub(super) procedure: u32,
    pub(super) line: u32,
}

#[derive(Default)]
struct Node {
    frame: Frame,
    depth: u32,
    /// The node that a push or a new line led to from here last time, which saves most hash lookups.
    follower: u32,
    /// By the id of the op. The cursor points here while the node is current.
    counters: Vec<Option<OpCounter>>,
}

pub(super) struct GuestTree {
    current: u32,
    /// Node 0 is the empty stack, so an index here is the "optional frame" of the layout.
    nodes: Vec<Node>,
    children: HashMap<Frame, u32, RandomState>,
    /// By id: the name of each op, and the name and optional file of each procedure, in the log.
    op_names: Vec<Option<u32>>,
    procedure_names: Vec<Option<(u32, u32)>>,
}

impl Default for GuestTree {
    fn default() -> Self {
        let (current, children, op_names, procedure_names) = Default::default();
        Self { current, nodes: vec![Node::default()], children, op_names, procedure_names }
    }
}

impl Drop for GuestTree {
    fn drop(&mut self) {
        cursor::with(Cursor::clear);
    }
}

impl GuestTree {
    /// The node of the current stack.
    #[inline(always)]
    pub(super) fn current(&self) -> u32 {
        self.current
    }

    /// The innermost frame. That of the empty stack is all zeros.
    #[inline(always)]
    pub(super) fn innermost(&self) -> Frame {
        self.nodes[self.current as usize].frame
    }

    /// Makes a node and an op the current ones.
    #[inline(always)]
    pub(super) fn move_to(&mut self, node: u32, op: u32) {
        self.current = node;
        let counters = &self.nodes[node as usize].counters;
        // SAFETY: only `add_counter` changes the table, and it comes here afterwards. Dropping the
        // tree clears the cursor, and the log ends with the tree.
        cursor::with(|cursor| unsafe { cursor.move_to(node, counters, op) });
    }

    #[inline(always)]
    pub(super) fn move_to_frame(&mut self, frame: Frame, op: u32, log: &mut Log) {
        let mut node = self.nodes[self.current as usize].follower;
        if node == 0 || self.nodes[node as usize].frame != frame {
            node = self.follow(frame, log);
        }
        self.move_to(node, op);
    }

    /// Gives an op a counter in the current stack, unless no op has this id.
    pub(super) fn add_counter(&mut self, op: usize, log: &mut Log) {
        let Some(name) = self.op_name(op, log) else { return };
        let (node, op_id) = (self.current, op as u32);
        // The table may move as it grows.
        cursor::with(Cursor::clear);
        place(&mut self.nodes[node as usize].counters, op).get_or_insert_with(|| {
            let [_, _, counter @ ..] =
                log.append(record::OP, &[node.into(), name.into(), 0, scope::tag(node, op_id)]);
            counter
        });
        self.move_to(node, op_id);
    }

    fn op_name(&mut self, op: usize, log: &mut Log) -> Option<u32> {
        if let Some(Some(name)) = self.op_names.get(op) {
            return Some(*name);
        }
        let name = process::lock(|process| process.ids.op(op).map(str::to_owned))?;
        Some(*place(&mut self.op_names, op).insert(log.name(&name)))
    }

    #[inline(never)]
    fn follow(&mut self, frame: Frame, log: &mut Log) -> u32 {
        let node = self.children.get(&frame).copied().unwrap_or_else(|| self.new_child(frame, log));
        self.nodes[self.current as usize].follower = node;
        node
    }

    /// Past the limits a frame loses its callers but keeps its name, so op histograms stay exact.
    #[cold]
    fn new_child(&mut self, frame: Frame, log: &mut Log) -> u32 {
        let depth = self.nodes[frame.parent as usize].depth + 1;
        if depth <= v1::MAX_DEPTH && self.nodes.len() <= v1::MAX_NODES {
            return self.node(frame, depth, log);
        }
        log.fault(Fault::CutFrame);
        let parent = self.node(Frame { procedure: CUT, ..Frame::default() }, v1::MAX_DEPTH, log);
        self.node(Frame { parent, ..frame }, v1::MAX_DEPTH, log)
    }

    fn node(&mut self, frame: Frame, depth: u32, log: &mut Log) -> u32 {
        if let Some(node) = self.children.get(&frame) {
            return *node;
        }
        let (name, file) = self.procedure_name(frame.procedure, log);
        log.append(record::FRAME, &[frame.parent, name, file, frame.line].map(u64::from));
        let node = self.nodes.len() as u32;
        self.nodes.push(Node { frame, depth, ..Node::default() });
        self.children.insert(frame, node);
        node
    }

    fn procedure_name(&mut self, id: u32, log: &mut Log) -> (u32, u32) {
        if id == CUT {
            return (log.name(v1::CUT_FRAME), 0);
        }
        if let Some(Some(known)) = self.procedure_names.get(id as usize) {
            return *known;
        }
        let Some((name, file)) = process::lock(|process| process.ids.procedure(id)) else {
            return (log.name(""), 0);
        };
        let names = (log.name(&name), file.map_or(0, |file| log.name(&file) + 1));
        *place(&mut self.procedure_names, id as usize).insert(names)
    }
}
