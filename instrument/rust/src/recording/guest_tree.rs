//! The tree of the guest stacks that a thread has been in, with the op counters of each.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::sync::Arc;

use foldhash::fast::RandomState;
use perfolio_instrument_layout::v1::{self, record, scope};

use super::guest_node::{Node, NodeRef, Nodes, OpCounter, Place};
use super::log::{Fault, Log};
use super::sparse::place;
use crate::process;

/// Stands for the procedure of [`v1::CUT_FRAME`].
const CUT: Place = Place::new(u32::MAX, 0);

pub(super) struct GuestTree {
    pub(super) nodes: Arc<Nodes>,
    /// The empty stack.
    pub(super) root: NodeRef,
    /// By the optional frame of their parent, and their place.
    children: HashMap<(u32, Place), NodeRef, RandomState>,
    /// By optional frame: the table that its node points to.
    counters: Vec<Vec<Option<OpCounter>>>,
    /// By id: the name of each op, and the name and optional file of each procedure, in the log.
    op_names: Vec<Option<u32>>,
    procedure_names: Vec<Option<(u32, u32)>>,
}

impl Default for GuestTree {
    fn default() -> Self {
        let nodes = Arc::new(Nodes::default());
        let root = nodes.add(Node::new(0, None, Place::default(), 0));
        let (children, op_names, procedure_names) = Default::default();
        Self { nodes, root, children, counters: vec![Vec::new()], op_names, procedure_names }
    }
}

impl GuestTree {
    /// The stack in which `caller` has called a place. Past the limits that frame is cut: it loses its
    /// callers but keeps its name, so that op histograms stay exact.
    pub(super) fn callee(&mut self, caller: NodeRef, at: Place, log: &mut Log) -> NodeRef {
        if let Some(node) = self.children.get(&(caller.frame(), at)) {
            return node;
        }
        if caller.depth < v1::MAX_DEPTH && self.children.len() < v1::MAX_NODES {
            return self.node(caller.frame(), at, Some(caller), log);
        }
        log.fault(Fault::CutFrame);
        let marker = self.node(0, CUT, None, log);
        self.node(marker.frame(), at, None, log)
    }

    fn node(&mut self, parent: u32, at: Place, caller: Option<NodeRef>, log: &mut Log) -> NodeRef {
        if let Some(node) = self.children.get(&(parent, at)) {
            return node;
        }
        let (name, file) = self.procedure_name(at, log);
        log.append(record::FRAME, &[parent, name, file, at.line()].map(u64::from));
        let depth = caller.map_or(v1::MAX_DEPTH, |caller| caller.depth + 1);
        let node = self.nodes.add(Node::new(self.counters.len() as u32, caller, at, depth));
        self.counters.push(Vec::new());
        self.children.insert((parent, at), node);
        node
    }

    /// Gives an op a counter in a stack that no cursor is at, unless no op has this id.
    pub(super) fn add_counter(&mut self, node: NodeRef, op: usize, log: &mut Log) {
        let Some(name) = self.op_name(op, log) else { return };
        let (frame, counters) = (node.frame(), &mut self.counters[node.frame() as usize]);
        place(counters, op).get_or_insert_with(|| {
            let fields = [frame.into(), name.into(), 0, scope::tag(frame, op as u32)];
            let [_, _, counter @ ..] = log.append(record::OP, &fields);
            counter
        });
        // SAFETY: only this function changes the table. The cursor leaves before the tree and log end.
        unsafe { node.set_counters(counters) };
    }

    fn op_name(&mut self, op: usize, log: &mut Log) -> Option<u32> {
        if let Some(Some(name)) = self.op_names.get(op) {
            return Some(*name);
        }
        let name = process::lock(|process| process.ids.op(op).map(str::to_owned))?;
        Some(*place(&mut self.op_names, op).insert(log.name(&name)))
    }

    fn procedure_name(&mut self, at: Place, log: &mut Log) -> (u32, u32) {
        if at == CUT {
            return (log.name(v1::CUT_FRAME), 0);
        }
        let id = at.procedure();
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
