//! The second layer: what a reader is, how one is chosen, and the parts that readers share.
//!
//! A reader turns the bytes of one format into runs. The readers themselves are in
//! [`formats`](crate::formats); nothing here knows any of them.

pub(crate) mod call_graph;
pub(crate) mod csv;
pub(crate) mod detect;
mod head;
pub(crate) mod json;
pub(crate) mod log;
pub(crate) mod output;
mod spare_commas;
pub(crate) mod timing;
mod whole_numbers;

pub(crate) use self::head::Head;
use self::output::ReaderOutput;
use crate::error::Result;
use crate::input::Input;

/// Reads one format.
pub(crate) trait Reader: Sync {
    /// The format's name, which errors show and which becomes the run's origin.
    fn name(&self) -> &'static str;

    /// Whether the file is meant to be in this format. A damaged file should be recognised too, so
    /// that [`Reader::read`] can say what is wrong with it.
    fn recognises(&self, head: &Head<'_>) -> bool;

    /// Whether programs print this format among other text, so that it is looked for all through
    /// a file and not only at the start.
    fn is_found_in_logs(&self) -> bool {
        false
    }

    /// Reads the whole file into `output`.
    fn read(&self, input: &mut Input<'_>, output: &mut ReaderOutput<'_>) -> Result<()>;
}
