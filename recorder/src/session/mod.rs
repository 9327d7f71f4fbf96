//! A recording, from its options to its bundle.

mod capture;
mod command;
mod inputs;
mod job;
mod pairs;
mod passes;
mod quality;
mod recording;
mod residents;
mod run;
mod runtimes;
mod sandboxes;
mod schedule;
mod tokens;
mod turns;
mod wakeups;
mod watchers;

pub use self::pairs::{Length, PairObserver, Pairs, record_pairs};
pub use self::recording::{Recording, record};
