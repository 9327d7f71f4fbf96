//! Reading the files that a command is given, whatever their formats.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use perfolio_analysis::{Redaction, Session};
use perfolio_bundle::Bundle;
use perfolio_formats::Importer;

#[cfg(target_os = "linux")]
use crate::perf_data::add;
use crate::progress::Progress;

/// Reads files into one bundle. `-` is standard input.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Bundle> {
    load_with(paths, false)
}

/// [`load`]. With `assembly`, a `perf.data` file gives the machine code of its hot functions too.
pub(crate) fn load_with(paths: &[PathBuf], assembly: bool) -> Result<Bundle> {
    let mut importer = Importer::new();
    for path in paths {
        if path == Path::new("-") {
            if io::stdin().is_terminal() {
                bail!(
                    "`-` reads standard input, which is a terminal: pipe a profile in, or name a file"
                );
            }
            let name = "standard input";
            add(
                &mut importer,
                name,
                None,
                Progress::new(io::stdin().lock(), name, None),
                assembly,
            )?;
        } else {
            add_file(&mut importer, path, assembly)?;
        }
    }
    Ok(importer.finish()?)
}

/// [`load`], without all that can be redacted if `redact` is set.
pub(crate) fn load_redacted(paths: &[PathBuf], redact: bool) -> Result<Bundle> {
    let bundle = load(paths)?;
    Ok(if redact { Redaction::ALL.apply(&bundle)? } else { bundle })
}

/// [`load`], ready for queries.
pub(crate) fn open(paths: &[PathBuf]) -> Result<Session> {
    Ok(Session::new(load(paths)?))
}

fn add_file(importer: &mut Importer, path: &Path, assembly: bool) -> Result<()> {
    let name = path.to_string_lossy();
    let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
    let found = file.metadata().with_context(|| format!("cannot read {name}"))?;
    if found.is_dir() {
        bail!("cannot read {name}: it is a directory; name the files in it");
    }
    let input = Progress::new(file, &name, found.is_file().then_some(found.len()));
    add(importer, &name, found.is_file().then_some(path), input, assembly)
}

#[cfg(not(target_os = "linux"))]
fn add(
    importer: &mut Importer,
    name: &str,
    _: Option<&Path>,
    input: impl io::Read,
    _: bool,
) -> Result<()> {
    Ok(importer.add(name, input)?)
}
