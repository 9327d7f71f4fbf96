//! From an opcode's position to its stack of source frames.

use hashbrown::HashMap;
use perfolio_bundle::{FrameKind, StackId};

use super::sources::Sources;
use super::symbols::{CallStack, DebugInfo};
use crate::error::{Fault, Result};
use crate::reader::output::ReaderOutput;

/// The routines that the compiler adds to Brillig functions, by their debug id.
const PROCEDURES: [&str; 12] = [
    "ArrayCopy",
    "ArrayReverse",
    "VectorCopy",
    "MemCopy",
    "PrepareVectorPush(true)",
    "PrepareVectorPush(false)",
    "VectorPopFront",
    "VectorPopBack",
    "PrepareVectorInsert",
    "VectorRemove",
    "CheckMaxStackDepth",
    "ErrorWithString",
];

/// Looks up an opcode's source locations in the debug symbols, and makes a stack of them.
pub(super) struct StackResolver<'a, 'b> {
    infos: &'a [DebugInfo],
    sources: &'a mut Sources<'b>,
    /// For each Brillig function, the first symbols that cover it.
    owners: HashMap<usize, usize>,
    /// By symbols and node of their tree.
    stacks: HashMap<(usize, usize), StackId>,
}

impl<'a, 'b> StackResolver<'a, 'b> {
    pub(super) fn new(infos: &'a [DebugInfo], sources: &'a mut Sources<'b>) -> Self {
        let mut owners = HashMap::new();
        for (index, info) in infos.iter().enumerate().rev() {
            let covered = info.brillig_locations.keys().chain(info.brillig_procedure_locs.keys());
            owners.extend(covered.map(|function| (*function, index)));
        }
        Self { infos, sources, owners, stacks: HashMap::new() }
    }

    pub(super) fn acir(
        &mut self,
        function: usize,
        opcode: usize,
        output: &mut ReaderOutput<'_>,
    ) -> Result<StackId> {
        let calls = self.infos.get(function).and_then(|info| info.acir_locations.get(&opcode));
        self.expand(function, calls, output)
    }

    pub(super) fn brillig(
        &mut self,
        function: usize,
        opcode: usize,
        output: &mut ReaderOutput<'_>,
    ) -> Result<StackId> {
        let Some(owner) = self.owners.get(&function).copied() else { return Ok(StackId::EMPTY) };
        let info = &self.infos[owner];
        let calls = info.brillig_locations.get(&function).and_then(|located| located.get(&opcode));
        let stack = self.expand(owner, calls, output)?;
        let mut procedures = info.brillig_procedure_locs.get(&function).into_iter().flatten();
        let Some((id, _)) =
            procedures.find(|(_, (first, last))| (*first..=*last).contains(&opcode))
        else {
            return Ok(stack);
        };
        let name = PROCEDURES
            .get(*id)
            .map_or_else(|| format!("procedure::{id}"), |name| format!("procedure::{name}"));
        output.push_named(stack, &name, FrameKind::Guest)
    }

    fn expand(
        &mut self,
        info: usize,
        calls: Option<&CallStack>,
        output: &mut ReaderOutput<'_>,
    ) -> Result<StackId> {
        match calls {
            None => Ok(StackId::EMPTY),
            Some(CallStack::Node(node)) => self.climb(info, *node, output),
            Some(CallStack::List(locations)) => {
                locations.iter().try_fold(StackId::EMPTY, |stack, location| {
                    let frame = self.sources.frame(*location, output)?;
                    output.push(stack, frame)
                })
            }
        }
    }

    /// The stack of a node of the location tree. The tree's root, which has no parent, is no
    /// location.
    fn climb(
        &mut self,
        info: usize,
        mut at: usize,
        output: &mut ReaderOutput<'_>,
    ) -> Result<StackId> {
        let (nodes, mut unresolved) = (&self.infos[info].location_tree.locations, Vec::new());
        let mut stack = loop {
            if let Some(known) = self.stacks.get(&(info, at)) {
                break *known;
            }
            let node = nodes.get(at).filter(|_| unresolved.len() < nodes.len());
            let node = node.ok_or_else(|| {
                Fault::malformed(format!(
                    "in debug_symbols, location {at} is missing or is its own ancestor"
                ))
            })?;
            let Some(parent) = node.parent else { break StackId::EMPTY };
            unresolved.push((at, node.value));
            at = parent;
        };
        for (node, location) in unresolved.into_iter().rev() {
            let frame = self.sources.frame(location, output)?;
            stack = output.push(stack, frame)?;
            self.stacks.insert((info, node), stack);
        }
        Ok(stack)
    }
}
