//! `--compiler-passes`: asking each compiler that a command starts for its own timings.
//!
//! A build may start its compilers by any path and through any wrappers, and must not notice that it
//! is recorded. So nothing is added to its flags or its `PATH`. Each compiler is caught as it starts:
//!
//! ```text
//! make ─▶ clang ─▶ clang -cc1 ─▶ perfolio run-compiler ─▶ clang -cc1 -ftime-trace
//!                  hooks/catch.c   wrapper/                 writes into the folder
//!                  └──────────────── one process, by exec ───────────────────────┘
//! ```
//!
//! 1. [`Switch`] makes a temporary [`Folder`], and puts `hooks/catch.c` into the job's `LD_PRELOAD`.
//! 2. That hook hands a compiler to the *wrapper*, which adds what makes it write its timings into
//!    the folder. The other hooks do what no flag can do without changing the compiler's output.
//! 3. When the process has ended, [`Readers`] read the timings and delete them.
//! 4. `assemble::compilers` joins them to the process's samples.

mod folder;
mod readers;
mod switch;
mod wrapper;

pub(crate) use self::folder::Folder;
pub(crate) use self::readers::Readers;
pub(crate) use self::switch::Switch;
pub use self::wrapper::run_compiler;
