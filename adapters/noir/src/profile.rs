//! From an artifact and its inputs to a bundle.

use std::path::Path;

use acvm::FieldElement;
use acvm::acir::circuit::Program;
use perfolio_adapter_cli::{Profiled, about, stopped_early};
use perfolio_bundle::Bundle;
use perfolio_formats::Importer;
use serde::Deserialize;

use crate::execute;
use crate::inputs::Abi;

#[derive(Deserialize)]
struct Artifact {
    abi: Abi,
    #[serde(deserialize_with = "Program::deserialize_program_base64")]
    bytecode: Program<FieldElement>,
}

/// Runs the artifact that `nargo compile` wrote, with the text of a `Prover.toml`. The bundle has the
/// executed steps over source locations, and then the artifact's static profiles.
pub(crate) fn run(
    path: &Path,
    inputs_path: &Path,
    inputs: &str,
) -> Result<(Bundle, Profiled), String> {
    let artifact = std::fs::read(path).map_err(about(path))?;
    let json = artifact.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&artifact);
    let Artifact { abi, bytecode } = serde_json::from_slice(json)
        .map_err(|cause| {
            format!("not the artifact of a program from a current Noir compiler: {cause}")
        })
        .map_err(about(path))?;
    let arguments = abi.encode(inputs).map_err(about(inputs_path))?;
    let (steps, failure) = execute::count_steps(&bytecode, arguments);
    let failure = failure.map(|failure| failure.describe(&abi));

    let mut importer = Importer::new();
    let added = importer.add_noir_execution(&path.to_string_lossy(), &*artifact, &steps);
    // These errors name the file themselves.
    let imported = added.and_then(|()| importer.finish()).map_err(|error| error.to_string())?;
    let (tables, mut runs, sources) = imported.into_parts();
    if let (Some(failure), Some(run)) = (&failure, runs.first_mut()) {
        run.warn(stopped_early(failure));
    }
    let amount = format!("{} steps", steps.iter().map(|steps| steps.count).sum::<u64>());
    Ok((Bundle::new(tables, runs, sources).map_err(about(path))?, Profiled { amount, failure }))
}
