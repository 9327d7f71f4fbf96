//! Noir's compiled artifacts: opcodes over the source locations that they came from.

mod bytecode;
mod gates;
mod locations;
mod msgpack;
mod sources;
mod steps;
mod symbols;

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use perfolio_bundle::{FrameKind, OpCount, Profile, ProfileKind, StackId, StrId, Unit};
use serde::Deserialize;

use self::bytecode::{Function, Program};
use self::gates::Circuit;
pub(crate) use self::gates::{Gates, Part, Parts};
use self::locations::Expander;
use self::sources::{Source, Sources};
pub use self::steps::NoirSteps;
use self::symbols::{DebugInfo, Symbols};
use super::Reader;
use crate::error::{Fault, Result};
use crate::import::{Head, Numbering, Target, Weights};
use crate::input::{Input, inflate};
use crate::json;

pub(crate) struct Artifact<'a> {
    pub(crate) steps: &'a [NoirSteps],
}

impl Reader for Artifact<'_> {
    fn name(&self) -> &'static str {
        "Noir artifact"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("noir_version") || head.has_key("debug_symbols")
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let mut file: Compiled = json::document(input, &mut target.run)?;
        let mut reading = Reading {
            sources: Sources::new(&file.file_map),
            acir_names: Numbering::default(),
            brillig_names: Numbering::default(),
            circuits: Vec::new(),
            ops: IndexMap::new(),
            has_kinds: true,
        };
        let contract_functions = std::mem::take(&mut file.functions);
        if contract_functions.is_empty() {
            reading.program(&file, None, self.steps, target)?;
        }
        for function in &contract_functions {
            reading.program(function, function.name.as_deref(), &[], target)?;
        }
        reading.finish(target)
    }
}

/// A program, or a contract whose `functions` are programs over its `file_map`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Compiled {
    name: Option<String>,
    bytecode: Option<String>,
    debug_symbols: Option<String>,
    file_map: BTreeMap<u32, Source>,
    functions: Vec<Compiled>,
    /// Where old versions keep the names that are now in the bytecode.
    names: Vec<String>,
    brillig_names: Vec<String>,
}

fn base64(text: &str, field: &str) -> Result<Vec<u8>> {
    STANDARD
        .decode(text)
        .map_err(|error| Fault::malformed(format!("{field} is not base64: {error}")))
}

impl Compiled {
    fn program(&self) -> Result<Option<Program>> {
        let text =
            self.bytecode.as_deref().ok_or_else(|| Fault::malformed("it has no bytecode"))?;
        let stored = base64(text, "bytecode")?;
        let decode = || Program::decode(&Input::open(&mut stored.as_slice())?.rest()?);
        decode().map_err(|fault| fault.within("bytecode"))
    }

    fn debug_infos(&self) -> Result<Vec<DebugInfo>> {
        let Some(text) = self.debug_symbols.as_deref().filter(|text| !text.is_empty()) else {
            return Ok(Vec::new());
        };
        let symbols: Symbols =
            json::embedded(&mut inflate(&base64(text, "debug_symbols")?), "debug_symbols")?;
        Ok(symbols.debug_infos)
    }
}

/// Counts by function and kind of opcode.
type Ops = IndexMap<(StrId, StrId), u64>;

struct Reading<'a> {
    sources: Sources<'a>,
    acir_names: Numbering,
    brillig_names: Numbering,
    circuits: Vec<Circuit>,
    ops: Ops,
    has_kinds: bool,
}

impl Reading<'_> {
    fn program(
        &mut self,
        compiled: &Compiled,
        entry: Option<&str>,
        steps: &[NoirSteps],
        target: &mut Target<'_>,
    ) -> Result<()> {
        let (infos, program) = (compiled.debug_infos()?, compiled.program()?);
        self.has_kinds &= program.is_some();
        let Program { acir, brillig } = program.unwrap_or_else(|| symbols::outline(&infos));
        if infos.is_empty() {
            target.run.warn(
                "The artifact has no debug symbols, so its opcodes have no source locations.",
            );
        }
        let mut expander = Expander::new(&infos, &mut self.sources);
        let mut stored = Vec::new();
        for (index, function) in &acir {
            let fallback = if *index == 0 { "main".into() } else { format!("function {index}") };
            let name = entry
                .filter(|_| *index == 0)
                .or(function.name.as_deref())
                .or(compiled.names.get(*index).map(String::as_str));
            let name = self.acir_names.unique(name.unwrap_or(&fallback));
            let stacks = leaves(function, target, &mut |opcode, target| {
                expander.acir(*index, opcode, target)
            })?;
            self.circuits.push(Circuit {
                name: name.clone(),
                opcodes: function.count(),
                stacks: stacks.clone(),
            });
            stored.push(("acir", name, function, stacks));
        }
        for (index, function) in &brillig {
            let fallback = format!("function {index}");
            let name =
                function.name.as_deref().or(compiled.brillig_names.get(*index).map(String::as_str));
            let name = self.brillig_names.unique(name.unwrap_or(&fallback));
            let stacks = leaves(function, target, &mut |opcode, target| {
                expander.brillig(*index, opcode, target)
            })?;
            stored.push(("brillig", name, function, stacks));
        }
        let functions = stored.iter().filter(|(machine, ..)| *machine == "brillig");
        let functions: Vec<_> =
            functions.map(|(_, name, function, _)| (name.as_str(), *function)).collect();
        let executed = steps::store(steps, &functions, &mut expander, target)?;
        for (machine, name, function, stacks) in stored {
            self.store(machine, &name, function, &stacks, target)?;
        }
        if !steps.is_empty() {
            self.ops = executed;
        }
        Ok(())
    }

    fn store(
        &mut self,
        machine: &str,
        name: &str,
        function: &Function,
        stacks: &[(usize, StackId)],
        target: &mut Target<'_>,
    ) -> Result<()> {
        let (procedure, mut weights) = (target.string(name)?, Weights::default());
        for (opcode, stack) in stacks {
            weights.add(*stack, 1.into())?;
            if let Some(kind) = function.kind(*opcode) {
                *self.ops.entry((procedure, target.string(kind)?)).or_default() += 1;
            }
        }
        weights.store(exact(format!("{machine}: {name}"), "opcodes"), &mut target.run);
        Ok(())
    }

    fn finish(self, target: &mut Target<'_>) -> Result<()> {
        if target.run.profiles.iter().all(|profile| profile.samples.is_empty()) {
            return Err(Fault::no_data(if self.has_kinds {
                "the program has no opcodes"
            } else {
                "its bytecode is in an old encoding, and no opcode has a location"
            }));
        }
        target.run.inform("Each opcode weighs 1.");
        if !self.has_kinds {
            target.run.warn(
                "The bytecode is in an old encoding, so opcode kinds are missing and only the \
                 opcodes with a source location are counted. Compile with a current Noir to see \
                 them all.",
            );
        }
        self.sources.finish(target)?;
        let row = |((procedure, op), count)| OpCount { procedure: Some(procedure), op, count };
        target.run.ops = self.ops.into_iter().map(row).collect();
        target.noir = Some(Part::Circuits(self.circuits));
        Ok(())
    }
}

fn exact(name: String, unit: &str) -> Profile {
    Profile::new(name, Unit::new(unit), ProfileKind::Exact)
}

type Locate<'a> = dyn FnMut(usize, &mut Target<'_>) -> Result<StackId> + 'a;

/// Each opcode's position and whole stack.
fn leaves(
    function: &Function,
    target: &mut Target<'_>,
    locate: &mut Locate<'_>,
) -> Result<Vec<(usize, StackId)>> {
    let mut stacks = Vec::new();
    for opcode in function.positions() {
        let place = locate(opcode, target)?;
        stacks.push((opcode, with_kind(place, function.kind(opcode), target)?));
    }
    Ok(stacks)
}

fn with_kind(place: StackId, kind: Option<&str>, target: &mut Target<'_>) -> Result<StackId> {
    match kind {
        Some(kind) => target.push_named(place, kind, FrameKind::Op),
        None => target.visible(place),
    }
}
