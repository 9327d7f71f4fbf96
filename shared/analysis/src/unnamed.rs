//! Code without symbols, and the named functions that its time lies under.

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind};
use serde::{Deserialize, Serialize};

use crate::session::frame_ids;
use crate::sorting::OrderByKey;
use crate::{CallTree, Selection, Session, units};

/// A part of the self weight of unnamed code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedCaller {
    /// The label of the nearest function above it that has a name; `None` where a stack has none.
    pub label: Option<String>,
    /// The weight that lies under that function.
    pub own: u64,
}

impl Session {
    /// Whether a frame stands for code without a symbol. That is named after its binary, in
    /// brackets: `[libfoo.so]`.
    pub(crate) fn is_unnamed(&self, frame: FrameId) -> bool {
        let kind = self.tables().frame(frame).kind;
        matches!(kind, FrameKind::Native | FrameKind::Kernel | FrameKind::Jit)
            && is_in_brackets(self.tables().frame_name(frame))
    }

    /// The share of the selected weight that is unnamed code's own.
    pub(crate) fn unnamed_share(&self, profile: usize, selection: &Selection) -> f64 {
        let is_unnamed: Vec<bool> =
            frame_ids(self.tables()).map(|id| self.is_unnamed(id)).collect();
        let (mut unnamed, mut whole) = (0, 0);
        if is_unnamed.contains(&true) {
            self.samples(profile, selection, &mut |_, sample| {
                whole += sample.weight;
                if self
                    .tables()
                    .split(sample.stack)
                    .is_some_and(|(_, leaf)| is_unnamed[leaf.index()])
                {
                    unnamed += sample.weight;
                }
            });
        }
        units::share(unnamed, whole)
    }

    /// Whether a frame names one function, unlike a marker, unnamed code or a bare address.
    pub(crate) fn names_a_function(&self, frame: FrameId) -> bool {
        let name = self.tables().frame_name(frame);
        self.tables().frame(frame).kind != FrameKind::Marker
            && !is_in_brackets(name)
            && !name.starts_with("0x")
    }
}

fn is_in_brackets(name: &str) -> bool {
    name.starts_with('[') && name.ends_with(']')
}

impl CallTree {
    /// By the function that stands for unnamed code, its self weight by named caller, heaviest
    /// first. Linear in the nodes.
    pub(crate) fn named_callers(&self, session: &Session) -> HashMap<FrameId, Vec<NamedCaller>> {
        let mut nearest_named: Vec<Option<FrameId>> = vec![None; self.nodes.len()];
        let mut weights: HashMap<(FrameId, Option<FrameId>), u64> = HashMap::new();
        for (id, node) in self.nodes.iter().enumerate().skip(1) {
            let (function, above) =
                (session.function(node.frame), nearest_named[node.parent as usize]);
            if session.names_a_function(node.frame) || session.is_other(node.frame) {
                nearest_named[id] = Some(function);
                continue;
            }
            nearest_named[id] = above;
            if node.own > 0 && session.is_unnamed(node.frame) {
                *weights.entry((function, above)).or_default() += node.own;
            }
        }
        let mut callers: HashMap<FrameId, Vec<NamedCaller>> = HashMap::new();
        for ((function, caller), own) in weights {
            let label = caller.map(|caller| session.label(caller).into());
            callers.entry(function).or_default().push(NamedCaller { label, own });
        }
        for list in callers.values_mut() {
            list.order_by(|a, b| (Reverse(a.own), &a.label).cmp(&(Reverse(b.own), &b.label)));
        }
        callers
    }
}
