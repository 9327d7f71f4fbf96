//! What is being recorded, and when its recording ends.

use std::ffi::{OsString, c_int};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use perfolio_bundle::{Exit, Run, Usage};
use perfolio_instrument_host::Host;
use regex_lite::Regex;

use super::tokens::Tokens;
use crate::kernel::{Caught, Child, Scope, Signals};
use crate::stream::Task;
use crate::{Error, Options, Target, procfs};

/// How long a command that was told to end is waited for.
const GRACE: Duration = Duration::from_secs(2);

pub(super) enum Subject {
    Command(Box<Command>),
    Process(i32),
    System,
}

pub(super) struct Command {
    words: Vec<OsString>,
    child: Child,
    tokens: Option<Tokens>,
    ended: Option<(Exit, Usage)>,
    last_interrupt: Option<Instant>,
    /// The signal that told it to end, and when to stop waiting for that.
    ending: Option<(c_int, Instant)>,
}

/// How a run ended.
pub(super) struct Outcome {
    pub(super) status: u8,
    /// Why no further run should follow.
    pub(super) ends_repeats: Option<&'static str>,
}

impl Subject {
    /// Finds the process, or starts the command suspended.
    pub(super) fn prepare(
        options: &Options,
        host: Option<&Host>,
        pattern: Option<&Regex>,
        signals: &Signals,
    ) -> Result<Self, Error> {
        let words = match &options.target {
            Target::Command(words) => words.clone(),
            Target::Process(id) => {
                let pid = procfs::process_of(*id).filter(|pid| procfs::is_running(*pid));
                return pid.map(Self::Process).ok_or(Error::NoProcess(*id));
            }
            Target::System => return Ok(Self::System),
        };
        let opened = pattern.map(Tokens::open).transpose();
        let (tokens, terminal) = opened.map_err(Error::during("open a pseudo-terminal"))?.unzip();
        let added = host.map(Host::environment).map(|(name, value)| (name.into(), value));
        let child = Child::suspended(&words, added, terminal.as_ref().map(AsFd::as_fd), signals)
            .map_err(Error::during("start a process"))?;
        Ok(Self::Command(Box::new(Command {
            words,
            child,
            tokens,
            ended: None,
            last_interrupt: None,
            ending: None,
        })))
    }

    pub(super) fn scope(&self) -> Scope {
        match self {
            Self::Command(command) => Scope::Child(command.child.pid()),
            Self::Process(pid) => {
                let threads = watchable_family(*pid).into_iter().flat_map(procfs::threads);
                Scope::Threads(threads.map(|task| task.tid).collect())
            }
            Self::System => Scope::System,
        }
    }

    pub(super) fn label_and_command(&self) -> (String, Vec<String>) {
        match self {
            Self::Command(command) => {
                let text = |word: &std::ffi::OsStr| word.to_string_lossy().into_owned();
                let name = command.words.first().and_then(|program| Path::new(program).file_name());
                (
                    name.map(text).unwrap_or_default(),
                    command.words.iter().map(|word| text(word)).collect(),
                )
            }
            Self::Process(pid) => {
                let name = procfs::name_and_state(Task::leader(*pid)).map(|(name, _)| name);
                (name.unwrap_or_else(|| pid.to_string()), procfs::command_line(*pid))
            }
            Self::System => ("whole system".into(), Vec::new()),
        }
    }

    pub(super) fn release(&mut self) -> Result<(), Error> {
        let Self::Command(command) = self else { return Ok(()) };
        let program = command.words.first().cloned().unwrap_or_default().to_string_lossy().into();
        command.child.release().map_err(|cause| Error::Start { program, cause })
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

    /// `descendants` are the processes that were seen to start and not to end.
    pub(super) fn conclude(self, descendants: impl Iterator<Item = i32>, run: &mut Run) -> Outcome {
        let Self::Command(command) = self else { return Outcome { status: 0, ends_repeats: None } };
        (run.info.exit, run.info.usage) = command.ended.unzip();
        let left = descendants.filter(|pid| procfs::is_running(*pid)).count();
        if command.ended.is_none() {
            run.warn(
                "The command was told to end, but was still running when the recording ended.",
            );
        } else if left > 0 {
            run.warn(format!("The command left {left} of its processes running; the recording ends with the command."));
        }
        let status = match run.info.exit {
            Some(Exit::Code(code)) => code,
            Some(Exit::Signal(signal)) => 128 + signal,
            None => 128 + command.ending.map_or(libc::SIGTERM, |(signal, _)| signal),
        };
        let failed = status != 0 && command.ending.is_none();
        let interrupted = command.last_interrupt.map(|_| "the recording was interrupted");
        Outcome {
            status: status as u8,
            ends_repeats: interrupted.or(failed.then_some("the command failed")),
        }
    }
}

/// A process and its descendants, but for ourselves and those that this user may not record.
pub(super) fn watchable_family(root: i32) -> Vec<i32> {
    let mut family = procfs::family(root);
    family
        .retain(|pid| *pid == root || *pid as u32 != std::process::id() && Scope::is_allowed(*pid));
    family
}

impl Command {
    fn is_over(&mut self, signals: &[Caught], time_is_up: bool) -> bool {
        signals.iter().for_each(|caught| self.interrupt(*caught));
        if time_is_up && self.ending.is_none() {
            self.end_with(libc::SIGTERM);
        }
        self.ended = self.child.try_wait();
        match self.ending {
            Some((signal, deadline)) if self.ended.is_none() && Instant::now() > deadline => {
                if signal != libc::SIGTERM {
                    self.child.signal(libc::SIGTERM);
                }
                true
            }
            _ => self.ended.is_some(),
        }
    }

    /// The terminal's Ctrl-C has reached the command too, and an interactive one may go on after it.
    fn interrupt(&mut self, Caught { signal, from_process }: Caught) {
        let is_repeated = self.last_interrupt.is_some_and(|last| last.elapsed() < GRACE);
        self.last_interrupt = Some(Instant::now());
        if from_process || signal == libc::SIGHUP {
            self.end_with(signal);
        } else if is_repeated {
            self.end_with(libc::SIGTERM);
        }
    }

    fn end_with(&mut self, signal: c_int) {
        self.child.signal(signal);
        self.ending.get_or_insert((signal, Instant::now() + GRACE));
    }
}
