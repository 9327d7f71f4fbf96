//! From an opcode's position to its source frames, `file:line:column::code`.

use std::collections::BTreeMap;
use std::fmt;

use hashbrown::HashMap;
use perfolio_bundle::{Frame, FrameId, FrameKind, StackId};
use serde::de::value::SeqAccessDeserializer;
use serde::de::{SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::bytecode::{Function, Program};
use crate::error::{Fault, Result};
use crate::import::{Tally, Target, shortest_distinct};

/// A location may span a whole function.
const MAX_CODE_CHARACTERS: usize = 500;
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

#[derive(Deserialize)]
pub(super) struct Symbols {
    pub(super) debug_infos: Vec<DebugInfo>,
}

/// The symbols of one ACIR function and of the Brillig functions that it calls.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct DebugInfo {
    #[serde(alias = "locations")]
    acir_locations: BTreeMap<usize, CallStack>,
    brillig_locations: BTreeMap<usize, BTreeMap<usize, CallStack>>,
    location_tree: Tree,
    /// The first and last opcode of each procedure in each function.
    brillig_procedure_locs: BTreeMap<usize, BTreeMap<usize, (usize, usize)>>,
}

#[derive(Default, Deserialize)]
struct Tree {
    locations: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    parent: Option<usize>,
    value: Location,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, Hash)]
struct Location {
    file: u32,
    span: Bytes,
}

#[derive(Clone, Copy, Deserialize, PartialEq, Eq, Hash)]
struct Bytes {
    start: usize,
    end: usize,
}

enum CallStack {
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

#[derive(Deserialize)]
pub(super) struct Source {
    source: String,
    path: String,
}

struct File<'a> {
    text: &'a str,
    path: &'a str,
    short_name: &'a str,
    /// The offset of each line but the first.
    line_starts: Vec<usize>,
    is_used: bool,
}

pub(super) struct Sources<'a> {
    files: BTreeMap<u32, File<'a>>,
    frames: HashMap<Location, FrameId>,
    unknown: Tally,
}

impl<'a> Sources<'a> {
    pub(super) fn new(file_map: &'a BTreeMap<u32, Source>) -> Self {
        let paths: Vec<&str> = file_map.values().map(|file| file.path.as_str()).collect();
        let mut files = BTreeMap::new();
        for ((id, Source { source, path }), short_name) in
            file_map.iter().zip(shortest_distinct(&paths))
        {
            let line_starts = source.match_indices('\n').map(|(at, _)| at + 1).collect();
            files.insert(*id, File { text: source, path, short_name, line_starts, is_used: false });
        }
        Self { files, frames: HashMap::new(), unknown: Tally::default() }
    }

    fn frame(&mut self, location: Location, target: &mut Target<'_>) -> Result<FrameId> {
        if let Some(frame) = self.frames.get(&location) {
            return Ok(*frame);
        }
        let Location { file: id, span: Bytes { start, end } } = location;
        let found =
            self.files.get_mut(&id).and_then(|file| Some((file.text.get(start..end)?, file)));
        let frame = if let Some((code, file)) = found {
            let above = file.line_starts.partition_point(|line_start| *line_start <= start);
            let line_start = file.line_starts[..above].last().copied().unwrap_or(0);
            let (line, column) = (above + 1, file.text[line_start..start].chars().count() + 1);
            let name = target.string(&format!(
                "{}:{line}:{column}::{}",
                file.short_name,
                one_line(code)
            ))?;
            file.is_used = true;
            Frame {
                file: target.optional(file.path)?,
                line: Some(line as u32),
                ..Frame::new(name, FrameKind::Guest)
            }
        } else {
            self.unknown.add(|| format!("bytes {start} to {end} of file {id}"));
            Frame::new(
                target.string(&format!("file {id}, bytes {start} to {end}"))?,
                FrameKind::Guest,
            )
        };
        Ok(*self.frames.entry(location).or_insert(target.builder.frame(frame)))
    }

    /// Embeds the files that frames point into.
    pub(super) fn finish(self, target: &mut Target<'_>) -> Result<()> {
        for file in self.files.values().filter(|file| file.is_used) {
            target.string(file.path)?;
            target.builder.source(file.path, file.text);
        }
        self.unknown.warn(
            &mut target.run,
            "Found no source text for",
            "location",
            "in the artifact's file_map",
        );
        Ok(())
    }
}

fn one_line(code: &str) -> String {
    let cut = code.char_indices().nth(MAX_CODE_CHARACTERS).map(|(at, _)| at);
    let lines: Vec<&str> = code[..cut.unwrap_or(code.len())]
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    lines.join(" ") + if cut.is_some() { "…" } else { "" }
}

pub(super) struct Expander<'a, 'b> {
    infos: &'a [DebugInfo],
    sources: &'a mut Sources<'b>,
    /// For each Brillig function, the first symbols that cover it.
    owners: HashMap<usize, usize>,
    /// By symbols and node of their tree.
    stacks: HashMap<(usize, usize), StackId>,
}

impl<'a, 'b> Expander<'a, 'b> {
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
        target: &mut Target<'_>,
    ) -> Result<StackId> {
        let calls = self.infos.get(function).and_then(|info| info.acir_locations.get(&opcode));
        self.expand(function, calls, target)
    }

    pub(super) fn brillig(
        &mut self,
        function: usize,
        opcode: usize,
        target: &mut Target<'_>,
    ) -> Result<StackId> {
        let Some(owner) = self.owners.get(&function).copied() else { return Ok(StackId::EMPTY) };
        let info = &self.infos[owner];
        let calls = info.brillig_locations.get(&function).and_then(|located| located.get(&opcode));
        let stack = self.expand(owner, calls, target)?;
        let mut procedures = info.brillig_procedure_locs.get(&function).into_iter().flatten();
        let Some((id, _)) =
            procedures.find(|(_, (first, last))| (*first..=*last).contains(&opcode))
        else {
            return Ok(stack);
        };
        let name = PROCEDURES
            .get(*id)
            .map_or_else(|| format!("procedure::{id}"), |name| format!("procedure::{name}"));
        target.push_named(stack, &name, FrameKind::Guest)
    }

    fn expand(
        &mut self,
        info: usize,
        calls: Option<&CallStack>,
        target: &mut Target<'_>,
    ) -> Result<StackId> {
        match calls {
            None => Ok(StackId::EMPTY),
            Some(CallStack::Node(node)) => self.climb(info, *node, target),
            Some(CallStack::List(locations)) => {
                locations.iter().try_fold(StackId::EMPTY, |stack, location| {
                    let frame = self.sources.frame(*location, target)?;
                    target.push(stack, frame)
                })
            }
        }
    }

    /// The tree's root, which has no parent, is no location.
    fn climb(&mut self, info: usize, mut at: usize, target: &mut Target<'_>) -> Result<StackId> {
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
            let frame = self.sources.frame(location, target)?;
            stack = target.push(stack, frame)?;
            self.stacks.insert((info, node), stack);
        }
        Ok(stack)
    }
}
