//! What to record.

use std::ffi::OsString;
use std::time::Duration;

use perfolio_bundle::Label;

/// The most of a stack that the kernel copies for a sample.
pub(crate) const LARGEST_COPY_BYTES: u32 = 65_528;
/// Off the round numbers at which timers fire.
const DEFAULT_FREQUENCY_HZ: u32 = 999;
/// A sample by tracing costs several times as much. At this rate a compile takes under 10% longer.
const DEFAULT_TRACE_FREQUENCY_HZ: u32 = 127;

/// How stacks are sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplerChoice {
    /// By `perf_event` where the host allows it, and otherwise by tracing.
    Auto,
    /// By `perf_event` or not at all.
    Perf,
    /// By stopping each running thread for a moment, as a debugger does.
    Trace,
}

/// How many allocated bytes lie between two samples of the heap, on average.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeapInterval {
    /// Few at first, and more as a process allocates more.
    Growing,
    /// This many; 1 samples every allocation.
    Bytes(u64),
}

/// Whose threads are recorded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Target {
    /// A command to start, with all its threads and children.
    Command(Vec<OsString>),
    /// A running process, with all its threads and descendants.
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
    /// How to sample.
    pub sampler: SamplerChoice,
    /// Samples a second on each busy CPU, by `perf_event`.
    pub frequency_hz: u32,
    /// The same by tracing.
    pub trace_frequency_hz: u32,
    /// How much of the stack each sample copies; by default, as much as the buffers have room for.
    pub stack_bytes: Option<u32>,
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
    /// Whether to ask the runtimes that a command starts to publish their generated code.
    pub jit: bool,
    /// Whether to ask the compilers that a command starts for the times of their passes.
    pub compiler_passes: bool,
    /// Whether to keep the machine code of the hot functions, and the instruction of each sample.
    pub assembly: bool,
    /// How to sample a command's allocations, if at all.
    pub heap: Option<HeapInterval>,
    /// Whether to ask an instrumented program for counters of each pass.
    pub pass_counters: bool,
    /// What to label each run with.
    pub labels: Vec<Label>,
}

impl Options {
    /// How much stack we copy ourselves. By default it is the most that `perf_event` does, so that all
    /// sources give the same stacks.
    pub(crate) fn copied_stack_bytes(&self) -> usize {
        self.stack_bytes.unwrap_or(LARGEST_COPY_BYTES).min(LARGEST_COPY_BYTES) as usize
    }

    /// Sampling by the clock, and the usual counters.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            sample: true,
            sampler: SamplerChoice::Auto,
            frequency_hz: DEFAULT_FREQUENCY_HZ,
            trace_frequency_hz: DEFAULT_TRACE_FREQUENCY_HZ,
            stack_bytes: None,
            events: Vec::new(),
            phase_tokens: None,
            instruments: Vec::new(),
            repeat: None,
            duration: None,
            sources: false,
            jit: false,
            compiler_passes: false,
            assembly: false,
            heap: None,
            pass_counters: false,
            labels: Vec::new(),
        }
    }
}
