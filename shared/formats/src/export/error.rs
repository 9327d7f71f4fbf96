//! Why an export failed.

use std::io;

/// Why nothing, or not everything, was written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ExportError {
    #[error("there are no stacks with any weight to export")]
    NoStacks,
    #[error("there are no callsites to export")]
    NoCallsites,
    #[error("the weights of {0} add up to more than pprof's 63 bits hold")]
    TooHeavy(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}
