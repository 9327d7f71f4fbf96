//! Why a function cannot be annotated.

use crate::NameError;

/// Why a function cannot be annotated.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum NoAnnotation {
    #[error(
        "there is no machine code or source text to annotate: record with --assembly for the \
         instructions, or with --sources for the lines"
    )]
    NothingEmbedded,
    #[error(transparent)]
    Name(#[from] NameError),
    #[error("`{0}` has no samples in this selection")]
    NoSamples(String),
    #[error("`{name}` has no machine code or source text here: {reason}")]
    NotEmbedded { name: String, reason: &'static str },
}
