//! Questions about memory: who holds it, what was live at a moment, and how much there was over time.

mod caveat;
mod holders;
mod live;
mod plumbing;
mod processes;

pub use self::holders::function_behind;
pub(crate) use self::live::live_samples;
