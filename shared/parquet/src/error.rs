//! Why an export failed.

use std::io;
use std::path::PathBuf;

/// Why nothing, or not everything, was written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Export(#[from] perfolio_formats::ExportError),
    #[error(transparent)]
    Bundle(#[from] perfolio_bundle::Error),
    #[error(transparent)]
    Invalid(#[from] perfolio_bundle::Invalid),
}
