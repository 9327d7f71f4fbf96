//! Guests built by clang, on the real executor or as traces of program counters.

mod bad_input;
mod compiled;
mod control_flow;
mod stage;
mod traces;
