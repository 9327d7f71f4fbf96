//! What changed between groups of runs, and whether noise can explain it.
//!
//! A *group* is the runs of one bundle. Runs of one command are *repeats*, and each gives one
//! *observation* of every value; other runs, such as the files of one build, add up to one.
//!
//! ```text
//! observation ──▶ measure ──▶ judge ──▶ echoes ──▶ summary, gate
//! one run's       lined up    verdict   outer      the cause in words,
//! values          by row      of a row  rows       and the outcome
//! ```

pub(crate) mod behaviour;
mod change;
mod comparison;
mod design;
mod echoes;
mod exact;
mod gate;
pub(crate) mod judge;
mod key;
pub(crate) mod machine;
mod measure;
pub(crate) mod moved_files;
pub(crate) mod names;
pub(crate) mod observation;
mod report;
mod rows;
mod sent;
#[cfg(test)]
mod simulated;
mod spread;
pub(crate) mod stats;
pub(crate) mod summary;
mod topic;

pub use self::change::Change;
pub use self::comparison::Comparison;
pub use self::design::{Design, running_estimate};
pub use self::gate::{Gate, Outcome};
pub use self::key::Measured;
pub(crate) use self::measure::are_repeats;
pub use self::measure::{MeasuredRow, MeasuredTable};
pub use self::rows::{Diff, DiffRow, DiffTable, SideSpread, Verdict};
pub use self::spread::{Spread, SpreadTable};
pub use self::topic::Topic;
