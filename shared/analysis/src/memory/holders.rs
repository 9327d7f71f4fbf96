//! Who memory is for. A stack's *holder* is its innermost function that is no allocator or container.

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind};

use super::plumbing::is_plumbing;
use crate::{CallTree, Session};

pub(crate) struct Holder {
    pub(crate) function: FrameId,
    pub(crate) weight: u64,
    /// The allocator or container that it calls for most of that weight.
    pub(crate) through: Option<FrameId>,
}

/// A node's holder, and the function that this calls on the way to the node.
type Way = (FrameId, Option<FrameId>);

impl CallTree {
    /// Every weight under its holder, heaviest first. Linear in the nodes.
    pub(crate) fn holders(&self, session: &Session) -> Vec<Holder> {
        let mut is_passed_over: HashMap<FrameId, bool> = HashMap::new();
        let mut ways: Vec<Option<Way>> = vec![None; self.nodes.len()];
        let mut weights: HashMap<Way, u64> = HashMap::new();
        for (id, node) in self.nodes.iter().enumerate().skip(1) {
            let function = session.function(node.frame);
            let is_passed_over =
                *is_passed_over.entry(function).or_insert_with(|| passes_over(session, function));
            let way = match ways[node.parent as usize] {
                Some((holder, through)) if is_passed_over => (holder, through.or(Some(function))),
                _ => (function, None),
            };
            ways[id] = Some(way);
            if node.own.all > 0 {
                *weights.entry(way).or_default() += node.own.all;
            }
        }
        let mut weights = Vec::from_iter(weights);
        weights.sort_unstable_by_key(|&((holder, through), own)| (holder, Reverse(own), through));
        let holder = |ways: &[(Way, u64)]| Holder {
            function: ways[0].0.0,
            weight: ways.iter().map(|(_, weight)| weight).sum(),
            through: ways[0].0.1,
        };
        let mut holders: Vec<_> = weights.chunk_by(|a, b| a.0.0 == b.0.0).map(holder).collect();
        holders.sort_by_key(|holder| (Reverse(holder.weight), session.label(holder.function)));
        holders
    }
}

/// Code without a name says nothing either, so its named caller holds its memory.
fn passes_over(session: &Session, function: FrameId) -> bool {
    let tables = session.tables();
    tables.frame(function).kind == FrameKind::Kernel
        || session.is_unnamed(function)
        || is_plumbing(tables.frame_name(function))
}
