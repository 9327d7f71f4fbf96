//! The parts of a call graph. A function is known by its position in the graph's list.

use perfolio_bundle::FrameId;

#[derive(Default)]
pub(super) struct Function {
    /// Its own cost at each of its lines.
    pub(super) own: Vec<(FrameId, u64)>,
    pub(super) ways_in: Vec<WayIn>,
}

impl Function {
    pub(super) fn own_cost(&self) -> u128 {
        self.own.iter().map(|(_, cost)| u128::from(*cost)).sum()
    }
}

/// One way in which a function came to run, and what it then cost with its callees.
pub(super) struct WayIn {
    /// `None` where it had no caller.
    pub(super) call: Option<Call>,
    pub(super) cost: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Call {
    pub(super) caller: usize,
    /// The caller's frame at the line of the call.
    pub(super) line: FrameId,
}
