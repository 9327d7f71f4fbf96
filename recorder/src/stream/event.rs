//! Something that happened to a recorded thread.

use std::sync::Arc;

use perfolio_bundle::StackId;

use super::memory::{Allocation, Memory};
use super::wait::{CaughtWait, PastWait};
use crate::binary::Binary;
use crate::jit::DumpFile;
use crate::mapping::Mapping;
use crate::task::Task;

/// `S` is the form that a sample's stack has at this stage of the pipeline.
pub(crate) struct Event<S> {
    /// On the source's clock; `None` only in files recorded without times.
    pub(crate) time_ns: Option<u64>,
    pub(crate) task: Task,
    /// A source that gives an exec its CPU must also tell of every switch.
    pub(crate) cpu: Option<u32>,
    /// The passes open on the thread, where the program is instrumented.
    pub(crate) pass: Option<StackId>,
    pub(crate) kind: Kind<S>,
}

pub(crate) enum Kind<S> {
    Sample(Box<Sample<S>>),
    /// The task used this much CPU time, in nanoseconds, of which no sample could be taken.
    Unsampled(u64),
    Map(Box<Mapped>),
    /// The task's process describes its generated code in this file.
    JitDump(Box<DumpFile>),
    /// The task was made by `parent`: as a thread if they share a process id.
    Fork {
        parent: Task,
    },
    /// The task got a new name: by itself, or by starting a new program with `exec`.
    Name {
        name: String,
        exec: bool,
    },
    /// The crate, or the absolute path of the file, that the task's process works on.
    Input(String),
    Exit,
    /// The task got a CPU.
    SwitchIn,
    /// The task left its CPU: to wait for something, or preempted by another.
    SwitchOut {
        preempted: bool,
    },
    Waited(Box<PastWait>),
    /// Some switches were lost, so a wait that has begun may never be seen to end.
    LostSwitches,
    PhaseEnd,
    /// News of the memory of the task's process.
    Memory(Memory),
}

pub(crate) struct Sample<S> {
    /// The position of its profile in the run.
    pub(crate) profile: usize,
    pub(crate) weight: u64,
    pub(crate) stack: S,
    /// Set unless it is a sample of a running thread.
    pub(crate) detail: Option<Box<Detail>>,
}

pub(crate) enum Detail {
    Allocation(Allocation),
    /// Such a sample has no profile or weight. It gives its stack to the wait that its thread is in.
    Wait(CaughtWait),
}

impl<S> Sample<S> {
    pub(crate) fn new(profile: usize, weight: u64, stack: S) -> Self {
        Self { profile, weight, stack, detail: None }
    }
}

/// New executable memory of the task's process.
pub(crate) struct Mapped {
    pub(crate) mapping: Mapping,
    /// The file behind it, which the pipeline opens on taking the event in. `None` for generated
    /// code.
    pub(crate) binary: Option<Arc<Binary>>,
}

impl<S> Kind<S> {
    pub(crate) fn map(mapping: Mapping) -> Self {
        Self::Map(Box::new(Mapped { mapping, binary: None }))
    }
}

impl<S> Event<S> {
    pub(crate) fn new(time_ns: u64, task: Task, kind: Kind<S>) -> Self {
        Self { time_ns: Some(time_ns), task, cpu: None, pass: None, kind }
    }

    pub(crate) fn is_switch(&self) -> bool {
        matches!(self.kind, Kind::SwitchIn | Kind::SwitchOut { .. })
    }

    /// The same event for the next stage: if it is a sample, `convert` makes its new stack.
    pub(crate) fn map_stack<T>(self, convert: impl FnOnce(S) -> T) -> Event<T> {
        let kind = match self.kind {
            Kind::Sample(sample) => {
                let Sample { profile, weight, stack, detail } = *sample;
                Kind::Sample(Box::new(Sample { profile, weight, stack: convert(stack), detail }))
            }
            Kind::Unsampled(cpu_ns) => Kind::Unsampled(cpu_ns),
            Kind::Map(mapped) => Kind::Map(mapped),
            Kind::JitDump(dump) => Kind::JitDump(dump),
            Kind::Fork { parent } => Kind::Fork { parent },
            Kind::Name { name, exec } => Kind::Name { name, exec },
            Kind::Input(input) => Kind::Input(input),
            Kind::Exit => Kind::Exit,
            Kind::SwitchIn => Kind::SwitchIn,
            Kind::SwitchOut { preempted } => Kind::SwitchOut { preempted },
            Kind::Waited(wait) => Kind::Waited(wait),
            Kind::LostSwitches => Kind::LostSwitches,
            Kind::PhaseEnd => Kind::PhaseEnd,
            Kind::Memory(news) => Kind::Memory(news),
        };
        Event { time_ns: self.time_ns, task: self.task, cpu: self.cpu, pass: self.pass, kind }
    }
}
