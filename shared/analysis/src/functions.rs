//! Self and total weight per function, and a function's callers and callees.

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::{FrameId, FrameKind};
use serde::{Deserialize, Serialize};

use crate::tree::ROOT;
use crate::{CallTree, NamedCaller, Session, Tier, Weight, units};

/// One function of a call tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionRow {
    /// Its name.
    pub name: String,
    /// Its [label](Session::label), which no other function has.
    pub label: String,
    /// The file name of its module; of the heaviest one, if several hold it.
    pub module: Option<String>,
    /// The path of its source file.
    pub file: Option<String>,
    /// What it stands for.
    pub kind: FrameKind,
    /// The weight of the stacks that end in it.
    pub own: u64,
    /// The weight of the stacks that hold it, each counted once.
    pub total: u64,
    /// For code without symbols, the named functions that its self weight lies under.
    pub named_callers: Vec<NamedCaller>,
    /// For a function that a runtime compiles in tiers, the self weight of each.
    pub tiers: Vec<Tier>,
}

/// Who calls a function and what it calls, heaviest first.
///
/// A row's `total` is the weight of the stacks that hold that call, each counted once. Its `own` is
/// the part in which the called one of the two is the leaf.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Neighbours {
    /// The functions that call it.
    pub callers: Vec<FunctionRow>,
    /// The functions that it calls.
    pub callees: Vec<FunctionRow>,
}

/// The sums for one key, with the frame of its heaviest node.
#[derive(Clone, Copy)]
pub(crate) struct Sums {
    pub(crate) frame: FrameId,
    pub(crate) own: Weight,
    pub(crate) total: Weight,
    heaviest: u64,
}

impl Sums {
    fn new(frame: FrameId) -> Self {
        Self { frame, own: Weight::default(), total: Weight::default(), heaviest: 0 }
    }

    fn add(&mut self, frame: FrameId, own: Weight, total: Option<Weight>) {
        self.own += own;
        let total = total.unwrap_or_default();
        self.total += total;
        if total.all > self.heaviest {
            (self.frame, self.heaviest) = (frame, total.all);
        }
    }
}

impl CallTree {
    /// Every function, by self weight, then total, then name. Linear in the nodes.
    pub fn functions(&self, session: &Session) -> Vec<FunctionRow> {
        let all = self.sums(&session.function_of);
        let has_unnamed = all.iter().any(|sums| session.is_unnamed(sums.frame));
        let mut callers = if has_unnamed { self.named_callers(session) } else { HashMap::new() };
        let mut rows = Vec::with_capacity(all.len());
        for sums in &all {
            let named_callers = callers.remove(&session.function(sums.frame)).unwrap_or_default();
            let tiered = self.tiered.get(&session.function(sums.frame));
            let tiers = session.tiers(tiered.into_iter().flatten().copied());
            rows.push(FunctionRow { named_callers, tiers, ..row(session, sums) });
        }
        rows.sort_unstable_by(|a, b| (b.own, b.total, &a.label).cmp(&(a.own, a.total, &b.label)));
        rows
    }

    /// The callers and callees of what [is called](Session::is_called) by this name. Linear in the nodes.
    pub fn neighbours(&self, session: &Session, name: &str) -> Neighbours {
        let is_it = |frame: FrameId| session.is_called(frame, name);
        Neighbours {
            callers: self.calls(session, |caller, callee| is_it(callee).then_some(caller)),
            callees: self.calls(session, |caller, callee| is_it(caller).then_some(callee)),
        }
    }

    pub(crate) fn sums(&self, key_of: &[FrameId]) -> Vec<Sums> {
        let mut sums = vec![None; key_of.len()];
        for (node, outermost) in self.nodes.iter().zip(self.outermost(key_of)).skip(1) {
            let sums =
                sums[key_of[node.frame.index()].index()].get_or_insert(Sums::new(node.frame));
            sums.add(node.frame, node.own, outermost.then_some(node.total));
        }
        sums.into_iter().flatten().collect()
    }

    /// Sums the calls for which `neighbour` gives a frame, by that frame's function.
    fn calls(
        &self,
        session: &Session,
        neighbour: impl Fn(FrameId, FrameId) -> Option<FrameId>,
    ) -> Vec<FunctionRow> {
        enum Step {
            Enter(u32),
            Leave(FrameId),
        }
        let mut found: HashMap<FrameId, (Sums, u32)> = HashMap::new();
        let mut steps: Vec<Step> = self.children(ROOT).map(Step::Enter).collect();
        while let Some(step) = steps.pop() {
            let id = match step {
                Step::Enter(id) => id,
                Step::Leave(function) => {
                    found.entry(function).and_modify(|(_, open)| *open -= 1);
                    continue;
                }
            };
            let node = self.node(id);
            if node.parent != ROOT
                && let Some(frame) = neighbour(self.node(node.parent).frame, node.frame)
            {
                let (sums, open) =
                    found.entry(session.function(frame)).or_insert((Sums::new(frame), 0));
                sums.add(frame, node.own, (*open == 0).then_some(node.total));
                *open += 1;
                steps.push(Step::Leave(session.function(frame)));
            }
            steps.extend(self.children(id).map(Step::Enter));
        }
        let mut rows: Vec<_> = found.values().map(|(sums, _)| row(session, sums)).collect();
        rows.sort_by(|a, b| (Reverse(a.total), &a.label).cmp(&(Reverse(b.total), &b.label)));
        rows
    }
}

fn row(session: &Session, sums: &Sums) -> FunctionRow {
    let tables = session.tables();
    let frame = tables.frame(sums.frame);
    FunctionRow {
        name: session.function_name(sums.frame).into(),
        label: session.label(sums.frame).into(),
        module: frame.module.map(|module| units::file_name(tables.string(module)).into()),
        file: frame.defined_in.or(frame.file).map(|file| tables.string(file).into()),
        kind: frame.kind,
        own: sums.own.all,
        total: sums.total.all,
        named_callers: Vec::new(),
        tiers: Vec::new(),
    }
}
