//! Instruments for compilers, virtual machines and provers: pass timers, op histograms, guest stacks,
//! callsite statistics, phase marks, arenas, and counters and histograms of your own.
//!
//! ```
//! use perfolio_instrument::{self as perfolio, Op, guest};
//!
//! static ADD: Op = Op::new("add");
//!
//! perfolio::enable(); // Not needed under `perfolio record`.
//! {
//!     let _pass = perfolio::pass_on("run", "example.vm");
//!     guest::push("main");
//!     ADD.count();
//!     guest::pop();
//! }
//! println!("{}", perfolio::snapshot());
//! ```
//!
//! Under `perfolio record` the instruments are on, their totals outlive any death of the program, and
//! each native sample is joined to the passes open on its thread and, inside a [`guest_scope!`], to the
//! guest code that was running. Otherwise they are off until
//! [`enable`].
//!
//! # Costs
//!
//! While off, an instrument costs one load and one branch. While on, it takes no lock and makes no
//! system call, except when a thread first meets a name or a stack and needs memory for it. A
//! [`phase`] does both, and under `--pass-counters` a pass makes system calls. Memory follows the
//! number of distinct names and stacks, never the number of events.
//!
//! Instruments may be used in a global allocator, but not in a signal handler. A forked child starts
//! from nothing: no totals, no open pass and an empty guest stack.
//!
//! # Features
//!
//! - `bundle` adds `Snapshot::write_bundle`.
//! - `off` compiles every instrument to nothing, in all crates of the build. Only a program should
//!   choose it, never a library.
//!
//! # Compatibility
//!
//! What is documented here only grows, and a program built with this version works under every later
//! `perfolio record`.

pub mod callsite;
mod enable;
pub mod guest;
pub mod heap;
mod id;
mod keys;
mod metric;
mod op;
mod pass;
mod process;
mod recording;
mod snapshot;
mod storage;
mod switch;
mod thread;

#[cfg(all(doctest, feature = "bundle"))]
#[doc = include_str!("../../../docs/instrumenting.md")]
struct Manual;

pub use callsite::Callsite;
pub use enable::{enable, is_enabled};
pub use metric::{Counter, Histogram};
pub use op::Op;
pub use pass::{Pass, pass, pass_on, phase};
pub use snapshot::{CallsiteTotal, MetricTotal, OpTotal, PassTotal, Snapshot, snapshot, take};
