//! `perfolio record` against the real kernel. Under root, each test runs as a plain user too.
#![cfg(target_os = "linux")]

mod command;
mod counters;
mod deep;
mod faults;
mod harness;
mod instruments;
mod peers;
mod recorded;
mod stacks;
mod targets;
