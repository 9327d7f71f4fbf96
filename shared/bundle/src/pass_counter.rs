//! The counters that each pass can have of its own.

use serde::{Deserialize, Serialize};

use crate::{Profile, ProfileKind, Unit};

/// Something that `--pass-counters` counts. Each is stored as a profile whose stacks are the paths
/// of passes, and whose weights are their own counts, without those of the passes inside them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is the event of that name")]
pub enum PassCounter {
    CpuTime,
    PageFaults,
    Instructions,
    Cycles,
    CacheMisses,
    BranchMisses,
}

impl PassCounter {
    /// All of them, in the order in which an instrumented program stores them.
    pub const ALL: [Self; 6] = [
        Self::CpuTime,
        Self::PageFaults,
        Self::Instructions,
        Self::Cycles,
        Self::CacheMisses,
        Self::BranchMisses,
    ];

    /// The counter that the profile with this name holds.
    pub fn of_profile(name: &str) -> Option<Self> {
        let event = name.strip_prefix("pass-")?;
        Self::ALL.into_iter().find(|counter| counter.event() == event)
    }

    /// Its name, which is perf's where perf has one.
    pub fn event(self) -> &'static str {
        match self {
            Self::CpuTime => "cpu-time",
            Self::PageFaults => "page-faults",
            Self::Instructions => "instructions",
            Self::Cycles => "cycles",
            Self::CacheMisses => "cache-misses",
            Self::BranchMisses => "branch-misses",
        }
    }

    /// The unit of its counts.
    pub fn unit(self) -> Unit {
        if self == Self::CpuTime { Unit::nanoseconds() } else { Unit::count() }
    }

    /// Its profile, without samples.
    pub fn empty_profile(self) -> Profile {
        Profile::new(format!("pass-{}", self.event()), self.unit(), ProfileKind::Timed)
    }
}
