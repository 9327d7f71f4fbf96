//! Format 1: its sections, and how each is converted to and from the model.
//!
//! `shapes.rs` holds the shapes of the first release, and never changes. To store something new,
//! give it a file in this folder with its shape and a [`Codec`], and add that to the end of
//! [`SECTIONS`]. "Growing the format" in `docs/bundle-format.md` says what shape to choose.

mod code;
mod counters;
mod definitions;
mod estimates;
mod folding;
mod instruments;
mod kinds;
mod labels;
mod memory;
mod passes;
mod profiles;
mod runs;
mod shapes;
mod subjects;
mod tables;
mod values;
mod wall;
mod wall_share;

use super::codec::Codec;

/// In the order of writing. A section comes after those whose rows it adds to.
pub(super) const SECTIONS: &[Codec] = &[
    tables::STRINGS,
    tables::FRAMES,
    tables::STACKS,
    runs::RUNS,
    labels::LABELS,
    labels::PAIRINGS,
    runs::THREADS,
    profiles::PROFILES,
    wall_share::WALL_SHARES,
    passes::PASSES,
    passes::SPANS,
    instruments::OPS,
    instruments::CALLSITES,
    instruments::METRICS,
    counters::COUNTERS,
    runs::NOTES,
    tables::SOURCES,
    code::CODE,
    code::POSITIONS,
    definitions::DEFINITIONS,
    subjects::SUBJECTS,
    estimates::ESTIMATES,
    kinds::KINDS,
    memory::MEMORY,
    wall::WALL_CLOCK,
    folding::FOLDING,
];
