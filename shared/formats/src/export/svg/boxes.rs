//! Which calls get a box, and where.

use std::cmp::Reverse;

use perfolio_analysis::view::{Outline, OutlineNode};
use perfolio_analysis::{Order, OrderByKey, Session};

/// With more calls than this, those too narrow to see are left out, or browsers would stall.
const ALL_CALLS_UP_TO: usize = 20_000;
/// A narrow call has less than this share of the width.
const NARROW: f64 = 0.0001;

pub(super) struct Placed {
    /// In the outline.
    pub(super) id: u32,
    pub(super) node: OutlineNode,
    /// The weight to its left.
    pub(super) start: u64,
}

/// The boxes, each before those beneath it.
pub(super) fn place(session: &Session, outline: &mut Outline, order: Option<Order>) -> Vec<Placed> {
    let is_large = outline.tree().edges().count() > ALL_CALLS_UP_TO;
    let least = if is_large { (outline.tree().total() as f64 * NARROW) as u64 } else { 0 };
    let placed =
        |outline: &Outline, id| Some(Placed { id, node: outline.node(id)?.clone(), start: 0 });
    let (mut boxes, mut pending) = (Vec::new(), Vec::from_iter(placed(outline, Outline::ROOT)));
    while let Some(parent) = pending.pop() {
        let ids = outline.children(session, parent.id);
        let mut children: Vec<Placed> = ids.filter_map(|id| placed(outline, id)).collect();
        if order == Some(Order::Own) {
            children.order_by_key(|child| Reverse(child.node.own));
        }
        let mut start = parent.start;
        for child in &mut children {
            child.start = start;
            start += child.node.total;
        }
        pending.extend(children.into_iter().rev().filter(|child| child.node.total >= least));
        boxes.push(parent);
    }
    boxes
}
