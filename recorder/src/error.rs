//! Why a recording or an import could not be made.

use std::io;
use std::path::PathBuf;

/// Why a recording or an import could not be made. What only limits one is in its bundle instead.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An event's name means nothing on this host.
    #[error("unknown event `{name}`; {}", advice(near))]
    UnknownEvent {
        /// The name as given.
        name: String,
        /// Known names that are close to it.
        near: Vec<String>,
    },
    /// An event's terms do not fit its PMU.
    #[error("bad event `{name}`: {reason}")]
    BadEvent {
        /// The name as given.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// The pattern for phase tokens is not a regular expression.
    #[error("bad pattern for phase tokens: {0}")]
    BadPattern(String),
    /// The command could not be started.
    #[error("cannot run {program}: {cause}")]
    Start {
        /// The command's first word.
        program: String,
        /// Why not.
        cause: io::Error,
    },
    /// One of the commands of a comparison has failed.
    #[error("`{command}` {how}{}", quoted(output))]
    CommandFailed {
        /// Its command line.
        command: String,
        /// How it ended, such as `failed with exit status 1`.
        how: String,
        /// The end of what it printed.
        output: String,
    },
    /// A comparison was stopped before it had anything to compare.
    #[error("stopped before the first pair of runs was done")]
    NoPairs,
    /// No process has this id.
    #[error("there is no process {0}")]
    NoProcess(i32),
    /// This user may record, but not this process.
    #[error(
        "cannot record process {0}: it is another user's, or guards its memory; that needs root"
    )]
    ForeignProcess(i32),
    /// The kernel does not let this user watch a running process or the whole system.
    #[error("cannot record {target}: {reason}; `perfolio doctor` tells what would allow it")]
    Refused {
        /// What was to be recorded.
        target: String,
        /// The kernel's answer.
        reason: String,
    },
    /// A system call that every recording needs has failed.
    #[error("cannot {action}: {cause}")]
    System {
        /// What it was for.
        action: &'static str,
        /// Why it failed.
        cause: io::Error,
    },
    /// A `perf.data` file cannot be read.
    #[error("{}: {reason}", path.display())]
    PerfData {
        /// The file.
        path: PathBuf,
        /// Where and why.
        reason: String,
    },
    /// The data is past a limit of the bundle format.
    #[error(transparent)]
    Invalid(#[from] perfolio_bundle::Invalid),
}

impl Error {
    /// The exit status to end with: a shell's for a command that cannot be run, and otherwise 2.
    pub fn status(&self) -> u8 {
        match self {
            Self::Start { cause, .. } if cause.kind() == io::ErrorKind::NotFound => 127,
            Self::Start { .. } => 126,
            _ => 2,
        }
    }

    /// For `map_err` on a system call.
    pub(crate) fn during<E: Into<io::Error>>(action: &'static str) -> impl Fn(E) -> Self {
        move |cause| Self::System { action, cause: cause.into() }
    }
}

fn advice(near: &[String]) -> String {
    if near.is_empty() {
        "`perfolio doctor --events` lists this host's".into()
    } else {
        format!("did you mean {}?", near.join(" or "))
    }
}

fn quoted(output: &str) -> String {
    match output.trim_end() {
        "" => ", and printed nothing".into(),
        text => format!(". It printed:\n{text}"),
    }
}
