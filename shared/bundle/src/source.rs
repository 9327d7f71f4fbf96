//! Source text that travels with a bundle.

use crate::StrId;

/// The text of a source file that frames point into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceFile {
    /// Its path, as in a frame's `file`.
    pub path: StrId,
    /// Its whole text.
    pub text: String,
}
