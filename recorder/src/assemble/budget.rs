//! How much a recording keeps in full. Within these figures the collector stays under 1 GB.

/// Past each limit something is given up, and a note says what.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// Samples of one run, and of all finished runs together. See [`super::coarsen`].
    pub(crate) samples: usize,
    /// Nodes of the tree of stacks. See `pipeline::stack_limit`.
    pub(crate) stacks: usize,
    /// Threads that are listed one by one. See [`super::Threads`].
    pub(crate) threads: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { samples: 4_000_000, stacks: 4_000_000, threads: 200_000 }
    }
}
