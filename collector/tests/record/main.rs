//! `perfolio record` against the real kernel. Under root, each test runs as a plain user too.
#![cfg(target_os = "linux")]

mod assembly;
mod binaries;
mod command;
mod compare;
mod compilers;
mod counters;
mod debuginfod;
mod deep;
mod faults;
mod generated;
mod guests;
mod harmless;
mod harness;
mod heap;
mod instruments;
mod names;
mod namesakes;
mod namespaces;
mod pass_counters;
mod peers;
mod perf_data;
mod recorded;
mod report;
mod runtimes;
mod second_try;
mod stacks;
mod targets;
mod totals;
mod tracing;
mod unwinding;
mod wall;
