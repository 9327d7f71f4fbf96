//! What the profiles of opcodes, of gates and of executed steps have in common.

use indexmap::IndexMap;
use perfolio_bundle::{FrameKind, Profile, ProfileKind, StackId, StrId, Unit};

use crate::error::Result;
use crate::reader::output::ReaderOutput;

/// Counts by function and kind of opcode.
pub(super) type OpCounts = IndexMap<(StrId, StrId), u64>;

/// An empty profile whose weights are counted, not sampled.
pub(super) fn exact_profile(name: String, unit: &str) -> Profile {
    Profile::new(name, Unit::new(unit), ProfileKind::Exact)
}

/// Puts the opcode's kind, where it is known, on top of the stack of its source locations.
pub(super) fn with_kind(
    place: StackId,
    kind: Option<&str>,
    output: &mut ReaderOutput<'_>,
) -> Result<StackId> {
    match kind {
        Some(kind) => output.push_named(place, kind, FrameKind::Op),
        None => output.visible(place),
    }
}
