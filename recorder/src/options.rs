//! What to record.

use std::ffi::OsString;
use std::time::Duration;

/// Whose threads are recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Target {
    /// A command to start, with all its threads and children.
    Command(Vec<OsString>),
    /// A running process, with the threads that it has and all that they start.
    Process(i32),
    /// Everything on every CPU.
    System,
}

/// What to record.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whose threads.
    pub target: Target,
    /// Whether to sample stacks and waits, or only to count.
    pub sample: bool,
    /// Samples a second on each busy CPU.
    pub frequency_hz: u32,
    /// How much of the stack each sample copies.
    pub stack_bytes: u32,
    /// Comma-separated lists of events to count beside the usual ones. The first event is sampled.
    pub events: Vec<String>,
    /// A regular expression whose first match in a line of the command's output is a phase mark.
    pub phase_tokens: Option<String>,
    /// The instruments to switch on; none for all.
    pub instruments: Vec<String>,
    /// How many times to run the command.
    pub repeat: Option<u32>,
    /// When to stop each run.
    pub duration: Option<Duration>,
    /// Whether to embed the source files that frames point into.
    pub sources: bool,
}

impl Options {
    /// Off the round numbers at which timers fire.
    pub const DEFAULT_FREQUENCY_HZ: u32 = 999;
    /// Enough for a few hundred ordinary frames.
    pub const DEFAULT_STACK_BYTES: u32 = 32 << 10;
    /// The most that the kernel copies.
    pub const MAX_STACK_BYTES: u32 = 65_528;

    /// Sampling by the clock, and the usual counters.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            sample: true,
            frequency_hz: Self::DEFAULT_FREQUENCY_HZ,
            stack_bytes: Self::DEFAULT_STACK_BYTES,
            events: Vec::new(),
            phase_tokens: None,
            instruments: Vec::new(),
            repeat: None,
            duration: None,
            sources: false,
        }
    }
}
