//! The collector's side of `perfolio-instrument`. This crate's API is not stable.
//!
//! A [`Host`] offers a shared file to the programs that a collector starts, follows their passes and
//! guests so that samples can be joined to them, and reads their totals. It never maps the file and trusts
//! none of its bytes: whatever a program does to it costs at most that data and a warning.
//!
//! All times here are nanoseconds of `CLOCK_MONOTONIC`.
#![cfg(target_os = "linux")]

mod chain;
mod clock_map;
mod directory;
mod events;
mod fill;
mod guests;
mod host;
mod join;
mod mapping;
mod marks;
mod spans;
mod subjects;
mod thread;

pub use fill::SeenThread;
pub use guests::{GuestScope, GuestTag};
pub use host::Host;
pub use marks::{Mark, Marks};
pub use perfolio_instrument_layout::monotonic_ns;
