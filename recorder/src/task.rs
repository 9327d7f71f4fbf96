//! The kernel's name for a thread.

/// A thread, by the ids that the collector's namespace gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Task {
    pub(crate) pid: i32,
    pub(crate) tid: i32,
}

impl Task {
    /// A process's leader is its first thread, whose id is that of the process.
    pub(crate) fn leader(pid: i32) -> Self {
        Self { pid, tid: pid }
    }

    pub(crate) fn is_leader(self) -> bool {
        self.pid == self.tid
    }
}
