//! What a recording knows of its wall clock: when each process ran, and how busy the CPUs were.

use serde::{Deserialize, Serialize};

/// The name of the profile that divides the wall clock among the threads.
pub const WALL_SHARE: &str = "wall-share";
/// The innermost frame of a wait in which the thread was ready to run.
pub const PREEMPTED: &str = "[preempted]";

/// It is empty in an imported run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WallClock {
    /// In the order of their starts, and so each after its parent.
    pub processes: Vec<Process>,
    /// How many CPUs the job was allowed to use.
    pub cpus: u32,
    /// The thousandths of a CPU that were busy, in equal steps of the run.
    pub busy: Vec<u32>,
    /// The whole run in time order, cut where its use of the CPUs changes.
    pub stretches: Vec<Stretch>,
}

/// One process, from its start to its exit. `None` is "not measured".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    /// Its last program's name, and what that worked on.
    pub name: String,
    /// Its id, which a later process may have too.
    pub pid: i64,
    /// The position of the process that started it.
    pub parent: Option<u32>,
    /// When it started; 0 if that was before the recording.
    pub start_ns: u64,
    /// How long it lived within the recording.
    pub duration_ns: u64,
    /// Its own CPU time.
    pub cpu_ns: Option<u64>,
    /// Its part of the profile `wall-share`.
    pub wall_share_ns: Option<u64>,
    /// Its largest resident size.
    pub max_rss_bytes: Option<u64>,
    /// Whether it is on the chain of processes that ended last: the likely critical path.
    pub is_critical: bool,
}

/// A part of a run in which the CPUs were about equally busy.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stretch {
    /// When it began.
    pub start_ns: u64,
    /// How long it lasted.
    pub duration_ns: u64,
    /// The CPU time that the job used, or would have used had no other program taken it.
    pub wanted_ns: u64,
    /// The wall time in which every thread slept.
    pub slept_ns: u64,
    /// The wall time that other programs cost the job. It is an estimate.
    pub lost_ns: u64,
    /// The position of the process that has most of its wall time or, if it [mostly sleeps](Self::mostly_sleeps),
    /// the longest wait.
    pub process: Option<u32>,
    /// The wall time that this process has.
    pub process_ns: u64,
    /// What that process waited for longest while every thread slept, such as `a timer in poll_server`.
    pub wait: Option<String>,
}

/// How many CPUs a stretch wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    /// Next to none.
    Nothing,
    /// At most about one, of several.
    OneCpu,
    /// More than one, but not all.
    SomeCpus,
    /// All that it could have.
    AllCpus,
}

impl Process {
    /// When it exited, or the recording ended.
    pub fn end_ns(&self) -> u64 {
        self.start_ns.saturating_add(self.duration_ns)
    }
}

impl Stretch {
    /// Whether every thread slept for half of it or more.
    pub fn mostly_sleeps(&self) -> bool {
        self.slept_ns >= self.duration_ns / 2
    }

    /// The mean number of CPUs that it wanted.
    pub fn wanted_cpus(&self) -> f64 {
        self.wanted_ns as f64 / self.duration_ns.max(1) as f64
    }

    /// That in words, where the job was allowed `cpus`.
    pub fn demand(&self, cpus: u32) -> Demand {
        match self.wanted_cpus() {
            ..0.25 => Demand::Nothing,
            wanted if wanted >= f64::from(cpus) * 0.75 => Demand::AllCpus,
            ..1.5 => Demand::OneCpu,
            _ => Demand::SomeCpus,
        }
    }
}
