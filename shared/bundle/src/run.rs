//! One recording or one imported file.

use serde::{Deserialize, Serialize};

use crate::{
    Callsite, Counters, Folding, Metric, OpCount, PassTimes, ProcessMemory, Profile, Spans,
    ThreadId, WallClock,
};

/// One recording or one imported file. All its times are nanoseconds since it began.
///
/// The code that stores, checks, copies, redacts or abridges a run names every field of it and of
/// the types inside it, with no `..`. Add a field, and the compiler lists the places that must
/// decide what becomes of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Run {
    /// What ran, where and how it ended.
    pub info: RunInfo,
    /// The threads that its data mentions.
    pub threads: Vec<Thread>,
    /// Its profiles, the default one first. The profile of pass times is derived, not stored.
    pub profiles: Vec<Profile>,
    /// Exact pass totals.
    pub passes: Vec<PassTimes>,
    /// The timeline of passes.
    pub spans: Spans,
    /// Op histograms.
    pub ops: Vec<OpCount>,
    /// Argument evaluations.
    pub callsites: Vec<Callsite>,
    /// Instruments that the program named itself.
    pub metrics: Vec<Metric>,
    /// Phases and counters.
    pub counters: Counters,
    /// The memory of its processes: of all with `--heap`, and otherwise of the largest.
    pub memory: Vec<ProcessMemory>,
    /// When its processes ran, and how busy the CPUs were.
    pub wall: WallClock,
    /// What the user should know. Faults that have a field of their own need no note.
    pub notes: Vec<Note>,
    /// For an abridged run, what it knows of its original. The links of the first release lack it.
    pub folding: Option<Box<Folding>>,
}

impl Run {
    /// Records something that was skipped, repaired or lost.
    pub fn warn(&mut self, text: impl Into<String>) {
        self.notes.push(Note { severity: Severity::Warning, text: text.into() });
    }

    /// Records how the data was read, such as which weight was used.
    pub fn inform(&mut self, text: impl Into<String>) {
        self.notes.push(Note { severity: Severity::Info, text: text.into() });
    }

    /// Adds a thread, without looking for an equal one.
    pub fn add_thread(&mut self, thread: Thread) -> ThreadId {
        self.threads.push(thread);
        ThreadId(self.threads.len() as u32 - 1)
    }
}

/// What ran, where and how it ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RunInfo {
    /// What tells it from the bundle's other runs: a file's or a program's name.
    pub label: String,
    /// What made the data, such as `perfolio record` or `folded stacks`.
    pub origin: String,
    /// The command line; empty when not known.
    pub command: Vec<String>,
    /// The machine.
    pub host: Host,
    /// When it began, in milliseconds since 1970.
    pub started_unix_ms: Option<u64>,
    /// Its wall time.
    pub duration_ns: Option<u64>,
    /// How the command ended.
    pub exit: Option<Exit>,
    /// What the kernel charged the command.
    pub usage: Option<Usage>,
    /// Its number, from 0, among repeats of one command.
    pub repeat: Option<u32>,
    /// Whether samples were merged to fit a link, so that their count and times mean nothing alone.
    pub abridged: bool,
    /// What the user said about it, such as `commit` and `4f2a`. Sorted by key, each key once.
    pub labels: Vec<Label>,
    /// Its place in a comparison of two commands that were run in pairs.
    pub pairing: Option<Pairing>,
}

/// A key and a value that the user gave a run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Label {
    /// What is stated, such as `commit`.
    pub key: String,
    /// Its value for this run.
    pub value: String,
}

impl Label {
    const SIDE: &str = "side";

    /// The label that puts a run on one side of a comparison.
    pub fn of_side(is_after: bool) -> Self {
        Self { key: Self::SIDE.into(), value: if is_after { "after" } else { "before" }.into() }
    }

    /// Whether it is one of those two labels.
    pub fn names_a_side(&self) -> bool {
        self.key == Self::SIDE && ["before", "after"].contains(&self.value.as_str())
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}={}", self.key, self.value)
    }
}

/// A run's place in what `perfolio compare` recorded. A *pair* is one run of each command, made
/// under the same conditions. Its two runs have the same [`RunInfo::repeat`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pairing {
    /// A random number that all runs of one comparison share.
    pub comparison: u64,
    /// Whether it is a run of the second command.
    pub is_after: bool,
    /// Whether the two runs of each pair shared one CPU, so that their wall times mean nothing.
    pub ran_together: bool,
    /// Whether the user stopped the comparison, perhaps because of what it showed so far.
    pub stopped_early: bool,
}

impl RunInfo {
    /// The origin of what the collector recorded.
    pub const RECORDED: &str = "perfolio record";

    /// The value of its label with this key.
    pub fn label_value(&self, key: &str) -> Option<&str> {
        self.labels.iter().find(|label| label.key == key).map(|label| label.value.as_str())
    }

    /// Whether it is a run after a change; `None` if it is on neither side of a comparison.
    pub fn is_after(&self) -> Option<bool> {
        let label = self.labels.iter().find(|label| label.names_a_side());
        label.map(|label| label.value == "after").or(self.pairing.map(|pairing| pairing.is_after))
    }

    /// Adds a label, in place of one with the same key.
    pub fn set_label(&mut self, label: Label) {
        match self.labels.binary_search_by(|known| known.key.cmp(&label.key)) {
            Ok(at) => self.labels[at] = label,
            Err(at) => self.labels.insert(at, label),
        }
    }
}

/// The machine that a run was recorded on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Host {
    /// Its host name.
    pub name: Option<String>,
    /// Its kernel release.
    pub kernel: Option<String>,
    /// Its architecture, such as `x86_64`.
    pub architecture: Option<String>,
    /// Its processor's model name.
    pub processor: Option<String>,
    /// The numbers of its online CPUs; empty when not known.
    pub cpus: Vec<u32>,
}

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited with this status.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
}

/// What the kernel charged a command and the children that it waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// CPU time in user mode.
    pub user_ns: u64,
    /// CPU time in the kernel.
    pub system_ns: u64,
    /// The largest resident set of any one process.
    pub max_rss_bytes: u64,
    /// Page faults served from memory.
    pub minor_faults: u64,
    /// Page faults that needed the disk.
    pub major_faults: u64,
    /// Times that it gave up the CPU.
    pub voluntary_switches: u64,
    /// Times that it was preempted.
    pub involuntary_switches: u64,
}

impl Usage {
    /// CPU time in both modes.
    pub fn cpu_ns(&self) -> u64 {
        self.user_ns.saturating_add(self.system_ns)
    }
}

/// One thread. An id that the kernel reuses makes a new one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Thread {
    /// Its process id.
    pub pid: Option<i64>,
    /// Its thread id.
    pub tid: Option<i64>,
    /// Its name; may be empty.
    pub name: String,
    /// Its process's name; may be empty.
    pub process: String,
}

/// A sentence for the user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// Whether the numbers are affected.
    pub severity: Severity,
    /// The sentence.
    pub text: String,
}

/// Whether a [`Note`] affects the numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    /// It explains them.
    Info,
    /// Something was skipped, repaired or lost.
    Warning,
}
