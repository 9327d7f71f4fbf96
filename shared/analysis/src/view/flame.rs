//! The boxes of a flamegraph that a viewport can show. Its cost follows the pixels, not the nodes.

use std::ops::Range;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind};
use serde::{Deserialize, Serialize};

use super::{Matches, Outline, short_name};
use crate::{Session, Weight, units};

/// The part of a flamegraph that is on screen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Viewport {
    /// The visible part of the whole width, which is `0.0..1.0`.
    pub span: Range<f64>,
    /// The visible depths; the root's is 0.
    pub rows: Range<u32>,
    /// How many boxes may lie side by side: the width in pixels over the least width of a box.
    pub columns: u32,
}

/// What a box or block says and is coloured by.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    /// The function's name.
    pub name: String,
    /// Its [`short_name`], when that differs.
    pub short: Option<String>,
    /// Its module's file name.
    pub module: Option<String>,
    /// What it stands for.
    pub kind: FrameKind,
    /// Whether it was inlined.
    pub inlined: bool,
}

/// The labels of one picture, each sent once.
#[derive(Default)]
pub(super) struct Labels {
    pub(super) list: Vec<Label>,
    positions: HashMap<FrameId, u32>,
}

impl Labels {
    pub(super) fn of(&mut self, session: &Session, id: FrameId) -> u32 {
        *self.positions.entry(id).or_insert_with(|| {
            let tables = session.tables();
            let (frame, name) = (tables.frame(id), tables.frame_name(id));
            self.list.push(Label {
                name: name.into(),
                short: Some(short_name(name)).filter(|short| short != name),
                module: frame.module.map(|module| units::file_name(tables.string(module)).into()),
                kind: frame.kind,
                inlined: frame.inlined,
            });
            self.list.len() as u32 - 1
        })
    }
}

/// One node, or a run of siblings too thin to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FlameBox {
    /// Its node in the outline; for thin siblings, their parent.
    pub node: u32,
    /// Its row.
    pub depth: u32,
    /// The weight to its left.
    pub start: u64,
    /// Its weight, which is its width.
    pub total: Weight,
    /// Its self weight.
    pub own: Weight,
    /// Its position in [`Flame::labels`]; `None` for the root (depth 0) and for thin siblings.
    pub label: Option<u32>,
    /// Whether the search matches it.
    pub matched: bool,
}

/// One picture.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Flame {
    /// The boxes, parents before children.
    pub boxes: Vec<FlameBox>,
    /// Their labels.
    pub labels: Vec<Label>,
    /// Whether there are boxes past the last row asked for.
    pub continues: bool,
}

impl Outline {
    /// The boxes in a viewport.
    pub fn flame(
        &mut self,
        session: &Session,
        viewport: &Viewport,
        matches: Option<&Matches>,
    ) -> Flame {
        let whole = self.made(Self::ROOT).total.all as f64;
        let (left, right) = (viewport.span.start * whole, viewport.span.end * whole);
        let thinnest = (right - left) / f64::from(viewport.columns.max(1));
        let (mut flame, mut labels) = (Flame::default(), Labels::default());
        let mut pending = vec![Self::ROOT];
        while let Some(id) = pending.pop() {
            let node = self.made(id);
            let (depth, start, total, own) = (node.depth, node.start, node.total, node.own);
            if depth >= viewport.rows.end {
                flame.continues = true;
                continue;
            }
            if depth >= viewport.rows.start {
                let matched =
                    node.frame.zip(matches).is_some_and(|(frame, matches)| matches.contains(frame));
                let label = node.frame.map(|frame| labels.of(session, frame));
                flame.boxes.push(FlameBox { node: id, depth, start, total, own, label, matched });
            }
            let mut children = self.children(session, id);
            let end = children
                .clone()
                .last()
                .map_or(start, |last| self.made(last).start + self.made(last).total.all);
            let is_thin = |child: u32| (self.made(child).total.all as f64) < thinnest;
            while let Some(child) =
                children.next().filter(|child| (self.made(*child).start as f64) < right)
            {
                let start = self.made(child).start;
                if is_thin(child) {
                    if (end - start) as f64 >= thinnest
                        && end as f64 > left
                        && viewport.rows.contains(&(depth + 1))
                    {
                        let (total, own) =
                            (Weight { all: end - start, before: 0 }, Weight::default());
                        flame.boxes.push(FlameBox {
                            node: id,
                            depth: depth + 1,
                            start,
                            total,
                            own,
                            label: None,
                            matched: false,
                        });
                    }
                    break;
                }
                if (start + self.made(child).total.all) as f64 > left {
                    pending.push(child);
                }
            }
        }
        Flame { labels: labels.list, ..flame }
    }
}
