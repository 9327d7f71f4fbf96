//! The pass tree and the flat pass table, joined with sampled CPU time and waits.

mod details;
mod rows;
mod selected;
mod short_calls;
mod sums;
pub(crate) mod times;

pub use self::details::{PassDetails, PassThread, SlowCall};
pub use self::rows::{PassCount, PassRow, PassTable};
