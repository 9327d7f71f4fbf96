//! Exact pass totals.

use crate::{Histogram, StackId, StrId, ThreadId};

/// The totals of one node of the pass nesting tree on one thread.
///
/// A source that knows no nesting gives each pass a path of one frame. Rows with the same path add up.
#[derive(Clone, Debug, PartialEq)]
pub struct PassTimes {
    /// The pass and those around it, as frames of kind `Pass`; never empty.
    pub path: StackId,
    /// The thread, in its run's list.
    pub thread: Option<ThreadId>,
    /// How often it ran.
    pub calls: Option<u64>,
    /// Wall time, with the passes inside it.
    pub total_ns: u64,
    /// Wall time, without the passes inside it.
    pub self_ns: Option<u64>,
    /// How many calls were still open at the end, and were closed there.
    pub unfinished: u64,
    /// The durations of its calls.
    pub durations: Option<Histogram>,
    /// Its longest few calls.
    pub slowest: Vec<Instance>,
}

impl PassTimes {
    /// A pass of which only the total is known.
    pub fn new(path: StackId, total_ns: u64) -> Self {
        Self {
            path,
            thread: None,
            calls: None,
            total_ns,
            self_ns: None,
            unfinished: 0,
            durations: None,
            slowest: Vec::new(),
        }
    }
}

/// One call of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instance {
    /// What it worked on.
    pub subject: Option<StrId>,
    /// Nanoseconds since the run began.
    pub start_ns: Option<u64>,
    /// How long it lasted.
    pub duration_ns: u64,
}
