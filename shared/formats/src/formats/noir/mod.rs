//! Noir's compiled artifacts: opcodes over the source locations that they came from.
//!
//! An artifact holds functions of two kinds. ACIR functions are the circuits that get proved.
//! Brillig functions are unconstrained code, which a virtual machine runs.

mod bytecode;
mod gates;
mod join;
mod locations;
mod msgpack;
mod opcodes;
mod sources;
mod steps;
mod symbols;

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indexmap::IndexMap;
use perfolio_analysis::Numbering;
use perfolio_bundle::{OpCount, StackId};
use serde::Deserialize;

use self::bytecode::{Function, Program};
use self::gates::Circuit;
pub(super) use self::gates::NoirGates;
pub(super) use self::join::GatesJoin;
use self::locations::StackResolver;
use self::opcodes::{OpCounts, exact_profile, with_kind};
use self::sources::{Source, Sources};
pub use self::steps::NoirSteps;
use self::symbols::{DebugInfo, Symbols};
use crate::error::{Fault, Result};
use crate::input::{Input, inflate};
use crate::reader::output::{ReaderOutput, Weights};
use crate::reader::{Head, Reader, json};

pub(crate) struct NoirArtifact<'a> {
    /// The steps of one execution, which get profiles of their own. Empty for the artifact alone.
    pub(crate) steps: &'a [NoirSteps],
}

impl Reader for NoirArtifact<'_> {
    fn name(&self) -> &'static str {
        "Noir artifact"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("noir_version") || head.has_key("debug_symbols")
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let mut file: ArtifactJson = json::document(input, &mut output.run)?;
        let mut profiles = OpcodeProfiles {
            sources: Sources::new(&file.file_map),
            acir_names: Numbering::default(),
            brillig_names: Numbering::default(),
            circuits: Vec::new(),
            ops: IndexMap::new(),
            has_kinds: true,
        };
        let contract_functions = std::mem::take(&mut file.functions);
        if contract_functions.is_empty() {
            profiles.program(&file, None, self.steps, output)?;
        }
        for function in &contract_functions {
            profiles.program(function, function.name.as_deref(), &[], output)?;
        }
        profiles.finish(output)
    }
}

/// A program, or a contract whose `functions` are programs over its `file_map`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ArtifactJson {
    name: Option<String>,
    bytecode: Option<String>,
    debug_symbols: Option<String>,
    file_map: BTreeMap<u32, Source>,
    functions: Vec<ArtifactJson>,
    /// The names of functions, for the versions of Noir that do not keep them in the bytecode.
    names: Vec<String>,
    brillig_names: Vec<String>,
}

fn base64(text: &str, field: &str) -> Result<Vec<u8>> {
    STANDARD
        .decode(text)
        .map_err(|error| Fault::malformed(format!("{field} is not base64: {error}")))
}

impl ArtifactJson {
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

/// Makes a profile of each function's opcodes.
struct OpcodeProfiles<'a> {
    sources: Sources<'a>,
    acir_names: Numbering,
    brillig_names: Numbering,
    /// Kept for the join with a gates report.
    circuits: Vec<Circuit>,
    ops: OpCounts,
    /// Whether the bytecode could be decoded, which tells each opcode's kind.
    has_kinds: bool,
}

impl OpcodeProfiles<'_> {
    fn program(
        &mut self,
        compiled: &ArtifactJson,
        entry: Option<&str>,
        steps: &[NoirSteps],
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let (infos, program) = (compiled.debug_infos()?, compiled.program()?);
        self.has_kinds &= program.is_some();
        let Program { acir, brillig } = program.unwrap_or_else(|| symbols::outline(&infos));
        if infos.is_empty() {
            output.run.warn(
                "The artifact has no debug symbols, so its opcodes have no source locations.",
            );
        }
        let mut resolver = StackResolver::new(&infos, &mut self.sources);
        let mut stored = Vec::new();
        for (index, function) in &acir {
            let fallback = if *index == 0 { "main".into() } else { format!("function {index}") };
            let name = entry
                .filter(|_| *index == 0)
                .or(function.name.as_deref())
                .or(compiled.names.get(*index).map(String::as_str));
            let name = self.acir_names.unique(name.unwrap_or(&fallback));
            let stacks = leaves(function, output, &mut |opcode, output| {
                resolver.acir(*index, opcode, output)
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
            let stacks = leaves(function, output, &mut |opcode, output| {
                resolver.brillig(*index, opcode, output)
            })?;
            stored.push(("brillig", name, function, stacks));
        }
        let functions = stored.iter().filter(|(machine, ..)| *machine == "brillig");
        let functions: Vec<_> =
            functions.map(|(_, name, function, _)| (name.as_str(), *function)).collect();
        let executed = steps::store(steps, &functions, &mut resolver, output)?;
        for (machine, name, function, stacks) in stored {
            self.store(machine, &name, function, &stacks, output)?;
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
        output: &mut ReaderOutput<'_>,
    ) -> Result<()> {
        let (procedure, mut weights) = (output.string(name)?, Weights::default());
        for (opcode, stack) in stacks {
            weights.add(*stack, 1.into())?;
            if let Some(kind) = function.kind(*opcode) {
                *self.ops.entry((procedure, output.string(kind)?)).or_default() += 1;
            }
        }
        weights.store(exact_profile(format!("{machine}: {name}"), "opcodes"), &mut output.run);
        Ok(())
    }

    fn finish(self, output: &mut ReaderOutput<'_>) -> Result<()> {
        if output.run.profiles.iter().all(|profile| profile.samples.is_empty()) {
            return Err(Fault::no_data(if self.has_kinds {
                "the program has no opcodes"
            } else {
                "its bytecode is in an old encoding, and no opcode has a location"
            }));
        }
        output.run.inform("Each opcode weighs 1.");
        if !self.has_kinds {
            output.run.warn(
                "The bytecode is in an old encoding, so opcode kinds are missing and only the \
                 opcodes with a source location are counted. Compile with a current Noir to see \
                 them all.",
            );
        }
        self.sources.finish(output)?;
        let row = |((procedure, op), count)| OpCount { procedure: Some(procedure), op, count };
        output.run.ops = self.ops.into_iter().map(row).collect();
        output.keep_for_join(self.circuits);
        Ok(())
    }
}

type Locate<'a> = dyn FnMut(usize, &mut ReaderOutput<'_>) -> Result<StackId> + 'a;

/// Each opcode's position and whole stack.
fn leaves(
    function: &Function,
    output: &mut ReaderOutput<'_>,
    locate: &mut Locate<'_>,
) -> Result<Vec<(usize, StackId)>> {
    let mut stacks = Vec::new();
    for opcode in function.positions() {
        let place = locate(opcode, output)?;
        stacks.push((opcode, with_kind(place, function.kind(opcode), output)?));
    }
    Ok(stacks)
}
