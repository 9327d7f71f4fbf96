//! The job of a run: what is being recorded, and when its recording ends.

use std::ffi::OsString;
use std::os::fd::BorrowedFd;

use perfolio_bundle::{Run, Usage};
use perfolio_instrument_host::Host;
use regex_lite::Regex;
use rustix::process::Pid;
use rustix::thread::{CpuSet, sched_getaffinity};

use super::command::{Command, Outcome};
use super::tokens::Tokens;
use crate::accounting::Stat;
use crate::kernel::{Caught, Launcher};
use crate::perf_event::Scope;
use crate::source::running::Running;
use crate::stream::Event;
use crate::task::Task;
use crate::{Error, Target, procfs};

/// A [`Target`] that is ready to be recorded, as often as wanted.
pub(super) enum Plan {
    Command(Launcher, Vec<OsString>),
    Process(i32),
    System,
}

impl Plan {
    /// Call it early, while this process is small and its signals are as the user left them.
    pub(super) fn new(
        target: &Target,
        variables: &[(OsString, OsString)],
        output: Option<BorrowedFd>,
    ) -> Result<Self, Error> {
        Ok(match target {
            Target::Command(words) => {
                let launcher = Launcher::start(words, variables, output)
                    .map_err(Error::during("start a process"))?;
                Self::Command(launcher, words.clone())
            }
            Target::Process(id) => Self::Process(*id),
            Target::System => Self::System,
        })
    }
}

/// A [`Target`] that has been found or started.
pub(super) enum Job {
    Command(Box<Command>),
    Process(i32),
    System,
}

impl Job {
    /// Finds the process, or starts the command suspended.
    pub(super) fn prepare(
        plan: &Plan,
        host: Option<&Host>,
        pattern: Option<&Regex>,
    ) -> Result<Self, Error> {
        match plan {
            Plan::Command(launcher, words) => {
                Ok(Self::Command(Box::new(Command::suspended(launcher, words, host, pattern)?)))
            }
            Plan::Process(id) => {
                let pid = procfs::process_of(*id).filter(|pid| procfs::is_running(*pid));
                pid.map(Self::Process).ok_or(Error::NoProcess(*id))
            }
            Plan::System => Ok(Self::System),
        }
    }

    /// The process that all the job's others descend from.
    pub(super) fn root(&self) -> Option<i32> {
        match self {
            Self::Command(command) => Some(command.pid()),
            Self::Process(pid) => Some(*pid),
            Self::System => None,
        }
    }

    pub(super) fn scope(&self) -> Scope {
        match self {
            Self::Command(command) => Scope::Child(command.pid()),
            Self::Process(_) => {
                Scope::Threads(self.threads().iter().map(|task| task.tid).collect())
            }
            Self::System => Scope::System,
        }
    }

    /// The threads of a process that was running before the recording, and of its descendants.
    pub(super) fn threads(&self) -> Vec<Task> {
        let Self::Process(pid) = self else { return Vec::new() };
        watchable_family(*pid).into_iter().flat_map(procfs::threads).collect()
    }

    /// How many of the online CPUs it may use. A quota is known only where the job has our CPUs.
    pub(super) fn allowed_cpus(&self, online: &[u32]) -> u32 {
        let count_in = |masks: &[CpuSet]| {
            online.iter().filter(|cpu| masks.iter().any(|mask| mask.is_set(**cpu as usize))).count()
        };
        let ours = count_in(&[sched_getaffinity(None).unwrap_or_default()]);
        let mask_of = |task: &Task| sched_getaffinity(Pid::from_raw(task.tid)).ok();
        let allowed = match self {
            Self::Command(_) => ours,
            Self::Process(_) => {
                count_in(&Vec::from_iter(self.threads().iter().filter_map(mask_of)))
            }
            Self::System => return online.len() as u32,
        };
        let within_quota = std::thread::available_parallelism().map_or(1, usize::from);
        if allowed == ours { within_quota as u32 } else { allowed.max(1) as u32 }
    }

    /// The source that tells of the processes that were running before `time_ns`.
    pub(super) fn running_processes(&self, time_ns: u64, is_sampled: bool) -> Running {
        // Most of a whole system sleeps all the time, which would bury every wait of interest.
        let (processes, with_sleepers) = match self {
            Self::Command(_) => (Vec::new(), false),
            Self::Process(pid) => (watchable_family(*pid), is_sampled),
            Self::System => (procfs::processes(), false),
        };
        Running {
            processes: processes.into_iter(),
            time_ns,
            with_mappings: is_sampled,
            with_sleepers,
        }
    }

    pub(super) fn label_and_command(&self) -> (String, Vec<String>) {
        match self {
            Self::Command(command) => command.label_and_words(),
            Self::Process(pid) => {
                let name = Stat::read(Task::leader(*pid)).map(|stat| stat.name);
                (name.unwrap_or_else(|| pid.to_string()), procfs::command_line(*pid))
            }
            Self::System => ("whole system".into(), Vec::new()),
        }
    }

    /// Lets a command run.
    pub(super) fn release(&mut self) -> Result<(), Error> {
        if let Self::Command(command) = self { command.release() } else { Ok(()) }
    }

    /// Takes events in time order.
    pub(super) fn observe<S>(&mut self, event: &Event<S>) {
        if let Self::Command(command) = self {
            command.observe(event);
        }
    }

    pub(super) fn tokens(&self) -> Option<&Tokens> {
        if let Self::Command(command) = self { command.tokens.as_ref() } else { None }
    }

    /// Acts on signals and on the time being up, and tells whether the recording is over.
    pub(super) fn is_over(&mut self, signals: &[Caught], time_is_up: bool) -> bool {
        let asked_to_stop = time_is_up || !signals.is_empty();
        match self {
            Self::Command(command) => command.is_over(signals, time_is_up),
            Self::Process(pid) => asked_to_stop || !procfs::is_running(*pid),
            Self::System => asked_to_stop,
        }
    }

    /// Waits until the command's output has been passed on, and gives the tokens that it still held.
    pub(super) fn last_tokens(&mut self) -> Vec<String> {
        let Self::Command(command) = self else { return Vec::new() };
        command.tokens.take().map(Tokens::finish).unwrap_or_default()
    }

    /// What the kernel charged a command that has ended.
    pub(super) fn usage(&self) -> Option<Usage> {
        if let Self::Command(command) = self { command.usage() } else { None }
    }

    /// Says in `run` how the job ended.
    pub(super) fn conclude(self, run: &mut Run) -> Outcome {
        if let Self::Command(command) = self { command.conclude(run) } else { Outcome::default() }
    }
}

/// A process and its descendants, but for ourselves and those that this user may not record.
fn watchable_family(root: i32) -> Vec<i32> {
    let mut family = procfs::family(root);
    family
        .retain(|pid| *pid == root || *pid as u32 != std::process::id() && Scope::is_allowed(*pid));
    family
}
