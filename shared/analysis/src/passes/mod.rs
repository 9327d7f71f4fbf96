//! The pass tree and the flat pass table, joined with sampled CPU time and waits.

mod tally;
pub(crate) mod times;

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use perfolio_bundle::{ProfileKind, StackId};
use serde::{Deserialize, Serialize};

use self::tally::{Tally, add_known, infer_missing};
use crate::session::has_self_times;
use crate::tree::{ROOT, Sketch};
use crate::view::Order;
use crate::{CallTree, Distribution, Facet, ProfileInfo, Selection, Session, Weight};

/// The passes. The selected pass does not restrict them, since this is where one is chosen.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassTable {
    /// The nesting tree in preorder, siblings by total time.
    pub tree: Vec<PassRow>,
    /// One row per name, by total time. A recursive pass counts once.
    pub flat: Vec<PassRow>,
    /// The time inside any pass, or the run's where self times are not known: the base for shares.
    pub total_ns: Option<u64>,
    /// Whether a stretch of time is selected on a thinned timeline, so that short calls are missing.
    pub incomplete: bool,
    /// The selection's facets that passes cannot be selected by.
    pub ignored: Vec<Facet>,
}

/// One pass, or one place of it in the tree.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PassRow {
    /// Its name.
    pub name: String,
    /// In the tree, the position of the row around it.
    pub parent: Option<usize>,
    /// In the tree, how many passes are around it.
    pub depth: u32,
    /// How often it ran.
    pub calls: Option<u64>,
    /// Wall time, with the passes inside it.
    pub total_ns: u64,
    /// Wall time, without them.
    pub self_ns: Option<u64>,
    /// Sampled CPU time, with the passes inside it.
    pub cpu_ns: Option<u64>,
    /// Time off the CPU, with the passes inside it.
    pub waiting_ns: Option<u64>,
    /// Calls that were still open at the end.
    pub unfinished: u64,
    /// The durations of its calls.
    pub durations: Option<Distribution>,
    /// Its longest calls, longest first.
    pub slowest: Vec<SlowCall>,
    /// Its split by thread.
    pub threads: Vec<PassThread>,
}

/// One long call of a pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SlowCall {
    /// What it worked on.
    pub subject: Option<String>,
    /// The label of its run.
    pub run: String,
    /// When it began.
    pub start_ns: Option<u64>,
    /// How long it lasted.
    pub duration_ns: u64,
}

/// One thread's part of a pass.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PassThread {
    /// The thread's key in a selection.
    pub key: String,
    /// The thread's name and id.
    pub name: String,
    /// How often it ran the pass.
    pub calls: Option<u64>,
    /// Wall time, with the passes inside it.
    pub total_ns: u64,
    /// Wall time, without them.
    pub self_ns: Option<u64>,
}

impl Session {
    /// The passes under a selection.
    pub fn passes(&self, selection: &Selection) -> PassTable {
        let runs = || self.runs(selection).map(|(_, run)| run).filter(|run| !run.passes.is_empty());
        if runs().next().is_none() {
            return PassTable::default();
        }
        let threaded = runs().flat_map(|run| &run.passes).any(|pass| pass.thread.is_some());
        let supported =
            Facet::supported(runs().any(|run| !run.spans.is_empty()), threaded, false, true);
        let (selection, ignored) =
            Selection { pass: Vec::new(), ..selection.clone() }.limited_to(&supported);
        let (tree, flat) = self.pass_rows(&selection);
        let total_ns = match runs().all(has_self_times) {
            true => Some(flat.iter().filter_map(|row| row.self_ns).sum()),
            false => runs().try_fold(0u64, |sum, run| sum.checked_add(run.info.duration_ns?)),
        };
        let timed = selection.time.is_some() || selection.phase.is_some();
        PassTable {
            tree,
            flat,
            total_ns,
            incomplete: timed && runs().any(|run| run.spans.dropped > 0),
            ignored,
        }
    }

    fn pass_rows(&self, selection: &Selection) -> (Vec<PassRow>, Vec<PassRow>) {
        let selected = |(index, run)| {
            times::selected(self.tables(), run, selection)
                .into_iter()
                .map(move |pass| (index, pass))
        };
        let passes: Vec<_> = self.runs(selection).flat_map(selected).collect();
        let mut sketch = Sketch::new(self, &[]);
        passes.iter().for_each(|(_, pass)| sketch.add(pass.path, Weight::default()));
        let (tree, node_of) = sketch.merge(&self.function_of);
        let outermost = tree.outermost(&self.function_of);
        let name_of = |node: usize| self.tables().frame_name(tree.nodes[node].frame);

        let mut by_node = vec![Tally::default(); tree.nodes.len()];
        let mut by_name: HashMap<&str, Tally> = HashMap::new();
        for (run, pass) in &passes {
            let node = node_of[pass.path.index()] as usize;
            by_node[node].add(*run, pass, true);
            by_name.entry(name_of(node)).or_default().add(*run, pass, outermost[node]);
        }
        for node in infer_missing(&tree, &mut by_node) {
            if let Some(tally) = by_name.get_mut(name_of(node)).filter(|_| outermost[node]) {
                tally.times.total_ns += by_node[node].times.total_ns;
            }
        }
        for (column, kind) in [ProfileKind::Sampled, ProfileKind::Waiting].into_iter().enumerate() {
            let Some(totals) = self.joined_time(kind, selection, &tree, &node_of, &by_node) else {
                continue;
            };
            by_name.values_mut().for_each(|tally| tally.joined[column] = Some(0));
            for (node, total) in totals.into_iter().enumerate().skip(1) {
                by_node[node].joined[column] = total;
                if let Some(tally) = by_name.get_mut(name_of(node)).filter(|_| outermost[node]) {
                    tally.joined[column] = add_known(tally.joined[column], total);
                }
            }
        }

        let mut flat: Vec<PassRow> =
            by_name.iter().map(|(name, tally)| tally.row(self, name)).collect();
        flat.order_by(|a, b| (b.total_ns, &a.name).cmp(&(a.total_ns, &b.name)));
        (self.preorder(&tree, &by_node), flat)
    }

    /// Per pass node, the time that the first profile of this kind has inside it; `None` for a
    /// node that also ran in a run without that profile.
    fn joined_time(
        &self,
        kind: ProfileKind,
        selection: &Selection,
        tree: &CallTree,
        node_of: &[u32],
        tallies: &[Tally],
    ) -> Option<Vec<Option<u64>>> {
        let joins = |info: &ProfileInfo| {
            info.kind == kind && info.unit.is_time() && info.facets.contains(&Facet::Pass)
        };
        let profile = self.profiles().iter().position(joins)?;
        let mut totals = vec![0; tree.nodes.len()];
        let ignored = self.samples(profile, selection, &mut |_, sample| {
            // A pass that a thinned timeline leaves out still counts for those around it.
            let mut path = sample.pass.unwrap_or(StackId::EMPTY);
            while let (ROOT, Some((parent, _))) = (node_of[path.index()], self.tables().split(path))
            {
                path = parent;
            }
            totals[node_of[path.index()] as usize] += sample.weight;
        });
        let sampled: HashSet<usize> = self.parts(profile).map(|(run, _)| run).collect();
        let known = |(total, tally): (u64, &Tally)| {
            tally.runs.iter().all(|run| sampled.contains(run)).then_some(total)
        };
        let mut totals: Vec<_> = totals.into_iter().zip(tallies).map(known).collect();
        for node in (1..totals.len()).rev() {
            let parent = tree.nodes[node].parent as usize;
            totals[parent] = add_known(totals[parent], totals[node]);
        }
        ignored.is_empty().then_some(totals)
    }

    fn preorder(&self, tree: &CallTree, tallies: &[Tally]) -> Vec<PassRow> {
        let name_of = |node: u32| self.tables().frame_name(tree.node(node).frame);
        let mut rows: Vec<PassRow> = Vec::new();
        let mut pending = vec![(ROOT, None::<usize>)];
        while let Some((node, parent)) = pending.pop() {
            let position = (node != ROOT).then(|| {
                let depth = parent.map_or(0, |parent| rows[parent].depth + 1);
                rows.push(PassRow {
                    parent,
                    depth,
                    ..tallies[node as usize].row(self, name_of(node))
                });
                rows.len() - 1
            });
            let mut children: Vec<u32> = tree.children(node).collect();
            children.order_by_key(|child| {
                (tallies[*child as usize].times.total_ns, Reverse(name_of(*child)))
            });
            pending.extend(children.into_iter().map(|child| (child, position)));
        }
        rows
    }
}
