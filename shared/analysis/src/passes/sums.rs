//! Adding up pass totals over threads and runs: by place in the tree of passes, and by name.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashSet;
use perfolio_bundle::{MemoryProfile, PassCounter, StackId, ThreadId, ThreadTime};

use super::rows::{PassCount, PassRow, PassTable, RowSource, Times, add_known};
use super::selected::empty_table;
use crate::session::has_self_times;
use crate::sorting::OrderByKey;
use crate::tree::{ROOT, Sketch};
use crate::{CallTree, Facet, ProfileInfo, Selection, Session};

impl Session {
    /// The passes under a selection, as a tree and by name.
    pub fn passes(&self, selection: &Selection) -> PassTable {
        let sums = NodeSums::new(self, selection);
        PassTable { tree: sums.tree_rows(), flat: sums.flat_rows(), ..sums.table }
    }

    /// Like [`Session::passes`], with the tree left empty.
    pub fn passes_by_name(&self, selection: &Selection) -> PassTable {
        let sums = NodeSums::new(self, selection);
        PassTable { flat: sums.flat_rows(), ..sums.table }
    }

    /// The tree of [`Session::passes`] alone.
    pub(crate) fn pass_tree(&self, selection: &Selection) -> Vec<PassRow> {
        NodeSums::new(self, selection).tree_rows()
    }
}

/// The selected pass totals, sorted into the nodes of the tree of passes. Each list is by node.
struct NodeSums<'a> {
    session: &'a Session,
    /// The table, still without rows.
    table: PassTable,
    tree: CallTree,
    is_outermost: Vec<bool>,
    /// The node's part of the table's sources.
    sources: Vec<Range<u32>>,
    total_ns: Vec<u64>,
    /// CPU time, waiting time, wall share, allocated bytes and freed bytes. Each is empty when no profile has
    /// it by pass.
    sampled: [Vec<Option<u64>>; 5],
    /// The counters that passes have of their own.
    counted: Vec<(PassCounter, Vec<Option<u64>>)>,
}

impl<'a> NodeSums<'a> {
    fn new(session: &'a Session, selection: &Selection) -> Self {
        let (mut table, selection) = empty_table(session, selection);
        let all_times = || {
            table.runs.iter().enumerate().flat_map(|(at, (run, times))| {
                times
                    .iter(&session.bundle().runs()[*run])
                    .map(move |(position, pass)| (at, position, pass))
            })
        };
        let mut sketch = Sketch::new(session, &[]);
        all_times().for_each(|(_, _, pass)| sketch.add(pass.path, Default::default()));
        let (tree, node_of) = sketch.merge(&session.function_of);
        let is_outermost = tree.outermost(&session.function_of);

        let (mut sources, mut total_ns) = (Vec::new(), vec![0; tree.nodes.len()]);
        for (run, position, pass) in all_times() {
            let node = node_of[pass.path.index()];
            total_ns[node as usize] += pass.total_ns;
            let is_outermost = is_outermost[node as usize];
            sources.push(RowSource {
                run: run as u32,
                position: position as u32,
                node,
                is_outermost,
            });
        }
        sources
            .order_by_key(|source| (session.function(tree.node(source.node).frame), source.node));
        let (mut ranges, mut start) = (vec![0..0; tree.nodes.len()], 0);
        for of_node in sources.chunk_by(|a, b| a.node == b.node) {
            let end = start + of_node.len() as u32;
            ranges[of_node[0].node as usize] = start..end;
            start = end;
        }
        table.sources = sources;

        let mut sums = Self {
            session,
            table,
            tree,
            is_outermost,
            sources: ranges,
            total_ns,
            sampled: Default::default(),
            counted: Vec::new(),
        };
        sums.infer_missing_totals();
        let by_pass = |info: &ProfileInfo| info.facets.contains(&Facet::Pass);
        let time = |of| session.profiles().iter().position(|it| it.measures(of) && by_pass(it));
        let memory =
            |sort| session.memory_profile(sort).filter(|at| by_pass(&session.profiles()[*at]));
        let profiles = [
            time(ThreadTime::OnCpu),
            time(ThreadTime::OffCpu),
            session.wall_share().filter(|at| by_pass(&session.profiles()[*at])),
            memory(MemoryProfile::Allocated),
            memory(MemoryProfile::Freed),
        ];
        sums.sampled = profiles.map(|profile| {
            profile.and_then(|at| sums.weights(at, &selection, &node_of)).unwrap_or_default()
        });
        sums.hide_unseen_heaps();
        for (profile, info) in session.profiles().iter().enumerate() {
            let Some(counter) = PassCounter::of_profile(&info.name) else { continue };
            let Some(totals) = sums.weights(profile, &selection, &node_of) else { continue };
            if counter == PassCounter::CpuTime {
                sums.sampled[0].clone_from(&totals);
            }
            sums.counted.push((counter, totals));
        }
        sums.table.total_ns = sums.time_in_passes();
        sums
    }

    fn sources_in(&self, range: &Range<u32>) -> &[RowSource] {
        &self.table.sources[range.start as usize..range.end as usize]
    }

    fn name(&self, node: u32) -> &'a str {
        self.session.tables().frame_name(self.tree.node(node).frame)
    }

    /// A pass known only by those inside it, as on a thinned timeline, lasted at least as long as
    /// they did.
    fn infer_missing_totals(&mut self) {
        for (id, node) in self.tree.nodes.iter().enumerate().skip(1).rev() {
            let parent = node.parent as usize;
            if self.sources[parent].is_empty() {
                self.total_ns[parent] += self.total_ns[id];
            }
        }
    }

    /// In a program with an allocator of its own, a pass without a sampled allocation was not measured.
    fn hide_unseen_heaps(&mut self) {
        let runs = self.session.bundle().runs();
        let process = |run: usize, thread: ThreadId| (run, runs[run].threads[thread.index()].pid);
        let mut unseen = HashSet::new();
        for (run, _) in &self.table.runs {
            let outside = runs[*run].memory.iter().filter(|it| it.is_mostly_outside_heap());
            unseen.extend(outside.map(|it| process(*run, it.thread)));
        }
        let [.., allocated, freed] = &mut self.sampled;
        for source in self.table.sources.iter().filter(|_| !unseen.is_empty()) {
            let ((run, pass), node) =
                (self.table.source(self.session, *source), source.node as usize);
            if pass.thread.is_some_and(|thread| unseen.contains(&process(run, thread)))
                && allocated.get(node) == Some(&Some(0))
            {
                allocated[node] = None;
                freed.get_mut(node).map(Option::take);
            }
        }
    }

    /// The base for shares: all self times, or the runs' wall time where those are not known.
    fn time_in_passes(&self) -> Option<u64> {
        let runs = || self.table.runs.iter().map(|(run, _)| &self.session.bundle().runs()[*run]);
        if self.table.runs.is_empty() {
            return None;
        }
        if !runs().all(has_self_times) {
            return runs().try_fold(0u64, |sum, run| sum.checked_add(run.info.duration_ns?));
        }
        Some(self.sources_by_name().filter_map(|sources| self.times(&sources).self_ns).sum())
    }

    /// Per node, the weight that a profile has inside that pass; `None` for a node that also ran in
    /// a run without that profile.
    fn weights(
        &self,
        profile: usize,
        selection: &Selection,
        node_of: &[u32],
    ) -> Option<Vec<Option<u64>>> {
        let session = self.session;
        if self.table.sources.is_empty() {
            return None;
        }
        let mut totals = vec![Some(0); self.tree.nodes.len()];
        let ignored = session.samples(profile, selection, &mut |_, sample| {
            // A pass that a thinned timeline leaves out still counts for those around it.
            let mut path = sample.pass.unwrap_or(StackId::EMPTY);
            while let (ROOT, Some((parent, _))) =
                (node_of[path.index()], session.tables().split(path))
            {
                path = parent;
            }
            let total = &mut totals[node_of[path.index()] as usize];
            *total = add_known(*total, Some(sample.weight));
        });
        let sampled: HashSet<usize> = session.parts(profile).map(|(run, _)| run).collect();
        for source in &self.table.sources {
            let (run, pass) = self.table.source(session, *source);
            // A pass whose calls are not known comes from a table, which has no times of day.
            if !sampled.contains(&run) || pass.calls.is_none() && pass.durations.is_none() {
                totals[source.node as usize] = None;
            }
        }
        for node in (1..totals.len()).rev() {
            let parent = self.tree.nodes[node].parent as usize;
            totals[parent] = add_known(totals[parent], totals[node]);
        }
        ignored.is_empty().then_some(totals)
    }

    fn sampled_in(&self, node: usize) -> [Option<u64>; 5] {
        self.sampled.each_ref().map(|by_node| by_node.get(node).copied().flatten())
    }

    /// The counters of some nodes together. The total of one inside another of its pass counts once.
    fn counts(&self, nodes: &[u32], is_by_name: bool) -> Vec<PassCount> {
        let count = |(counter, totals): &(PassCounter, Vec<Option<u64>>)| {
            let mut sum = PassCount { counter: *counter, total: 0, own: 0 };
            for &node in nodes {
                let total = totals[node as usize]?;
                let inside: Option<u64> =
                    self.tree.children(node).map(|it| totals[it as usize]).sum();
                sum.own += total - inside?;
                if !is_by_name || self.is_outermost[node as usize] {
                    sum.total += total;
                }
            }
            Some(sum)
        };
        self.counted.iter().filter_map(count).collect()
    }

    /// The nodes of some sources; none if no pass has counters.
    fn counted_nodes(&self, sources: &Range<u32>) -> Vec<u32> {
        let sources = if self.counted.is_empty() { &[] } else { self.sources_in(sources) };
        sources.chunk_by(|a, b| a.node == b.node).map(|of_node| of_node[0].node).collect()
    }

    /// The calls and self time of some sources.
    fn times(&self, sources: &Range<u32>) -> Times {
        let mut times = Times::ZERO;
        for source in self.sources_in(sources) {
            times.add(self.table.source(self.session, *source).1, false);
        }
        times
    }

    /// For each pass name, its part of the table's sources.
    fn sources_by_name(&self) -> impl Iterator<Item = Range<u32>> {
        let pass = |source: &RowSource| self.session.function(self.tree.node(source.node).frame);
        let mut end = 0;
        self.table.sources.chunk_by(move |a, b| pass(a) == pass(b)).map(move |of_name| {
            let start = end;
            end += of_name.len() as u32;
            start..end
        })
    }

    fn flat_rows(&self) -> Vec<PassRow> {
        let pass_of = |node: u32| self.session.function(self.tree.node(node).frame).index();
        let mut rows = Vec::with_capacity(self.sources_by_name().count());
        let mut row_of_pass = vec![None; self.session.function_of.len()];
        for sources in self.sources_by_name() {
            let (node, times) = (self.sources_in(&sources)[0].node, self.times(&sources));
            row_of_pass[pass_of(node)] = Some(rows.len() as u32);
            rows.push(PassRow {
                name: self.name(node).into(),
                parent: None,
                depth: 0,
                calls: times.calls,
                total_ns: 0,
                self_ns: times.self_ns,
                cpu_ns: Some(0),
                waiting_ns: Some(0),
                wall_share_ns: Some(0),
                allocated_bytes: Some(0),
                freed_bytes: Some(0),
                counts: self.counts(&self.counted_nodes(&sources), true),
                sources,
                is_in_tree: false,
            });
        }
        for node in (1..self.tree.nodes.len()).filter(|node| self.is_outermost[*node]) {
            let Some(at) = row_of_pass[pass_of(node as u32)] else { continue };
            let row = &mut rows[at as usize];
            row.total_ns += self.total_ns[node];
            let PassRow { cpu_ns, waiting_ns, wall_share_ns, allocated_bytes, freed_bytes, .. } =
                row;
            let sums = [cpu_ns, waiting_ns, wall_share_ns, allocated_bytes, freed_bytes];
            for (sum, weight) in sums.into_iter().zip(self.sampled_in(node)) {
                *sum = add_known(*sum, weight);
            }
        }
        rows.iter_mut().for_each(|row| self.table.hide_unsampled(self.session, row));
        rows.order_by(|a, b| (b.total_ns, &a.name).cmp(&(a.total_ns, &b.name)));
        rows
    }

    fn tree_rows(&self) -> Vec<PassRow> {
        let mut rows: Vec<PassRow> = Vec::with_capacity(self.tree.nodes.len() - 1);
        let mut pending = vec![(ROOT, None::<usize>)];
        while let Some((node, parent)) = pending.pop() {
            let mut position = None;
            if node != ROOT {
                position = Some(rows.len());
                let depth = parent.map_or(0, |parent| rows[parent].depth + 1);
                let mut row = self.tree_row(node as usize, parent, depth);
                self.table.hide_unsampled(self.session, &mut row);
                rows.push(row);
            }
            let mut children: Vec<u32> = self.tree.children(node).collect();
            children
                .order_by_key(|child| (self.total_ns[*child as usize], Reverse(self.name(*child))));
            pending.extend(children.into_iter().map(|child| (child, position)));
        }
        rows
    }

    fn tree_row(&self, node: usize, parent: Option<usize>, depth: u32) -> PassRow {
        let sources = self.sources[node].clone();
        let [cpu_ns, waiting_ns, wall_share_ns, allocated_bytes, freed_bytes] =
            self.sampled_in(node);
        let times = (!sources.is_empty()).then(|| self.times(&sources));
        PassRow {
            name: self.name(node as u32).into(),
            parent,
            depth,
            calls: times.and_then(|times| times.calls),
            total_ns: self.total_ns[node],
            self_ns: times.and_then(|times| times.self_ns),
            cpu_ns,
            waiting_ns,
            wall_share_ns,
            allocated_bytes,
            freed_bytes,
            counts: self.counts(&[node as u32], false),
            sources,
            is_in_tree: true,
        }
    }
}
