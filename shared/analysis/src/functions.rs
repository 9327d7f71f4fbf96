//! Self and total weight per function, and a function's callers and callees.

use std::cmp::Reverse;

use hashbrown::HashMap;
use perfolio_bundle::FrameId;

use crate::sorting::OrderByKey;
use crate::tree::ROOT;
use crate::{CallTree, NamedCaller, Session, Tier, units};

/// One function of a call tree. It holds no text, since a profile may have very many functions.
#[derive(Clone, Debug, PartialEq)]
pub struct FunctionRow {
    /// The frame of its heaviest call.
    pub frame: FrameId,
    /// The weight of the stacks that end in it.
    pub own: u64,
    /// The weight of the stacks that hold it, each counted once.
    pub total: u64,
    /// For code without symbols, the named functions that its self weight lies under.
    pub named_callers: Vec<NamedCaller>,
    /// For a function that a runtime compiles in tiers, the self weight of each.
    pub tiers: Vec<Tier>,
}

impl FunctionRow {
    fn new(sums: &Sums) -> Self {
        let (own, total) = (sums.own, sums.total);
        Self { frame: sums.frame, own, total, named_callers: Vec::new(), tiers: Vec::new() }
    }

    /// Its name, which other functions may share.
    pub fn name<'a>(&self, session: &'a Session) -> &'a str {
        session.function_name(self.frame)
    }

    /// Its [label](Session::label), which no other function has.
    pub fn label<'a>(&self, session: &'a Session) -> &'a str {
        session.label(self.frame)
    }

    /// The file name of its module; of the heaviest one, if several hold it.
    pub fn module<'a>(&self, session: &'a Session) -> Option<&'a str> {
        let tables = session.tables();
        tables.frame(self.frame).module.map(|module| units::file_name(tables.string(module)))
    }

    /// The path of its source file.
    pub fn file<'a>(&self, session: &'a Session) -> Option<&'a str> {
        let frame = session.tables().frame(self.frame);
        frame.defined_in.or(frame.file).map(|file| session.tables().string(file))
    }
}

/// Who calls a function and what it calls, heaviest first.
///
/// A row's `total` is the weight of the stacks that hold that call, each counted once. Its `own` is
/// the part in which the called one of the two is the leaf.
#[derive(Clone, Debug, Default, PartialEq)]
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
    pub(crate) own: u64,
    pub(crate) total: u64,
    heaviest: u64,
}

impl Sums {
    fn new(frame: FrameId) -> Self {
        Self { frame, own: 0, total: 0, heaviest: 0 }
    }

    fn add(&mut self, frame: FrameId, own: u64, total: Option<u64>) {
        self.own += own;
        let total = total.unwrap_or_default();
        self.total += total;
        if total > self.heaviest {
            (self.frame, self.heaviest) = (frame, total);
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
            rows.push(FunctionRow { named_callers, tiers, ..FunctionRow::new(sums) });
        }
        rows.sort_unstable_by(|a, b| {
            let by_weight = (b.own, b.total).cmp(&(a.own, a.total));
            by_weight.then_with(|| a.label(session).cmp(b.label(session)))
        });
        rows
    }

    /// The callers and callees of what [is called](Session::is_called) so. Linear in the nodes.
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
        let mut rows: Vec<_> = found.values().map(|(sums, _)| FunctionRow::new(sums)).collect();
        rows.order_by_key(|row| (Reverse(row.total), row.label(session)));
        rows
    }
}
