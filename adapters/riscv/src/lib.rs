//! The executor of the `perfolio-riscv` program. This crate's API is not stable: to profile on an
//! executor of your own, use `perfolio-zkvm`.

mod execute;
mod memory;
mod system_calls;

pub use execute::{COSTS, Ended, Observer, run};
