//! Who memory is for. A stack's *holder* is its innermost function that is no allocator or container.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{FrameId, FrameKind, Partial, StackId, Tables};

use super::plumbing::{is_plumbing, is_plumbing_library};
use crate::sorting::OrderByKey;
use crate::view::short_name;
use crate::{CallTree, OTHER, Session, units};

pub(crate) struct Holder {
    pub(crate) function: FrameId,
    pub(crate) weight: u64,
    /// The allocator or container that it calls for most of that weight.
    pub(crate) through: Option<FrameId>,
    /// Whether a link may have folded away some of its weight.
    pub(crate) is_partial: bool,
}

/// A node's holder, and the function that this calls on the way to the node.
type Way = (FrameId, Option<FrameId>);

impl CallTree {
    /// Every weight under its holder, heaviest first. Linear in the nodes.
    pub(crate) fn holders(&self, session: &Session) -> Vec<Holder> {
        let mut plumbing: HashMap<FrameId, bool> = HashMap::new();
        let mut ways: Vec<Option<Way>> = vec![None; self.nodes.len()];
        let mut weights: HashMap<Way, u64> = HashMap::new();
        // The frames that a link has folded beneath these may all have been plumbing.
        let mut above_other = HashSet::new();
        for (id, node) in self.nodes.iter().enumerate().skip(1) {
            let function = session.function(node.frame);
            let is_plumbing = *plumbing
                .entry(function)
                .or_insert_with(|| is_plumbing_frame(function, session.tables()));
            // Code without a name says less than a named caller in the same binary.
            let module = |function| session.tables().frame(function).module;
            let hides_behind =
                |holder| session.is_unnamed(function) && module(holder) == module(function);
            above_other.extend(
                ways[node.parent as usize].filter(|_| session.is_other(function)).map(|way| way.0),
            );
            let way = match ways[node.parent as usize] {
                Some((holder, through)) if is_plumbing => (holder, through.or(Some(function))),
                Some((holder, _)) if hides_behind(holder) => (holder, None),
                _ => (function, None),
            };
            ways[id] = Some(way);
            if node.own > 0 {
                *weights.entry(way).or_default() += node.own;
            }
        }
        let mut weights = Vec::from_iter(weights);
        weights.order_by_key(|&((holder, through), own)| (holder, Reverse(own), through));
        let holder = |ways: &[(Way, u64)]| Holder {
            function: ways[0].0.0,
            weight: ways.iter().map(|(_, weight)| weight).sum(),
            through: ways[0].0.1,
            is_partial: !session.is_other(ways[0].0.0)
                && (above_other.contains(&ways[0].0.0)
                    || session.is_partial(ways[0].0.0, Partial::TOTAL)),
        };
        let mut holders: Vec<_> = weights.chunk_by(|a, b| a.0.0 == b.0.0).map(holder).collect();
        holders.order_by_key(|holder| (Reverse(holder.weight), session.label(holder.function)));
        holders
    }
}

/// The short name of a stack's innermost function that has a name and is no plumbing.
pub fn function_behind(stack: StackId, tables: &Tables) -> Option<String> {
    let is_code =
        |id: &FrameId| !matches!(tables.frame(*id).kind, FrameKind::Marker | FrameKind::Pass);
    // What a link has folded may hold the function.
    let frames = tables.walk(stack).take_while(|id| tables.frame_name(*id) != OTHER);
    let function = frames.filter(is_code).find(|id| !is_plumbing_frame(*id, tables))?;
    Some(tables.frame_name(function)).filter(|name| !name.starts_with('[')).map(short_name)
}

fn is_plumbing_frame(function: FrameId, tables: &Tables) -> bool {
    let frame = tables.frame(function);
    let library = frame.module.map(|path| units::file_name(tables.string(path)));
    frame.kind == FrameKind::Kernel
        || library.is_some_and(is_plumbing_library)
        || is_plumbing(tables.frame_name(function))
}
