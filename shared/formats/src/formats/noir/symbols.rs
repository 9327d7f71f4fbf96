//! The shape of an artifact's `debug_symbols`.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::bytecode::{Function, Program};

#[derive(Deserialize)]
pub(super) struct Symbols {
    pub(super) debug_infos: Vec<DebugInfo>,
}

/// The symbols of one ACIR function and of the Brillig functions that it calls.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct DebugInfo {
    #[serde(alias = "locations")]
    pub(super) acir_locations: BTreeMap<usize, CallStack>,
    pub(super) brillig_locations: BTreeMap<usize, BTreeMap<usize, CallStack>>,
    pub(super) location_tree: Tree,
    /// The first and last opcode of each procedure in each function.
    pub(super) brillig_procedure_locs: BTreeMap<usize, BTreeMap<usize, (usize, usize)>>,
}

#[derive(Default, Deserialize)]
pub(super) struct Tree {
    pub(super) locations: Vec<Node>,
}

#[derive(Deserialize)]
pub(super) struct Node {
    pub(super) parent: Option<usize>,
    pub(super) value: Location,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub(super) file: u32,
    pub(super) span: ByteRange,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, Hash)]
pub(super) struct ByteRange {
    pub(super) start: usize,
    pub(super) end: usize,
}

pub(super) enum CallStack {
    Node(usize),
    /// Old versions have no tree. Outermost first.
    List(Vec<Location>),
}

impl<'de> Deserialize<'de> for CallStack {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = CallStack;

            fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str("a node of the location tree or a list of locations")
            }

            fn visit_u64<E>(self, node: u64) -> Result<CallStack, E> {
                Ok(CallStack::Node(node.try_into().unwrap_or(usize::MAX)))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<CallStack, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(list)).map(CallStack::List)
            }
        }
        deserializer.deserialize_any(Either)
    }
}

/// What the symbols alone tell of a program.
pub(super) fn outline(infos: &[DebugInfo]) -> Program {
    let function = |located: &BTreeMap<usize, CallStack>| {
        Function::of_located(located.keys().copied().collect())
    };
    let brillig = infos.iter().rev().flat_map(|info| &info.brillig_locations);
    let mut program = Program { acir: BTreeMap::new(), brillig: BTreeMap::new() };
    program.acir.extend(infos.iter().map(|info| function(&info.acir_locations)).enumerate());
    program.brillig.extend(brillig.map(|(index, located)| (*index, function(located))));
    program
}
