//! The bundle as a file: what is written comes back, and what is wrong is named.

mod allocation;
mod code;
mod craft;
mod definitions;
mod estimates;
mod folding;
mod format_1;
mod inconsistent;
mod labels;
mod limits;
mod memory;
mod random;
mod refusals;
mod round_trip;
mod subjects;
mod unknown_sections;
mod wall;
