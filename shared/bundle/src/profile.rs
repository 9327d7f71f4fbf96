//! The one notion of profile: weighted stacks with a unit.

use serde::{Deserialize, Serialize};

use crate::column::{Deltas, Plain};
use crate::{CodeId, CodePosition, StackId, ThreadId, Unit};

/// How a profile's weights came about, which decides how far two runs may be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ProfileKind {
    /// Statistical samples, or weights of unknown origin.
    Sampled,
    /// Measured durations.
    Timed,
    /// Time off the CPU: a sample's time is when the wait began, and its weight how long it lasted.
    Waiting,
    /// Counts that are the same in every run, such as VM cycles or gates.
    Exact,
    /// Memory that was asked for or touched: in bytes, or as a number of allocations.
    Allocated,
    /// Memory that was given back.
    Freed,
    /// Memory that was live at one moment of each process.
    Held,
    /// The wall clock, divided among the threads that ran or the wait that held things up.
    WallShare,
    /// CPU samples under the stack and the op of a virtual machine's guest, with the host code beneath.
    GuestTime,
}

/// The name of the profile of a run's waits.
pub const OFF_CPU: &str = "off-cpu";
/// The outermost frame of a stack that did not reach its root.
pub const CUT_STACK: &str = "[cut stack]";
/// The name of the profile of the kind [`ProfileKind::GuestTime`].
pub const GUEST_TIME: &str = "guest-time";
/// In that profile, the frame that stands for a guest whose stack the sample did not reach.
pub const GUEST_OUT_OF_REACH: &str = "[guest not reached]";

/// How a profile was sampled and what it misses. `None` is "not measured".
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Quality {
    /// The sampling rate that was asked for.
    pub frequency_hz: Option<u32>,
    /// Samples that the kernel dropped.
    pub lost: Option<u64>,
    /// Times that the kernel paused sampling.
    pub throttled: Option<u64>,
    /// Samples whose stack does not reach the outermost frame.
    pub cut: Option<u64>,
    /// CPU time in which no sample could be taken, such as kernel time for a plain user.
    pub unsampled_ns: Option<u64>,
    /// Whether its stacks were estimated from pairs of a caller and a callee. Self weights are then
    /// as measured, and all others are estimates.
    pub has_estimated_stacks: bool,
}

/// Weighted stacks.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// Profiles of one name and unit add up across runs.
    pub name: String,
    /// The unit of the weights.
    pub unit: Unit,
    /// How the weights came about.
    pub kind: ProfileKind,
    /// What the samples miss.
    pub quality: Quality,
    /// The samples, in any order; time order is smallest.
    pub samples: Samples,
}

impl Profile {
    /// A profile with no samples yet.
    pub fn new(name: impl Into<String>, unit: Unit, kind: ProfileKind) -> Self {
        Self {
            name: name.into(),
            unit,
            kind,
            quality: Quality::default(),
            samples: Samples::default(),
        }
    }
}

/// One weighted stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// Where the weight was spent.
    pub stack: StackId,
    /// How much, in the profile's unit.
    pub weight: u64,
    /// Nanoseconds since the run began.
    pub time_ns: Option<u64>,
    /// The thread, in its run's list.
    pub thread: Option<ThreadId>,
    /// The CPU's number.
    pub cpu: Option<u32>,
    /// The passes open on the thread: [`StackId::EMPTY`] for none, `None` when not known.
    pub pass: Option<StackId>,
    /// The instruction that was running, if the bundle holds its machine code.
    pub position: Option<CodePosition>,
}

impl Sample {
    /// A sample with no time, thread, CPU, pass or instruction.
    pub fn new(stack: StackId, weight: u64) -> Self {
        Self { stack, weight, time_ns: None, thread: None, cpu: None, pass: None, position: None }
    }
}

/// Samples as packed columns: append and scan, about ten bytes each.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Samples {
    pub(crate) rows: u64,
    pub(crate) stack: Deltas,
    pub(crate) weight: Plain,
    pub(crate) time: Deltas,
    pub(crate) thread: Plain,
    pub(crate) cpu: Plain,
    pub(crate) pass: Plain,
    /// `None` while no sample has a position, so that a profile without machine code pays nothing.
    pub(crate) positions: Option<Positions>,
}

/// The columns of [`Sample::position`].
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Positions {
    pub(crate) code: Deltas,
    pub(crate) offset: Plain,
}

impl Positions {
    fn push(&mut self, position: Option<CodePosition>) {
        self.code.push_option(position.map(|position| position.code.0));
        self.offset.push(position.map_or(0, |position| position.offset.into()));
    }
}

impl Samples {
    /// Appends a sample.
    #[inline]
    pub fn push(&mut self, sample: Sample) {
        let Sample { stack, weight, time_ns, thread, cpu, pass, position } = sample;
        if position.is_some() && self.positions.is_none() {
            let positions = self.positions.insert(Positions::default());
            (0..self.rows).for_each(|_| positions.push(None));
        }
        if let Some(positions) = &mut self.positions {
            positions.push(position);
        }
        self.rows += 1;
        self.stack.push(stack.0.into());
        self.weight.push(weight);
        self.time.push_option(time_ns);
        self.thread.push_option(thread.map(|thread| thread.0));
        self.cpu.push_option(cpu);
        self.pass.push_option(pass.map(|pass| pass.0));
    }

    /// How many samples there are.
    pub fn len(&self) -> usize {
        self.rows as usize
    }

    /// Whether there is none.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// Whether any sample may have a [`Sample::position`].
    pub fn have_positions(&self) -> bool {
        self.positions.is_some()
    }

    /// The samples in the order they were pushed.
    pub fn iter(&self) -> impl Iterator<Item = Sample> + '_ {
        let (mut stack, mut weight, mut time) =
            (self.stack.reader(), self.weight.reader(), self.time.reader());
        let (mut thread, mut cpu, mut pass) =
            (self.thread.reader(), self.cpu.reader(), self.pass.reader());
        let mut positions =
            self.positions.as_ref().map(|columns| (columns.code.reader(), columns.offset.reader()));
        std::iter::from_fn(move || {
            let mut position = None;
            if let Some((code, offset)) = &mut positions {
                let (code, offset) = (code.next_option()?, offset.next()? as u32);
                position = code.map(|code| CodePosition { code: CodeId(code), offset });
            }
            Some(Sample {
                stack: StackId(stack.next()? as u32),
                weight: weight.next()?,
                time_ns: time.next()?.checked_sub(1),
                thread: thread.next_option()?.map(ThreadId),
                cpu: cpu.next_option()?,
                pass: pass.next_option()?.map(StackId),
                position,
            })
        })
    }
}

impl FromIterator<Sample> for Samples {
    fn from_iter<I: IntoIterator<Item = Sample>>(samples: I) -> Self {
        let mut all = Self::default();
        samples.into_iter().for_each(|sample| all.push(sample));
        all
    }
}
