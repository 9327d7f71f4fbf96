//! Runs a compiled Noir program on the ACVM and counts the Brillig opcodes that it executes.
//!
//! The static profiles of an artifact need no adapter: `perfolio` reads those directly.

mod execute;
mod inputs;

use acvm::FieldElement;
use acvm::acir::circuit::Program;
use perfolio_bundle::Bundle;
use perfolio_formats::Importer;
use serde::Deserialize;

/// Why a program could not be started.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The artifact is not one that this ACVM can run.
    #[error("not the artifact of a program from a current Noir compiler: {0}")]
    Artifact(String),
    /// The inputs do not fit the program's parameters.
    #[error("{0}")]
    Inputs(String),
    /// The artifact's debug symbols cannot be read.
    #[error(transparent)]
    Import(#[from] perfolio_formats::Error),
}

/// One execution.
#[derive(Debug)]
#[non_exhaustive]
pub struct Execution {
    /// The executed steps over source locations, and then the artifact's static profiles.
    pub bundle: Bundle,
    /// How many Brillig opcodes ran.
    pub steps: u64,
    /// Why the program stopped early. The bundle holds what ran until then.
    pub failure: Option<String>,
}

#[derive(Deserialize)]
struct Artifact {
    abi: inputs::Abi,
    #[serde(deserialize_with = "Program::deserialize_program_base64")]
    bytecode: Program<FieldElement>,
}

/// Runs the artifact that `nargo compile` wrote, with the text of a `Prover.toml`. `name` labels the
/// run. What the program prints is dropped, and any other oracle ends it.
///
/// Cost: one hash lookup for each step. Memory follows the distinct stacks, not the steps.
pub fn profile(name: &str, artifact: &[u8], inputs: &str) -> Result<Execution, Error> {
    let json = artifact.strip_prefix("\u{feff}".as_bytes()).unwrap_or(artifact);
    let Artifact { abi, bytecode } =
        serde_json::from_slice(json).map_err(|cause| Error::Artifact(cause.to_string()))?;
    let arguments = abi.encode(inputs).map_err(Error::Inputs)?;
    let (steps, failure) = execute::count_steps(&bytecode, arguments);

    let mut importer = Importer::new();
    importer.add_noir_execution(name, artifact, &steps)?;
    let (tables, mut runs, sources) = importer.finish()?.into_parts();
    let failure = failure.map(|failure| failure.describe(&abi));
    if let (Some(failure), Some(run)) = (&failure, runs.first_mut()) {
        run.warn(format!("the execution stopped early: {failure}"));
    }
    let bundle = Bundle::new(tables, runs, sources).map_err(|e| Error::Artifact(e.to_string()))?;
    Ok(Execution { bundle, steps: steps.iter().map(|steps| steps.count).sum(), failure })
}
