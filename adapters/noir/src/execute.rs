//! Stepping the ACVM.
//!
//! Its own profiler keeps one stack for every step and gives none back after a failure, so the steps
//! are taken one at a time here and folded as they come.

use std::collections::HashMap;

use acvm::FieldElement;
use acvm::acir::brillig::ForeignCallResult;
use acvm::acir::circuit::{Opcode, Program};
use acvm::acir::native_types::{Witness, WitnessMap};
use acvm::pwg::{
    ACVM, ACVMStatus, BrilligSolver, BrilligSolverStatus, OpcodeResolutionError,
    ResolvedAssertionPayload, StepResult,
};
use bn254_blackbox_solver::Bn254BlackBoxSolver;
use perfolio_formats::NoirSteps;

use crate::inputs::Abi;

/// ACIR functions cannot recurse, so only a damaged program nests this deep.
const MAX_CIRCUIT_DEPTH: u32 = 256;

type Witnesses = WitnessMap<FieldElement>;

pub(crate) enum Failure {
    Solving(Box<OpcodeResolutionError<FieldElement>>),
    Oracle(String),
    BadCall,
}

impl From<OpcodeResolutionError<FieldElement>> for Failure {
    fn from(error: OpcodeResolutionError<FieldElement>) -> Self {
        Self::Solving(error.into())
    }
}

impl Failure {
    pub(crate) fn describe(&self, abi: &Abi) -> String {
        use OpcodeResolutionError::{BrilligFunctionFailed, UnsatisfiedConstrain};
        let error = match self {
            Self::Solving(error) => &**error,
            Self::Oracle(name) => return format!("nothing answers the oracle {name:?}"),
            Self::BadCall => return "a call of a circuit is damaged".into(),
        };
        let (BrilligFunctionFailed { payload: Some(payload), .. }
        | UnsatisfiedConstrain { payload: Some(payload), .. }) = error
        else {
            return error.to_string();
        };
        let message = match payload {
            ResolvedAssertionPayload::String(message) => Some(message),
            ResolvedAssertionPayload::Raw(raw) => {
                let kind = abi.error_types.get(&raw.selector.as_u64().to_string());
                kind.and_then(|kind| kind.string.as_ref())
            }
        };
        message
            .map_or_else(|| error.to_string(), |message| format!("assertion failed: {message:?}"))
    }
}

pub(crate) fn count_steps(
    program: &Program<FieldElement>,
    arguments: Vec<FieldElement>,
) -> (Vec<NoirSteps>, Option<Failure>) {
    let mut witnesses = Witnesses::new();
    for (index, value) in (0..).zip(arguments) {
        witnesses.insert(Witness(index), value);
    }
    let mut machine = Machine { program, counts: HashMap::new() };
    let failure = machine.circuit(0, witnesses, 0).err();
    let mut counts = Vec::from_iter(machine.counts);
    counts.sort_unstable();
    let steps = counts.into_iter().map(|((brillig_function, call_stack), count)| NoirSteps {
        brillig_function,
        call_stack,
        count,
    });
    (steps.collect(), failure)
}

struct Machine<'a> {
    program: &'a Program<FieldElement>,
    /// By Brillig function and call stack.
    counts: HashMap<(usize, Vec<usize>), u64>,
}

impl Machine<'_> {
    /// Returns the circuit's results.
    fn circuit(
        &mut self,
        id: usize,
        inputs: Witnesses,
        depth: u32,
    ) -> Result<Vec<FieldElement>, Failure> {
        let Program { functions, unconstrained_functions: brillig } = self.program;
        let circuit =
            functions.get(id).filter(|_| depth < MAX_CIRCUIT_DEPTH).ok_or(Failure::BadCall)?;
        let (opcodes, messages) = (&circuit.opcodes, &circuit.assert_messages);
        let mut acvm = ACVM::new(&Bn254BlackBoxSolver, opcodes, inputs, brillig, messages);
        while let Some(opcode) = opcodes.get(acvm.instruction_pointer()) {
            let status = match (acvm.step_into_brillig(), opcode) {
                (StepResult::IntoBrillig(mut solver), Opcode::BrilligCall { id, .. }) => {
                    self.brillig(id.as_usize(), &mut solver)?;
                    acvm.finish_brillig_with_solver(solver)
                }
                (StepResult::IntoBrillig(_), _) => return Err(Failure::BadCall),
                (StepResult::Status(status), _) => status,
            };
            match status {
                ACVMStatus::Solved | ACVMStatus::InProgress => {}
                ACVMStatus::Failure(error) => return Err(error.into()),
                ACVMStatus::RequiresForeignCall(call) => {
                    return Err(Failure::Oracle(call.function));
                }
                ACVMStatus::RequiresAcirCall(call) => {
                    let results =
                        self.circuit(call.id.as_usize(), call.initial_witness, depth + 1)?;
                    acvm.resolve_pending_acir_call(results);
                }
            }
        }
        let results =
            circuit.return_values.0.iter().map(|result| acvm.witness_map().get(result).copied());
        results.collect::<Option<_>>().ok_or(Failure::BadCall)
    }

    fn brillig(
        &mut self,
        function: usize,
        solver: &mut BrilligSolver<'_, FieldElement, Bn254BlackBoxSolver>,
    ) -> Result<(), Failure> {
        loop {
            *self.counts.entry((function, solver.get_call_stack())).or_default() += 1;
            match solver.step()? {
                BrilligSolverStatus::InProgress => {}
                BrilligSolverStatus::Finished => return Ok(()),
                BrilligSolverStatus::ForeignCallWait(call) if call.function == "print" => {
                    solver.resolve_pending_foreign_call(ForeignCallResult::default());
                }
                BrilligSolverStatus::ForeignCallWait(call) => {
                    return Err(Failure::Oracle(call.function));
                }
            }
        }
    }
}
