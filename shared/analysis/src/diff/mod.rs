//! What changed between groups of runs, and whether noise can explain it.
//!
//! A *group* is the runs of one bundle. Runs of one command are *repeats*, and each gives one
//! *observation* of every value; other runs, such as the files of one build, add up to one.

mod change;
mod comparison;
mod key;
mod measure;
mod moved_files;
mod names;
mod observation;
mod rows;
mod spread;
mod stats;
mod topic;

pub use self::change::Change;
pub use self::comparison::Comparison;
pub use self::key::Measured;
pub use self::measure::{MeasuredRow, MeasuredTable};
pub use self::rows::{Diff, DiffRow, DiffTable, Verdict};
pub use self::spread::{Spread, SpreadTable};
pub use self::topic::Topic;
