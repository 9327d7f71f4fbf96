//! The choice of what to remove.

use serde::{Deserialize, Serialize};

/// What to remove. Names of functions, passes and programs always stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Redaction {
    /// The host's name, wherever it stands as a word in a label, a note or an argument.
    pub host: bool,
    /// The command line, the arguments that name processes, and the values of labels.
    pub command: bool,
    /// The folders of all paths.
    pub paths: bool,
    /// Embedded source files and machine code.
    pub sources: bool,
}

impl Redaction {
    /// Removes everything that can be removed.
    pub const ALL: Self = Self { host: true, command: true, paths: true, sources: true };

    /// Whether it changes any text that stays.
    pub fn edits_texts(self) -> bool {
        self.host || self.command || self.paths
    }
}
