//! Profiles the RISC-V guest of a zkVM or an emulator.
//!
//! Give a [`Profiler`] the guest's ELF file once, and then the program counter and the costs of each
//! step. It follows calls and returns, and writes a bundle with an exact profile for each cost:
//! functions, inline frames, lines, source text, and a histogram of ops for each function.
//!
//! ```no_run
//! use perfolio_zkvm::Profiler;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let trace = [(0x1_0000, 1, 0)];
//! let elf = std::fs::read("guest.elf")?;
//! let mut profiler = Profiler::new("guest.elf", &elf, ["cycles", "memory accesses"])?;
//! for (pc, cycles, accesses) in trace {
//!     profiler.step(pc, [cycles, accesses]);
//! }
//! profiler.write_bundle("guest.perfolio")?;
//! # Ok(())
//! # }
//! ```
#![cfg(unix)]
#![forbid(unsafe_code)]

mod assemble;
mod chains;
mod costs;
mod decode;
mod error;
mod frames;
mod profiler;
mod program;
mod tracker;

pub use error::Error;
pub use profiler::Profiler;
