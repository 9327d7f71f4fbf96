//! What the stream tells of a wait, beyond its start and end.

use std::borrow::Cow;

/// What a sample of a sleeping thread has beside its stack.
pub(crate) struct CaughtWait {
    /// When reading the thread began. The event's time is when that ended.
    pub(crate) began_ns: u64,
    /// The name of the system call.
    pub(crate) call: Cow<'static, str>,
    pub(crate) cause: Cause,
}

/// What a sleeping thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// A mutex, a condition, a channel, another thread's end or a file's lock.
    Lock,
    Child,
    Pipe,
    Disk,
    Timer,
    Socket,
    Terminal,
    /// Any of several descriptors, or a time limit.
    Input,
    Signal,
    Kernel,
}

impl Cause {
    pub(crate) const ALL: [Self; 10] = [
        Self::Lock,
        Self::Child,
        Self::Pipe,
        Self::Disk,
        Self::Timer,
        Self::Socket,
        Self::Terminal,
        Self::Input,
        Self::Signal,
        Self::Kernel,
    ];

    /// What follows "waiting for".
    pub(crate) fn in_words(self) -> &'static str {
        match self {
            Self::Lock => "a lock",
            Self::Child => "a child",
            Self::Pipe => "a pipe",
            Self::Disk => "the disk",
            Self::Timer => "a timer",
            Self::Socket => "a socket",
            Self::Terminal => "the terminal",
            Self::Input => "input or a timeout",
            Self::Signal => "a signal",
            Self::Kernel => "the kernel",
        }
    }
}

/// A wait that is over, from a source that has no switch records.
pub(crate) struct PastWait {
    pub(crate) start_ns: u64,
    pub(crate) duration_ns: u64,
    pub(crate) was: Was,
}

#[derive(Clone, Copy)]
pub(crate) enum Was {
    /// In the stack that was last caught of the thread.
    Caught,
    /// Asleep, in waits that fell between two looks.
    Missed,
    Preempted,
}
