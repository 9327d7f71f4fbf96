//! One module per foreign format.

mod folded;

use crate::error::Result;
use crate::import::{Head, Target};
use crate::input::Input;

pub(crate) trait Reader: Sync {
    /// The format's name, which becomes the run's origin.
    fn name(&self) -> &'static str;

    /// Whether the file is meant to be of this format, be it sound or not.
    fn recognises(&self, head: &Head<'_>) -> bool;

    /// Whether the format is printed amid other text, which is no fault.
    fn is_found_in_logs(&self) -> bool {
        false
    }

    fn read(&self, input: &mut Input<'_>, target: &mut Target<'_>) -> Result<()>;
}

/// The first to recognise a file reads it, so the formats with the vaguest marks come last.
pub(crate) static READERS: &[&dyn Reader] = &[&folded::Folded];
