//! Which machine code a copy keeps. A function's code stays whole, with all its samples, or goes.

use std::cmp::Reverse;

use hashbrown::HashSet;
use perfolio_bundle::{CodeId, Tables};

use super::View;
use crate::Session;

/// With its lines and samples, this much code takes about a third of a link.
const CODE_BYTES_PER_DETAIL: usize = 4;

/// The code that has samples in the sender's selection.
pub(super) struct RankedCode {
    /// The heaviest code of the function that the sender is reading. It stays in a copy of any size.
    on_screen: Option<CodeId>,
    /// That function's code and then the rest, each heaviest first.
    order: Vec<CodeId>,
}

impl RankedCode {
    pub(super) fn new(session: &Session, view: &View) -> Self {
        let tables = session.tables();
        if tables.codes().is_empty() {
            return Self { on_screen: None, order: Vec::new() };
        }
        let profile = view.profile.as_ref().and_then(|name| session.profile_named(name));
        let mut weights = vec![0; tables.codes().len()];
        session.samples(profile.unwrap_or(0), &view.selection, &mut |_, sample| {
            if let Some(position) = sample.position {
                weights[position.code.index()] += sample.weight;
            }
        });
        let mut order: Vec<CodeId> = (0..weights.len() as u32).map(CodeId).collect();
        order.retain(|id| weights[id.index()] > 0);
        order.sort_by_key(|id| Reverse(weights[id.index()]));
        Self { on_screen: None, order }
    }

    pub(super) fn kept(&self, tables: &Tables, detail: usize) -> HashSet<CodeId> {
        let mut kept: HashSet<CodeId> = self.on_screen.into_iter().collect();
        let mut room = detail.saturating_mul(CODE_BYTES_PER_DETAIL);
        for &id in &self.order {
            if let Some(left) = room.checked_sub(tables.code(id).bytes.len()) {
                kept.insert(id);
                room = left;
            }
        }
        kept
    }
}
