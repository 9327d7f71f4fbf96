//! The part of a recording that one trace is joined to.

use perfolio_bundle::{Samples, ThreadId};

/// What a recording holds of one process.
#[derive(Default)]
pub struct Process {
    /// Its threads, in the recording's list; never empty.
    pub threads: Vec<ThreadId>,
    /// Its samples of each profile. The first must be taken from running threads.
    pub samples: Vec<Samples>,
    /// Its waits. Once they have passes, each needs [`put_wait_under_pass`](super::put_wait_under_pass).
    pub waits: Samples,
}
