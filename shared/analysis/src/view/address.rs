//! A node's address: a short text that finds it again in another tree of the same profile.
//!
//! It is a list of steps from the root, joined by `;`. A step is a function's name, or `~` and six
//! hex digits of the name's digest, or `~~` and a number of levels that do not branch.

use super::{Outline, OutlineNode, digest};
use crate::Session;

/// A child with this share of its parent stays the heaviest when light stacks are pruned.
const UNBRANCHED: f64 = 0.95;
const LONGEST_NAME: usize = 80;

fn hashed(name: &str) -> String {
    format!("~{:06x}", digest(name) >> 8)
}

impl Outline {
    /// The address of a node; the root's is empty.
    pub fn address(&self, session: &Session, id: u32) -> String {
        let mut steps = Vec::new();
        let mut skipped = 0;
        let lineage = std::iter::successors(self.node(id), |node| self.node(node.parent));
        let named = |node: &OutlineNode| {
            Some((session.tables().frame_name(node.frame?), node.parent, node.total.all))
        };
        for (name, parent, total) in lineage.map_while(named) {
            if steps.is_empty() {
                let readable =
                    (1..=LONGEST_NAME).contains(&name.len()) && !name.contains([';', '~']);
                steps.push(if readable { name.into() } else { hashed(name) });
            } else if total as f64 >= self.made(parent).total.all as f64 * UNBRANCHED {
                skipped += 1;
            } else {
                steps.extend((skipped > 0).then(|| format!("~~{skipped}")));
                steps.push(hashed(name));
                skipped = 0;
            }
        }
        steps.extend((skipped > 0).then(|| format!("~~{skipped}")));
        steps.reverse();
        steps.join(";")
    }

    /// The node at an address, or the last one on the way whose name was found.
    pub fn at_address(&mut self, session: &Session, address: &str) -> u32 {
        let (mut found, mut at) = (Self::ROOT, Self::ROOT);
        for step in address.split(';').filter(|step| !step.is_empty()) {
            if let Some(levels) = step.strip_prefix("~~") {
                for _ in 0..levels.parse::<u32>().unwrap_or(0) {
                    let Some(heaviest) = self.children(session, at).next() else { return found };
                    at = heaviest;
                }
                continue;
            }
            let wanted = step.strip_prefix('~').and_then(|hex| u32::from_str_radix(hex, 16).ok());
            let fits = |name: &str| wanted.map_or(name == step, |hash| digest(name) >> 8 == hash);
            match self.children(session, at).find(|child| fits(self.name(session, *child))) {
                Some(child) => (found, at) = (child, child),
                None => break,
            }
        }
        found
    }
}
