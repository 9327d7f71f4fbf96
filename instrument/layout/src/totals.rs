//! One thread's records, decoded. Names and parents are positions in the lists of [`Totals`].

use crate::{Distribution, v1};

/// All that one thread counted. Every position in it is valid, and parents come before children.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// The names that everything else points to.
    pub names: Vec<String>,
    /// The thread's name.
    pub thread: String,
    /// Its process's name.
    pub process: String,
    /// The pass tree.
    pub passes: Vec<PassNode>,
    /// The tree of guest stacks.
    pub frames: Vec<GuestFrame>,
    /// The ops counted in those stacks.
    pub ops: Vec<OpCell>,
    /// The name of the ops' unit.
    pub unit: Option<usize>,
    /// Guest source files: the name of the path, and the text.
    pub sources: Vec<(usize, String)>,
    /// The callsites.
    pub callsites: Vec<Callsite>,
    /// The program's own instruments.
    pub metrics: Vec<Metric>,
    /// The histograms of passes and metrics.
    pub distributions: Vec<Distribution>,
    /// What went wrong.
    pub faults: Faults,
}

/// One node of the pass tree.
#[derive(Clone, Debug)]
pub struct PassNode {
    /// The pass around it.
    pub parent: Option<usize>,
    /// Its name.
    pub name: usize,
    /// How many calls began.
    pub calls: u64,
    /// Its wall time.
    pub total_ns: u64,
    /// The distribution of its finished calls.
    pub durations: usize,
    /// Its longest finished calls.
    pub slowest: Vec<Instance>,
    /// The call that is open; its duration is 0 until [`Totals::close`].
    pub open: Option<Instance>,
    /// How often it ended while a pass inside it was open.
    pub early_ends: u64,
    /// Its own part of each [counter](v1::PASS_COUNTERS) that its thread could count.
    pub counts: [Option<u64>; v1::PASS_COUNTERS],
    pub(crate) depth: u32,
}

/// One call of a pass.
#[derive(Clone, Debug)]
pub struct Instance {
    /// When it began.
    pub start: u64,
    /// How long it lasted.
    pub duration_ns: u64,
    /// What it worked on; empty for nothing.
    pub subject: String,
}

/// One node of the tree of guest stacks.
#[derive(Clone, Debug)]
pub struct GuestFrame {
    /// Its caller.
    pub parent: Option<usize>,
    /// Its procedure's name.
    pub name: usize,
    /// The name of its source file.
    pub file: Option<usize>,
    /// Its line.
    pub line: Option<u32>,
    pub(crate) depth: u32,
}

/// The count of one op in one guest stack.
#[derive(Clone, Debug)]
pub struct OpCell {
    /// The stack's innermost frame.
    pub frame: Option<usize>,
    /// The op's name.
    pub name: usize,
    /// Its weighted count.
    pub count: u64,
    /// What scopes call the op.
    pub id: Option<u32>,
}

/// One callsite.
#[derive(Clone, Debug)]
pub struct Callsite {
    /// The caller's name.
    pub caller: usize,
    /// Which of its calls this is.
    pub id: i64,
    /// The calls, then for each argument its unique evaluations and all its evaluations.
    pub counts: Vec<u64>,
}

/// A counter or a histogram that the program named.
#[derive(Clone, Debug)]
pub struct Metric {
    /// Its name.
    pub name: usize,
    /// Its unit's name.
    pub unit: usize,
    /// A counter's sum.
    pub sum: u64,
    /// A histogram's distribution.
    pub values: Option<usize>,
}

/// The counts of a `FAULTS` record, in its order.
pub type Faults = [u64; 5];

impl Totals {
    /// Counts the open passes up to `end`. Call it once.
    pub fn close(&mut self, end: u64) {
        for node in &mut self.passes {
            if let Some(open) = &mut node.open {
                open.duration_ns = end.saturating_sub(open.start);
                // The start may have been read one call before the timer. Its error cancels out
                // in the timer's own signed 63-bit arithmetic.
                let timer = (node.total_ns.wrapping_add(open.duration_ns) << 1) as i64;
                node.total_ns = timer.max(0) as u64 >> 1;
            }
        }
    }

    /// Each pass node's time without that of its children.
    pub fn self_times(&self) -> Vec<u64> {
        let mut times: Vec<u64> = self.passes.iter().map(|node| node.total_ns).collect();
        for node in &self.passes {
            if let Some(parent) = node.parent {
                times[parent] = times[parent].saturating_sub(node.total_ns);
            }
        }
        times
    }

    /// Leaves what was counted after `earlier`, the same thread's totals closed at time `then`.
    pub fn subtract(&mut self, earlier: &Self, then: u64) {
        let less = |count: &mut u64, earlier: u64| *count = count.saturating_sub(earlier);
        for (node, old) in self.passes.iter_mut().zip(&earlier.passes) {
            less(&mut node.calls, old.calls);
            less(&mut node.total_ns, old.total_ns);
            less(&mut node.early_ends, old.early_ends);
            for (count, old) in node.counts.iter_mut().zip(old.counts) {
                count.iter_mut().for_each(|count| less(count, old.unwrap_or(0)));
            }
            node.slowest.retain(|call| call.start.saturating_add(call.duration_ns) > then);
        }
        for (cell, old) in self.ops.iter_mut().zip(&earlier.ops) {
            less(&mut cell.count, old.count);
        }
        for (site, old) in self.callsites.iter_mut().zip(&earlier.callsites) {
            site.counts.iter_mut().zip(&old.counts).for_each(|(count, old)| less(count, *old));
        }
        for (metric, old) in self.metrics.iter_mut().zip(&earlier.metrics) {
            less(&mut metric.sum, old.sum);
        }
        for (values, old) in self.distributions.iter_mut().zip(&earlier.distributions) {
            values.subtract(old);
        }
        self.faults.iter_mut().zip(earlier.faults).for_each(|(count, old)| less(count, old));
    }
}
