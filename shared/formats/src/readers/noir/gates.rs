//! A proving backend's report of gates per opcode, and its join with the artifact it tells of.

use perfolio_bundle::{Builder, FrameKind, Run, StackId};
use serde::Deserialize;

use super::exact;
use crate::error::{Error, Fault, Result};
use crate::import::{Head, Target, Weights};
use crate::input::Input;
use crate::json;
use crate::readers::Reader;

pub(crate) struct Gates;

impl Reader for Gates {
    fn name(&self) -> &'static str {
        "Noir gates report"
    }

    fn recognises(&self, head: &Head<'_>) -> bool {
        head.has_key("functions")
            && ["\"acir_opcodes\"", "\"circuit_size\"", "\"gates_per_opcode\""]
                .iter()
                .any(|key| head.mentions(key))
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()> {
        let report: Report = json::document(input, &mut target.run)?;
        if report.functions.iter().all(|function| function.gates_per_opcode.is_empty()) {
            return Err(Fault::no_data(
                "it has no gates_per_opcode; run `bb gates` with `--include_gates_per_opcode`",
            ));
        }
        target.noir = Some(Part::Report(report));
        Ok(())
    }
}

#[derive(Deserialize)]
pub(crate) struct Report {
    functions: Vec<Counted>,
}

#[derive(Deserialize)]
struct Counted {
    circuit_size: Option<u64>,
    #[serde(default)]
    gates_per_opcode: Vec<u64>,
}

/// An ACIR function, as far as gates need it.
pub(crate) struct Circuit {
    pub(super) name: String,
    /// How many opcodes it has, where that is known.
    pub(super) opcodes: Option<usize>,
    /// The stacks of its opcodes, by ascending position.
    pub(super) stacks: Vec<(usize, StackId)>,
}

impl Circuit {
    fn least_opcodes(&self) -> usize {
        self.opcodes.or(self.stacks.last().map(|(last, _)| last.saturating_add(1))).unwrap_or(0)
    }

    fn fits(&self, counted: &Counted) -> bool {
        let count = counted.gates_per_opcode.len();
        self.opcodes.map_or(count >= self.least_opcodes(), |opcodes| opcodes == count)
    }
}

pub(crate) enum Part {
    Circuits(Vec<Circuit>),
    Report(Report),
}

/// The artifacts and reports so far, each with the position of its run.
#[derive(Default)]
pub(crate) struct Parts {
    artifacts: Vec<(usize, Vec<Circuit>)>,
    reports: Vec<(usize, Report)>,
}

impl Parts {
    pub(crate) fn add(&mut self, run: usize, part: Part) {
        match part {
            Part::Circuits(circuits) => self.artifacts.push((run, circuits)),
            Part::Report(report) => self.reports.push((run, report)),
        }
    }

    /// Gives each report to the first artifact of its shape that has none yet.
    pub(crate) fn join(mut self, runs: &mut Vec<Run>, builder: &mut Builder) -> Result<(), Error> {
        let (has_artifacts, mut joined) = (!self.artifacts.is_empty(), Vec::new());
        for (own, report) in &self.reports {
            let file = runs[*own].info.label.clone();
            let fits = |(_, circuits): &(usize, Vec<Circuit>)| {
                circuits.len() == report.functions.len()
                    && circuits
                        .iter()
                        .zip(&report.functions)
                        .all(|(circuit, counted)| circuit.fits(counted))
            };
            let outcome = if let Some(at) = self.artifacts.iter().position(fits) {
                let (run, circuits) = self.artifacts.remove(at);
                let notes = std::mem::take(&mut runs[*own].notes);
                runs[run].notes.extend(notes);
                joined.push(*own);
                report.store(&circuits, &mut runs[run], builder)
            } else if has_artifacts {
                Err(self.mismatch(report))
            } else {
                runs[*own].warn(
                    "Opcodes are known only by position. Import the report together with its \
                     artifact to see source locations.",
                );
                report.store(&report.bare_circuits(builder), &mut runs[*own], builder)
            };
            outcome.map_err(|fault| fault.in_file(&file, Some(Gates.name())))?;
        }
        joined.into_iter().rev().for_each(|own| drop(runs.remove(own)));
        Ok(())
    }

    fn mismatch(&self, report: &Report) -> Fault {
        let counts: Vec<usize> =
            report.functions.iter().map(|counted| counted.gates_per_opcode.len()).collect();
        Fault::malformed(match self.artifacts.first() {
            Some((_, circuits)) => {
                let opcodes: Vec<usize> = circuits.iter().map(Circuit::least_opcodes).collect();
                format!(
                    "it has gates for {counts:?} opcodes, but the artifact's functions have \
                     {opcodes:?}; it is the report of another program"
                )
            }
            None => "every artifact has its gates report already".into(),
        })
    }
}

impl Report {
    fn bare_circuits(&self, builder: &mut Builder) -> Vec<Circuit> {
        let mut circuits = Vec::new();
        for (index, counted) in self.functions.iter().enumerate() {
            let mut stack = |opcode| {
                (opcode, builder.named_stack([format!("opcode {opcode}").as_str()], FrameKind::Op))
            };
            let stacks = (0..counted.gates_per_opcode.len()).map(&mut stack).collect();
            circuits.push(Circuit { name: format!("function {index}"), opcodes: None, stacks });
        }
        circuits
    }

    /// Gates are what a proof costs, so their profiles come first.
    fn store(&self, circuits: &[Circuit], run: &mut Run, builder: &mut Builder) -> Result<()> {
        for (circuit, counted) in circuits.iter().zip(&self.functions) {
            let mut weights = Weights::default();
            for (opcode, gates) in counted.gates_per_opcode.iter().enumerate() {
                let stack =
                    match circuit.stacks.binary_search_by_key(&opcode, |(position, _)| *position) {
                        Ok(at) => circuit.stacks[at].1,
                        Err(_) => builder.named_stack(["[no location]"], FrameKind::Marker),
                    };
                weights.add(stack, (*gates).into())?;
            }
            weights.store(exact(format!("gates: {}", circuit.name), "gates"), run);
            let sum: u64 = counted.gates_per_opcode.iter().sum();
            if let Some(size) = counted.circuit_size.filter(|size| *size != sum) {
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
