//! What `perfolio-instrument` and its collector agree on. This crate's Rust API is not stable; the
//! bytes of [`v1`] are.
//!
//! The collector names a directory in [`DIRECTORY_VARIABLE`] and puts one file in it for each layout
//! that it reads. A program opens the file of the layout that it was built with, so a new layout is
//! a new module and a new file beside the old ones.

mod choice;
mod clock;
mod decode;
mod distribution;
#[cfg(feature = "bundle")]
mod fill;
pub mod merge;
#[cfg(unix)]
mod time_namespace;
mod totals;
pub mod v1;

pub use choice::Choice;
pub use clock::{Clock, monotonic_ns, ticks};
pub use decode::Damaged;
pub use distribution::Distribution;
#[cfg(feature = "bundle")]
pub use fill::{add_guest_stacks, add_pass_paths, fill};
pub use totals::{Callsite, Faults, GuestFrame, Instance, Metric, OpCell, PassNode, Totals};

/// The environment variable that holds the collector's directory.
pub const DIRECTORY_VARIABLE: &str = "PERFOLIO_COLLECTOR";
