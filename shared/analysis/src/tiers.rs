//! The *tiers* of a function: the forms into which a runtime compiles it as it gets hotter.
//!
//! A runtime marks the tier in the name, as V8 does in `JS:~parse` and `JS:*parse`. Frames keep those
//! names. Without the mark they are one function, whose self weight is split by tier.

use std::cmp::Reverse;

use perfolio_bundle::FrameId;
use serde::{Deserialize, Serialize};

use crate::sorting::OrderByKey;
use crate::{Session, units};

/// A part of a function's self weight.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tier {
    /// `interpreted`, `precompiled`, `baseline`, `mid-tier` or `optimized`.
    pub name: String,
    /// The weight of the stacks that end in this form of the function.
    pub own: u64,
}

impl Session {
    /// Adds up the self weights of one function's frames by tier, heaviest first.
    pub(crate) fn tiers(&self, weights: impl IntoIterator<Item = (FrameId, u64)>) -> Vec<Tier> {
        let mut tiers = Vec::<Tier>::new();
        for (frame, own) in weights.into_iter().filter(|(_, own)| *own > 0) {
            let Some(name) = self.namesakes.tier(frame) else { continue };
            match tiers.iter_mut().find(|tier| tier.name == name) {
                Some(tier) => tier.own += own,
                None => tiers.push(Tier { name: name.into(), own }),
            }
        }
        tiers.order_by(|a, b| (Reverse(a.own), &a.name).cmp(&(Reverse(b.own), &b.name)));
        tiers
    }
}

/// `97.5% optimized, 2.5% baseline`, of the function's self weight. `None` if it has no tiers.
pub fn tiers_in_words(tiers: &[Tier], own: u64) -> Option<String> {
    let part =
        |tier: &Tier| format!("{} {}", units::percent(units::share(tier.own, own)), tier.name);
    (!tiers.is_empty()).then(|| tiers.iter().map(part).collect::<Vec<_>>().join(", "))
}
