//! Which machine code a copy keeps. A piece of code stays whole, with all its samples, or goes.

use std::cmp::Reverse;

use hashbrown::HashSet;
use perfolio_bundle::{CodeId, StrId, Tables};

use super::{Screen, View};
use crate::annotate::part_key;
use crate::sorting::OrderByKey;
use crate::{Session, units};

/// With its lines and samples, this much code takes about a third of a link.
const CODE_BYTES_PER_DETAIL: usize = 4;

/// The code that the receiver may want.
pub(super) struct RankedCode {
    /// What the sender is reading. It stays in a copy of any size.
    on_screen: Option<CodeId>,
    /// The code that has samples in the sender's selection, heaviest first.
    order: Vec<CodeId>,
}

impl RankedCode {
    pub(super) fn new(session: &Session, view: &View) -> Self {
        let tables = session.tables();
        let ids = || (0..tables.codes().len() as u32).map(CodeId);
        let mut weights = vec![0; tables.codes().len()];
        if !weights.is_empty() {
            session.samples(view.shown_profile(session), &view.selection, &mut |_, sample| {
                if let Some(position) = sample.position {
                    weights[position.code.index()] += sample.weight;
                }
            });
        }
        let mut order: Vec<CodeId> = ids().filter(|id| weights[id.index()] > 0).collect();
        order.order_by_key(|id| Reverse(weights[id.index()]));
        let with_key = |key: &String| ids().find(|id| part_key(tables.code(*id)) == *key);
        let key = if let Screen::Source { code, .. } = &view.screen { code.as_ref() } else { None };
        Self { on_screen: key.and_then(with_key), order }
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

/// The source files that some code was compiled from.
pub(super) fn files(tables: &Tables, codes: &HashSet<CodeId>) -> HashSet<StrId> {
    let origins = codes.iter().flat_map(|id| &tables.code(*id).origins);
    let frames = origins.flat_map(|origin| tables.walk(origin.stack));
    frames.filter_map(|frame| tables.frame(frame).file).collect()
}

/// What the receiver is told if some code is left out.
pub(super) fn warning(tables: &Tables, kept: &HashSet<CodeId>) -> Option<String> {
    let (kept, all) = (kept.len() as u64, tables.codes().len() as u64);
    let all_in_words = units::counted(all, "function");
    (kept < all)
        .then(|| format!(" Machine code remains for {} of {all_in_words}.", units::count(kept)))
}
