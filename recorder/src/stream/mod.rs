//! What happened to the recorded threads, in our own terms: the same whether it comes from the
//! kernel, from a `perf.data` file or from a test.

mod decode;
mod sorter;

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use perfolio_bundle::StackId;

pub(crate) use self::decode::decode;
pub(crate) use self::sorter::Sorter;
use crate::binary::{Binary, BinaryId};
use crate::unwind::LooseEnd;

/// A thread, by the ids that the collector's namespace gives it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Task {
    pub(crate) pid: i32,
    pub(crate) tid: i32,
}

impl Task {
    pub(crate) fn leader(pid: i32) -> Self {
        Self { pid, tid: pid }
    }

    pub(crate) fn is_leader(self) -> bool {
        self.pid == self.tid
    }
}

pub(crate) struct Event {
    /// On the source's clock; `None` only in files recorded without times.
    pub(crate) time_ns: Option<u64>,
    pub(crate) task: Task,
    pub(crate) cpu: Option<u32>,
    /// The passes open on the thread, where the program is instrumented.
    pub(crate) pass: Option<StackId>,
    pub(crate) kind: Kind,
}

impl Event {
    pub(crate) fn new(time_ns: u64, task: Task, kind: Kind) -> Self {
        Self { time_ns: Some(time_ns), task, cpu: None, pass: None, kind }
    }

    pub(crate) fn has_loose_end(&self) -> bool {
        matches!(&self.kind, Kind::Sample(sample) if sample.stack.loose_end.is_some())
    }

    pub(crate) fn is_switch(&self) -> bool {
        matches!(self.kind, Kind::SwitchIn | Kind::SwitchOut { .. })
    }
}

pub(crate) enum Kind {
    Sample(Box<Sample>),
    Map(Box<Mapping>),
    /// The task was made by `parent`: as a thread if they share a process id.
    Fork {
        parent: Task,
    },
    Name {
        name: String,
        exec: bool,
    },
    /// The file or crate that the task's process works on.
    Input(String),
    Exit,
    SwitchIn,
    SwitchOut {
        preempted: bool,
    },
    Lost(u64),
    Throttle,
    /// A phase ended.
    Boundary,
}

#[derive(Default)]
pub(crate) struct Sample {
    /// The position of its profile in the run.
    pub(crate) profile: usize,
    pub(crate) weight: u64,
    /// What the kernel copied. Unwinding takes it and fills in `stack`.
    pub(crate) capture: Capture,
    pub(crate) stack: Stack,
}

#[derive(Default)]
pub(crate) struct Capture {
    /// Kernel addresses, innermost first.
    pub(crate) kernel: Vec<u64>,
    /// User addresses that the kernel found along frame pointers, innermost first.
    pub(crate) chain: Vec<u64>,
    pub(crate) registers: Option<Registers>,
    /// The user stack, upwards from the stack pointer.
    pub(crate) memory: Vec<u8>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Registers {
    pub(crate) pc: u64,
    pub(crate) sp: u64,
    pub(crate) fp: u64,
    /// The link register, on architectures that have one.
    #[cfg_attr(not(target_arch = "aarch64"), allow(dead_code))]
    pub(crate) lr: u64,
}

#[derive(Default)]
pub(crate) struct Stack {
    /// Innermost first. Return addresses have been moved back into their call instruction.
    pub(crate) places: Vec<Place>,
    pub(crate) reach: Reach,
    /// Set while a cut stack may yet be completed.
    pub(crate) loose_end: Option<LooseEnd>,
    /// The process's perf map, once a place has needed it.
    pub(crate) jit_map: Option<Arc<File>>,
}

/// Whether a stack has its outermost frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Reach {
    #[default]
    Whole,
    /// Its outer frames are from the live stack.
    Completed,
    Cut,
    /// It is cut, and this user may not read the live stack.
    CutAndForbidden,
}

/// A code address, independent of where its file was loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    Kernel(u64),
    /// An address as the binary's own tables state it.
    Binary(BinaryId, u64),
    /// Executable memory with no binary behind it.
    Generated(u64),
    Unmapped,
}

/// Executable memory.
pub(crate) struct Mapping {
    pub(crate) addresses: Range<u64>,
    pub(crate) file_offset: u64,
    pub(crate) path: std::path::PathBuf,
    pub(crate) identity: Identity,
    /// Filled in by [`Binaries::open`](crate::binary::Binaries::open); `None` for generated code.
    pub(crate) binary: Option<Arc<Binary>>,
}

/// What tells a mapped file from another of the same path.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Identity {
    BuildId(Vec<u8>),
    Inode(u64),
    Unknown,
}
