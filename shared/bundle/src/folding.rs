//! What a copy that was cut to fit a link knows of its original.
//!
//! Such a copy has too little data to work every result out again. It marks the sums that folding
//! has made too small, and carries the results that it could not give otherwise.

use crate::{StackId, StrId, ThreadId, Unit};

/// Which sums over a frame lack weight that was folded into `[other]`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Partial(pub(crate) u8);

impl Partial {
    /// All its sums are whole.
    pub const NONE: Self = Self(0);
    /// The self weight of its function.
    pub const OWN: Self = Self(1);
    /// The total weight of its function.
    pub const TOTAL: Self = Self(2);
    /// The weights of its source line.
    pub const LINE: Self = Self(4);
    /// The self weight of its source file.
    pub const FILE: Self = Self(8);
    /// Every sum.
    pub const ALL: Self = Self(15);

    /// The sums of both.
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether it has any of these sums.
    pub fn has(self, sums: Self) -> bool {
        self.0 & sums.0 != 0
    }
}

/// How one run of a copy relates to the original.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Folding {
    /// How many runs were added up into this one; at least 1.
    pub runs: u32,
    /// Whether those runs, with the others of their side, are repeats of one command.
    pub are_repeats: bool,
    /// Whether stacks keep their innermost frames, and not their outermost.
    pub is_inverted: bool,
    /// A digest of the sender's selection. What follows holds for that selection only.
    pub selection: u32,
    /// What the sender's timeline showed of the samples.
    pub moments: Vec<Moment>,
    /// The spread over the repeats of its side, if those were added up. The first run of a side has it.
    pub spread: Vec<SentTable>,
    /// The result of a comparison. The first run after the change has it.
    pub verdict: Option<SentVerdict>,
}

/// The stack that a thread had for a stretch of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// The thread.
    pub thread: Option<ThreadId>,
    /// When it began.
    pub start_ns: u64,
    /// How long it lasted.
    pub duration_ns: u64,
    /// The stack.
    pub stack: StackId,
    /// Whether the thread was off the CPU.
    pub is_wait: bool,
}

/// A comparison's result, as its sender saw it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SentVerdict {
    /// What changed and where.
    pub summary: String,
    /// How many runs there were, and what kind of mean the values are.
    pub method: String,
    /// Why the sides may not be comparable.
    pub warnings: Vec<String>,
    /// How many of the first table's rows are headlines. They come first in it.
    pub headlines: u32,
    /// The first rows of its tables.
    pub tables: Vec<SentTable>,
}

/// Some rows of a table over repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct SentTable {
    /// The table's key in JSON, such as `functions_self`.
    pub topic: String,
    /// The name of the profile that it is about.
    pub profile: Option<String>,
    /// In a comparison, what the rows are shares of, before and after.
    pub wholes: [Option<f64>; 2],
    /// Its rows.
    pub rows: Vec<SentRow>,
}

/// One row of a [`SentTable`].
#[derive(Clone, Debug, PartialEq)]
pub struct SentRow {
    /// Its name.
    pub name: StrId,
    /// For a subject in a comparison, its pass.
    pub pass: Option<StrId>,
    /// The unit of its figures.
    pub unit: Unit,
    /// In a comparison: before, after, and the bounds of the change. In a spread: mean, deviation,
    /// least and most.
    pub figures: [Option<f64>; 4],
    /// Its verdict's key in JSON; empty if it has none.
    pub verdict: String,
    /// Whether both sides measured it.
    pub has_change: bool,
    /// Whether it is a count that is the same in each repeat.
    pub is_exact: bool,
}

impl Folding {
    /// The tables of the spread and of the verdict.
    pub fn tables(&self) -> impl Iterator<Item = &SentTable> {
        self.spread.iter().chain(self.verdict.iter().flat_map(|verdict| &verdict.tables))
    }
}
