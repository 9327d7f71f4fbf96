//! Why an export failed.

use std::io;

use perfolio_analysis::units;

/// A bundle stores each call once, so its stacks can be a billion times larger as text.
const MAX_EXPORT_BYTES: u64 = 16_000_000_000;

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
    #[error(
        "this format spells out each stack, which would take about {} and the limit is {}; \
         collapse the recursion, select less, or export SVG",
        units::bytes(*.0), units::bytes(MAX_EXPORT_BYTES)
    )]
    TooLarge(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Refuses an export of about this many bytes, before compression, if that is past the limit.
pub fn check_size(bytes: u128) -> Result<(), ExportError> {
    match u64::try_from(bytes).unwrap_or(u64::MAX) {
        ..=MAX_EXPORT_BYTES => Ok(()),
        bytes => Err(ExportError::TooLarge(bytes)),
    }
}
