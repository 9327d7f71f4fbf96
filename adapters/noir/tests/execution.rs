//! Real artifacts on the real ACVM.
//!
//! `sort.json` and `oracles.json` come from Noir 1.0.0-beta.26, with relative paths and without the
//! standard library's sources.

use std::process::Command;

use acvm::FieldElement;
use acvm::acir::circuit::Program;
use acvm::acir::native_types::{Witness, WitnessMap};
use acvm::pwg::{ACVM, ACVMStatus};
use bn254_blackbox_solver::Bn254BlackBoxSolver;
use perfolio_bundle::Bundle;

const SORT: &[u8] = include_bytes!("../examples/sort/sort.json");
const INPUTS: &str = include_str!("../examples/sort/Prover.toml");

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(format!("../../tests/fixtures/seed-tools/{name}")).expect("a fixture")
}

#[derive(Debug)]
struct Execution {
    bundle: Bundle,
    steps: u64,
    failure: Option<String>,
}

/// Runs the program beside a `Prover.toml`. An error is its message.
fn profile(artifact: &[u8], inputs: &str) -> Result<Execution, String> {
    let directory = tempfile::tempdir().expect("a directory");
    std::fs::write(directory.path().join("a.json"), artifact).expect("a file");
    std::fs::write(directory.path().join("Prover.toml"), inputs).expect("a file");
    let mut command = Command::new(env!("CARGO_BIN_EXE_perfolio-noir"));
    let output = command.current_dir(&directory).arg("a.json").output().expect("it runs");
    let said = String::from_utf8_lossy(&output.stderr);
    let after = |start| said.lines().find_map(|line| line.strip_prefix(start)).map(String::from);
    let Ok(bytes) = std::fs::read(directory.path().join("noir.perfolio")) else {
        assert_eq!(output.status.code(), Some(2));
        return Err(after("error: ").expect("a message"));
    };
    let failure = after("The program failed: ");
    assert_eq!(output.status.code(), Some(failure.is_some().into()));
    let steps = after("Wrote ").and_then(|rest| rest.split(' ').next()?.parse().ok());
    let bundle = Bundle::from_bytes(&bytes).expect("a bundle");
    Ok(Execution { bundle, steps: steps.expect("a count"), failure })
}

/// The steps of the first profile whose stacks have a frame with this text.
fn steps_in(execution: &Execution, code: &str) -> u64 {
    let (tables, run) = (execution.bundle.tables(), &execution.bundle.runs()[0]);
    let samples = run.profiles[0].samples.iter();
    let inside =
        samples.filter(|sample| tables.names(sample.stack).iter().any(|n| n.contains(code)));
    inside.map(|sample| sample.weight).sum()
}

fn samples_of_the_acvms_own_profiler(arguments: &[u128]) -> u64 {
    let artifact: serde_json::Value = serde_json::from_slice(SORT).expect("JSON");
    let program = Program::<FieldElement>::deserialize_program_base64(&artifact["bytecode"]);
    let Program { functions, unconstrained_functions } = program.expect("a program");
    let mut witnesses = WitnessMap::new();
    for (index, value) in (0..).zip(arguments) {
        witnesses.insert(Witness(index), (*value).into());
    }
    let opcodes = &functions[0].opcodes;
    let mut acvm =
        ACVM::new(&Bn254BlackBoxSolver, opcodes, witnesses, &unconstrained_functions, &[]);
    acvm.with_profiler(true);
    assert_eq!(acvm.solve(), ACVMStatus::Solved);
    acvm.take_profiling_samples().len() as u64
}

#[test]
fn steps_equal_those_of_the_acvms_own_profiler() {
    let execution = profile(SORT, INPUTS).unwrap();
    let expected = samples_of_the_acvms_own_profiler(&[42, 249, 1, 48, 100, 101, 109, 111]);
    assert_eq!((execution.steps, &execution.failure), (expected, &None));
    assert_eq!(steps_in(&execution, ""), expected);
    assert!(steps_in(&execution, "numbers[hole - 1] <= number") > 500);
    assert_eq!(execution.bundle.runs()[0].profiles[0].name, "executed: main");
}

#[test]
fn a_failed_execution_keeps_what_ran() {
    let execution = profile(SORT, &INPUTS.replace("48", "65")).unwrap();
    assert!(
        execution.failure.as_ref().unwrap().contains("out of bounds"),
        "{:?}",
        execution.failure
    );
    assert!(steps_in(&execution, "state * 75") >= 64);
    assert!(
        execution.bundle.runs()[0].notes.iter().any(|note| note.text.contains("stopped early"))
    );
}

#[test]
fn constrained_programs_run_their_hints_and_their_circuits() {
    let inputs = "amounts = [1, 2, 3, 4, 5, 6, 7, 8]\npick = 2\nlimit = 100";
    let ledger = profile(&fixture("noir-ledger.beta26.json"), inputs).unwrap();
    assert!(ledger.failure.is_none() && ledger.steps > 256);
    let accents = fixture("noir-accents.beta26.json");
    assert_eq!(profile(&accents, "x = 2\ny = 35").unwrap().failure, None);
    assert!(profile(&accents, "x = 2\ny = 36").unwrap().failure.is_some());
}

#[test]
fn printing_is_passed_over_and_other_oracles_end_the_run() {
    let failure = |inputs| profile(include_bytes!("oracles/oracles.json"), inputs).unwrap().failure;
    assert_eq!(failure("ask = false"), None);
    assert_eq!(failure("ask = true").unwrap(), "nothing answers the oracle \"weather\"");
}

#[test]
fn inputs_that_do_not_fit_are_named() {
    for (from, to, message) in [
        ("-7", "-129", "generator.offset must be an integer of 8 bits, signed"),
        ("-7", "128", "generator.offset must be an integer of 8 bits, signed"),
        ("48", "-1", "count must be an integer of 32 bits, unsigned"),
        ("\"demo\"", "\"longer\"", "label must be a string of 4 bytes"),
        ("true", "2", "generator.odd_only must be true or false"),
        ("seed", "sead", "generator.seed is missing"),
    ] {
        let error = profile(SORT, &INPUTS.replace(from, to)).unwrap_err();
        assert_eq!(error, format!("Prover.toml: {message}"));
    }
    assert_eq!(profile(SORT, &INPUTS.replace("-7", "-128")).unwrap().failure, None);
}

#[test]
fn an_artifact_of_an_old_compiler_is_named() {
    let error = profile(&fixture("noir-ledger.beta15.json"), "").unwrap_err();
    assert!(error.starts_with("a.json: not the artifact"), "{error}");
}

#[test]
fn options_name_the_inputs_and_the_bundle() {
    let bundle = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_perfolio-noir"));
    command.args(["examples/sort/sort.json", "--inputs", "examples/sort/Prover.toml", "--output"]);
    assert!(command.arg(bundle.path()).output().unwrap().status.success());
    assert!(Bundle::from_bytes(&std::fs::read(bundle.path()).unwrap()).is_ok());
}
