//! A proving backend's report of gates per opcode, as `bb gates` writes it.

use perfolio_bundle::{Builder, FrameKind, Run, StackId};
use serde::Deserialize;

use super::opcodes::exact_profile;
use crate::error::{Fault, Result};
use crate::input::Input;
use crate::reader::output::{ReaderOutput, Weights};
use crate::reader::{Head, Reader, json};

pub(crate) struct NoirGates;

impl Reader for NoirGates {
    fn name(&self) -> &'static str {
        "Noir gates report"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("functions")
            && ["\"acir_opcodes\"", "\"circuit_size\"", "\"gates_per_opcode\""]
                .iter()
                .any(|key| head.mentions(key))
    }

    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()> {
        let report: GatesReport = json::document(input, &mut output.run)?;
        if report.functions.iter().all(|function| function.gates_per_opcode.is_empty()) {
            return Err(Fault::no_data(
                "it has no gates_per_opcode; run `bb gates` with `--include_gates_per_opcode`",
            ));
        }
        output.keep_for_join(report);
        Ok(())
    }
}

/// The gates of each ACIR function of one program. A gate is the unit of cost of a proof.
#[derive(Deserialize)]
pub(super) struct GatesReport {
    functions: Vec<FunctionGates>,
}

#[derive(Deserialize)]
struct FunctionGates {
    circuit_size: Option<u64>,
    #[serde(default)]
    gates_per_opcode: Vec<u64>,
}

/// What a gates report needs to know of one of the artifact's ACIR functions.
pub(super) struct Circuit {
    pub(super) name: String,
    /// How many opcodes it has, where that is known.
    pub(super) opcodes: Option<usize>,
    /// The stacks of its opcodes, by ascending position.
    pub(super) stacks: Vec<(usize, StackId)>,
}

impl Circuit {
    /// How many opcodes it has at least.
    pub(super) fn least_opcodes(&self) -> usize {
        self.opcodes.or(self.stacks.last().map(|(last, _)| last.saturating_add(1))).unwrap_or(0)
    }

    fn fits(&self, gates: &FunctionGates) -> bool {
        let count = gates.gates_per_opcode.len();
        self.opcodes.map_or(count >= self.least_opcodes(), |opcodes| opcodes == count)
    }
}

impl GatesReport {
    /// Whether the report has as many functions as there are circuits, each with as many opcodes.
    pub(super) fn fits(&self, circuits: &[Circuit]) -> bool {
        circuits.len() == self.functions.len()
            && circuits.iter().zip(&self.functions).all(|(circuit, gates)| circuit.fits(gates))
    }

    /// How many opcodes each function has.
    pub(super) fn opcode_counts(&self) -> Vec<usize> {
        self.functions.iter().map(|gates| gates.gates_per_opcode.len()).collect()
    }

    /// Circuits for a report with no artifact, whose opcodes are named by their position.
    pub(super) fn bare_circuits(&self, builder: &mut Builder) -> Vec<Circuit> {
        let mut circuits = Vec::new();
        for (index, gates) in self.functions.iter().enumerate() {
            let mut stack = |opcode| {
                (opcode, builder.named_stack([format!("opcode {opcode}").as_str()], FrameKind::Op))
            };
            let stacks = (0..gates.gates_per_opcode.len()).map(&mut stack).collect();
            circuits.push(Circuit { name: format!("function {index}"), opcodes: None, stacks });
        }
        circuits
    }

    /// Adds a profile for each circuit. They come first, since gates are what a proof costs.
    pub(super) fn store(
        &self,
        circuits: &[Circuit],
        run: &mut Run,
        builder: &mut Builder,
    ) -> Result<()> {
        for (circuit, gates) in circuits.iter().zip(&self.functions) {
            let mut weights = Weights::default();
            for (opcode, count) in gates.gates_per_opcode.iter().enumerate() {
                let stack =
                    match circuit.stacks.binary_search_by_key(&opcode, |(position, _)| *position) {
                        Ok(at) => circuit.stacks[at].1,
                        Err(_) => builder.named_stack(["[no location]"], FrameKind::Marker),
                    };
                weights.add(stack, (*count).into())?;
            }
            weights.store(exact_profile(format!("gates: {}", circuit.name), "gates"), run);
            let sum: u64 = gates.gates_per_opcode.iter().sum();
            if let Some(size) = gates.circuit_size.filter(|size| *size != sum) {
                run.inform(format!(
                    "The circuit of {} has {size} gates, of which the backend puts {sum} down to \
                     opcodes.",
                    circuit.name
                ));
            }
        }
        run.profiles.rotate_right(circuits.len());
        run.inform("In the gates profiles each opcode weighs its gate count.");
        Ok(())
    }
}
