//! A node's address: a short text that finds it again in another tree of the same profile.
//!
//! It is a list of steps from the root, joined by `;`. A step is a function's label, or `~` and six
//! hex digits of the label's digest, or `~~` and a number of levels that do not branch. In place of
//! a label, a step may have a name that several functions share.

use perfolio_bundle::FrameId;

use super::{Outline, OutlineNode, digest};
use crate::namesakes::{join_label, telling_paths};
use crate::sorting::OrderByKey;
use crate::{Session, units};

/// A child with this share of its parent stays the heaviest when light stacks are folded.
const UNBRANCHED: f64 = 0.95;
const LONGEST_NAME: usize = 80;

fn hashed(name: &str) -> String {
    format!("~{:06x}", digest(name) >> 8)
}

/// Whether a digest is that of a frame's name, or of a label that it has here or had elsewhere.
fn has_digest(session: &Session, frame: FrameId, wanted: u32) -> bool {
    let (tables, fits) = (session.tables(), |text: &str| digest(text) >> 8 == wanted);
    let name = tables.frame_name(frame);
    let mut labels = telling_paths(tables, tables.frame(frame))
        .map(|path| join_label(name, units::file_name(path)));
    fits(name)
        || fits(session.label(frame))
        || labels.any(|label| fits(&label) && session.is_called(frame, &label))
}

impl Outline {
    /// The address of a node; the root's is empty.
    pub fn address(&self, session: &Session, id: u32) -> String {
        let mut steps = Vec::new();
        let mut skipped = 0;
        let lineage = std::iter::successors(self.node(id), |node| self.node(node.parent));
        let named =
            |node: &OutlineNode| Some((session.label(node.frame?), node.parent, node.total));
        for (name, parent, total) in lineage.map_while(named) {
            if steps.is_empty() {
                let readable =
                    (1..=LONGEST_NAME).contains(&name.len()) && !name.contains([';', '~']);
                steps.push(if readable { name.into() } else { hashed(name) });
            } else if total as f64 >= self.made(parent).total as f64 * UNBRANCHED {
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
        let mut found = Self::ROOT;
        // A shared name leads to several nodes, and only the later steps tell which is meant.
        let mut reached = vec![Self::ROOT];
        for step in address.split(';').filter(|step| !step.is_empty()) {
            if let Some(levels) = step.strip_prefix("~~") {
                let levels = levels.parse().unwrap_or(0);
                reached =
                    reached.iter().filter_map(|at| self.descend(session, *at, levels)).collect();
                continue;
            }
            let wanted = step.strip_prefix('~').and_then(|hex| u32::from_str_radix(hex, 16).ok());
            let fits = |frame: FrameId| match wanted {
                None => session.is_called(frame, step),
                Some(hash) => has_digest(session, frame, hash),
            };
            reached = reached.iter().flat_map(|at| self.children(session, *at)).collect();
            reached.retain(|child| self.made(*child).frame.is_some_and(fits));
            // A function whose whole label fits comes before its namesakes.
            reached.order_by_key(|child| {
                let label = self.name(session, *child);
                label != step && Some(digest(label) >> 8) != wanted
            });
            let Some(first) = reached.first() else { break };
            found = *first;
        }
        found
    }

    /// The node that lies some levels further down, along the heaviest children.
    fn descend(&mut self, session: &Session, from: u32, levels: u32) -> Option<u32> {
        (0..levels).try_fold(from, |at, _| self.children(session, at).next())
    }
}
