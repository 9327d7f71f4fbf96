//! Where a recording goes: checkpoints on the way, and the bundle at the end.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow, bail};
use perfolio_bundle::{Bundle, Effort};

use crate::output::Output;

pub(crate) struct Destination {
    output: Output,
    path: PathBuf,
    /// The output itself if there is no such file yet, and otherwise a file beside it.
    checkpoints: Option<PathBuf>,
    has_checkpoint: AtomicBool,
}

impl Destination {
    /// Refuses a path that cannot be written.
    pub(crate) fn create(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            bail!(
                "cannot write the bundle to standard output, which belongs to the command; name a file"
            );
        }
        let output = Output::create(path)?;
        let checkpoints = match fs::metadata(path) {
            Ok(found) => found.is_file().then(|| path.with_extension("partial.perfolio")),
            Err(_) => Some(path.into()),
        };
        Ok(Self { output, path: path.into(), checkpoints, has_checkpoint: AtomicBool::new(false) })
    }

    /// A failure costs nothing unless we are killed too, and the final write reports its cause.
    pub(crate) fn checkpoint(&self, bundle: &Bundle) {
        let Some(path) = &self.checkpoints else { return };
        if Output::create(path).and_then(|output| output.write_bundle(bundle)).is_ok() {
            self.has_checkpoint.store(true, Ordering::Relaxed);
        }
    }

    /// A recording cannot be made again, so one that does not fit its place is put elsewhere.
    pub(crate) fn save(&self, bundle: &Bundle) -> Result<()> {
        let bytes = bundle.to_bytes(Effort::Quick)?;
        if let Err(error) = self.output.write_bytes(&bytes) {
            return Err(match rescue(&bytes) {
                Ok(path) => anyhow!("{error:#}; the recording is in {} instead", path.display()),
                Err(_) => error,
            });
        }
        if let Some(partial) = self.checkpoints.as_ref().filter(|path| **path != self.path)
            && self.has_checkpoint.load(Ordering::Relaxed)
        {
            // At worst a stale checkpoint stays, and says that it is one.
            let _ = fs::remove_file(partial);
        }
        Ok(())
    }
}

fn rescue(bytes: &[u8]) -> Result<PathBuf> {
    let mut file = tempfile::Builder::new().prefix("rescued-").suffix(".perfolio").tempfile()?;
    file.write_all(bytes)?;
    Ok(file.keep()?.1)
}
