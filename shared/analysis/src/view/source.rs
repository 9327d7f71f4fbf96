//! Cost per source file and line.

use std::hash::Hash;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind, Partial, SourceFile};
use serde::{Deserialize, Serialize};

use crate::functions::Sums;
use crate::session::frame_ids;
use crate::sorting::OrderByKey;
use crate::{Selection, Session, Transform};

/// One embedded file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceEntry {
    /// Its path.
    pub path: String,
    /// The weight of the stacks that end in it.
    pub own: u64,
    /// The weight of the stacks that pass through it.
    pub total: u64,
    /// Whether a link has folded some of those weights away.
    pub is_partial: bool,
}

/// One line that has a cost.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LineCost {
    /// Its number, from 1.
    pub line: u32,
    /// The weight of the stacks that end on it; an op, and the host code beneath it, count for the
    /// line that runs it.
    pub own: u64,
    /// The weight of the stacks that pass through it.
    pub total: u64,
    /// Whether a link has folded some of those weights away.
    pub is_partial: bool,
}

/// One file's text and costs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SourceText {
    /// The whole text.
    pub text: String,
    /// The lines that have a cost, ascending.
    pub lines: Vec<LineCost>,
    /// The weight of the whole selection.
    pub total: u64,
}

impl Session {
    /// The embedded files, by self weight and then total.
    pub fn source_files(
        &self,
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
    ) -> Vec<SourceEntry> {
        let (sums, _) =
            self.costs_by(|id| self.tables().frame(id).file, profile, selection, transforms);
        let costs: HashMap<_, _> =
            sums.iter().map(|sums| (self.tables().frame(sums.frame).file, sums)).collect();
        let entry = |source: &SourceFile| {
            let sums = costs.get(&Some(source.path));
            let (own, total) = sums.map_or((0, 0), |sums| (sums.own, sums.total));
            let is_partial =
                sums.map_or(self.is_folded(), |it| self.is_partial(it.frame, Partial::FILE));
            SourceEntry { path: self.tables().string(source.path).into(), own, total, is_partial }
        };
        let mut entries: Vec<SourceEntry> = self.bundle().sources().iter().map(entry).collect();
        entries.order_by_key(|entry| std::cmp::Reverse((entry.own, entry.total)));
        entries
    }

    /// An embedded file with the cost of its lines.
    pub fn source(
        &self,
        path: &str,
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
    ) -> Option<SourceText> {
        let source = self
            .bundle()
            .sources()
            .iter()
            .find(|source| self.tables().string(source.path) == path)?;
        let line_of = |id: FrameId| {
            let frame = self.tables().frame(id);
            frame.line.filter(|_| frame.file == Some(source.path))
        };
        let (sums, total) = self.costs_by(line_of, profile, selection, transforms);
        let cost = |sums: &Sums| {
            Some(LineCost {
                line: line_of(sums.frame)?,
                own: sums.own,
                total: sums.total,
                is_partial: self.is_partial(sums.frame, Partial::LINE),
            })
        };
        let mut lines: Vec<LineCost> = sums.iter().filter_map(cost).collect();
        lines.order_by_key(|cost| cost.line);
        Some(SourceText { text: source.text.clone(), lines, total })
    }

    pub(crate) fn costs_by<K: Hash + Eq>(
        &self,
        key: impl Fn(FrameId) -> Option<K>,
        profile: usize,
        selection: &Selection,
        transforms: &[Transform],
    ) -> (Vec<Sums>, u64) {
        let tables = self.tables();
        let is_op =
            |id: FrameId| tables.frame(id).kind == FrameKind::Op && tables.frame(id).file.is_none();
        // The host's work for a guest is the cost of the guest's line, as that of an op is.
        let is_guest_time = self.guest_time() == Some(profile);
        let is_guest = |id: FrameId| is_guest_time && tables.frame(id).kind == FrameKind::Guest;
        let mut first = HashMap::new();
        let key_of: Vec<FrameId> = frame_ids(tables)
            .map(|id| {
                *first.entry((key(id), is_op(id), is_guest(id), self.is_other(id))).or_insert(id)
            })
            .collect();
        let mut tree = self.tree_by(&key_of, profile, selection, transforms);
        let mut is_in_guest = vec![false; tree.nodes.len()];
        let mut is_in_op = is_in_guest.clone();
        for (id, node) in tree.nodes.iter().enumerate().skip(1) {
            // Above an op, what a link has folded may hold other lines of the guest.
            let hides_guest = self.is_other(node.frame) && !is_in_op[node.parent as usize];
            is_in_guest[id] =
                is_guest(node.frame) || is_in_guest[node.parent as usize] && !hides_guest;
            is_in_op[id] = is_op(node.frame) || is_in_op[node.parent as usize];
        }
        for id in (1..tree.nodes.len()).rev() {
            let (frame, parent) = (tree.nodes[id].frame, tree.nodes[id].parent);
            if is_op(frame) || is_in_guest[id] && !is_guest(frame) {
                let own = std::mem::take(&mut tree.nodes[id].own);
                tree.nodes[parent as usize].own += own;
            }
        }
        (tree.sums(&key_of), tree.total())
    }
}
