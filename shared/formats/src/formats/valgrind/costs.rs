//! The costs of a whole file, and how they become profiles.

use hashbrown::HashMap;
use indexmap::{IndexMap, IndexSet};
use perfolio_analysis::is_main_file;
use perfolio_bundle::{Frame, FrameKind, Invalid, Profile, StrId, ThreadId};

use super::names::without_context;
use crate::error::Result;
use crate::reader::call_graph::CallGraph;
use crate::reader::output::ReaderOutput;

/// A function as the file names it, with its context.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Function {
    pub(super) binary: Option<StrId>,
    pub(super) file: Option<StrId>,
    pub(super) name: Option<StrId>,
}

/// One line of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site {
    pub(super) function: usize,
    pub(super) file: Option<StrId>,
    pub(super) line: Option<u32>,
}

/// By site and callee, the cost of each event. Those with no callee are the site's own.
type ThreadCosts = IndexMap<(Site, Option<usize>), Vec<u64>>;

#[derive(Default)]
pub(super) struct Costs {
    functions: IndexSet<Function>,
    threads: IndexMap<Option<ThreadId>, ThreadCosts>,
    has_calls: bool,
}

/// Adds lists of costs, in which those missing at the end are zero.
pub(super) fn add_costs(sums: &mut Vec<u64>, costs: &[u64]) -> Result<()> {
    sums.resize(sums.len().max(costs.len()), 0);
    for (sum, cost) in sums.iter_mut().zip(costs) {
        *sum = sum.checked_add(*cost).ok_or(Invalid::Overflow("weights"))?;
    }
    Ok(())
}

impl Costs {
    /// The number that sites and calls know a function by.
    pub(super) fn number(&mut self, function: Function) -> usize {
        self.functions.insert_full(function).0
    }

    pub(super) fn add(
        &mut self,
        thread: Option<ThreadId>,
        site: Site,
        callee: Option<usize>,
        costs: &[u64],
    ) -> Result<()> {
        self.has_calls |= callee.is_some();
        add_costs(self.threads.entry(thread).or_default().entry((site, callee)).or_default(), costs)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.threads.is_empty()
    }

    /// Fills the events' profiles, each of which comes with the factor to its unit.
    pub(super) fn store(
        &self,
        mut profiles: Vec<(Profile, u64)>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let callees = self.callees();
        let frames = self.functions.iter().map(|function| self.frame(*function, output));
        let frames = frames.collect::<Result<Vec<_>>>()?;
        for (thread, costs) in &self.threads {
            for (event, (profile, factor)) in profiles.iter_mut().enumerate() {
                let mut graph = CallGraph::default();
                for ((Site { function, file, line }, callee), costs) in costs {
                    let Some(cost) = costs.get(event).filter(|cost| **cost > 0) else { continue };
                    let cost = cost.checked_mul(*factor).ok_or(Invalid::Overflow("weights"))?;
                    let line = output.builder.frame(Frame {
                        file: *file,
                        line: *line,
                        ..frames[*function]
                    });
                    match callee {
                        Some(callee) => graph.add_call(*function, line, callees[*callee], cost),
                        None => graph.add_own(*function, line, cost),
                    }
                }
                graph.infer_entries();
                graph.estimate(*thread, profile, output)?;
            }
        }
        if !self.has_calls {
            output.run.inform("The file lists no calls, so each stack is one function.");
        }
        output.run.profiles.extend(profiles.into_iter().map(|(profile, _)| profile));
        Ok(())
    }

    /// For each function, the one that a call to it means. Some tools leave out a callee's file, and
    /// so name a function that has no lines. If only one of that name has lines, they mean that.
    fn callees(&self) -> Vec<usize> {
        let mut has_lines = vec![false; self.functions.len()];
        for (site, _) in self.threads.values().flat_map(IndexMap::keys) {
            has_lines[site.function] = true;
        }
        let mut only_of_name = HashMap::new();
        for (number, function) in self.functions.iter().enumerate().filter(|(at, _)| has_lines[*at])
        {
            only_of_name
                .entry(function.name)
                .and_modify(|only| *only = None)
                .or_insert(Some(number));
        }
        let meant = |(number, function): (usize, &Function)| {
            only_of_name.get(&function.name).copied().flatten().unwrap_or(number)
        };
        self.functions.iter().enumerate().map(meant).collect()
    }

    /// A function's frame, without a line.
    fn frame(&self, function: Function, output: &mut ReaderOutput<'_>) -> Result<Frame> {
        let tables = output.builder.tables();
        // Cachegrind gives only the file of each line. Callgrind gives that of a function's first
        // instruction, which may have been inlined from a header.
        let defined_in =
            function.file.filter(|file| self.has_calls && is_main_file(tables.string(*file)));
        let name = match function.name.map(|name| tables.string(name)) {
            Some(name) if self.has_calls => without_context(name).to_owned(),
            Some(name) => name.to_owned(),
            None => "[unknown]".to_owned(),
        };
        let name = output.string(&name)?;
        Ok(Frame { module: function.binary, defined_in, ..Frame::new(name, FrameKind::Native) })
    }
}
