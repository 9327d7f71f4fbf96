//! `perf.data` files, which need this machine's binaries and so are the recorder's to read.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use perfolio_formats::Importer;
use perfolio_recorder::{Error, import_perf_data, is_perf_data};

use crate::downloads::Downloads;

/// Imports `input`, whatever its format. `path` is where it is, if that is a regular file.
/// With `assembly`, a `perf.data` file gives the machine code of its hot functions too.
pub(crate) fn add(
    importer: &mut Importer,
    name: &str,
    path: Option<&Path>,
    mut input: impl Read,
    assembly: bool,
) -> Result<()> {
    let mut magic = Vec::new();
    input
        .by_ref()
        .take(8)
        .read_to_end(&mut magic)
        .with_context(|| format!("cannot read {name}"))?;
    let mut whole = magic.chain(input);
    if !is_perf_data(&magic) {
        return Ok(importer.add(name, whole)?);
    }
    let downloads = Downloads::default();
    let import =
        |path: &Path| import_perf_data(path, assembly, &|download| downloads.show(download));
    let imported = if let Some(path) = path {
        import(path)
    } else {
        let failed = || format!("cannot copy {name} to a temporary file");
        let directory = tempfile::tempdir().with_context(failed)?;
        let copy = directory.path().join("perf.data");
        std::fs::File::create(&copy)
            .and_then(|mut file| io::copy(&mut whole, &mut file))
            .with_context(failed)?;
        import(&copy)
    };
    downloads.clear();
    let bundle = imported.map_err(|error| match error {
        Error::PerfData { reason, .. } => anyhow!("{name}: {reason}"),
        other => other.into(),
    })?;
    importer.add_bundle(name, bundle);
    Ok(())
}
