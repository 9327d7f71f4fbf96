//! A command that the recording starts, from its start to its exit status.

use std::ffi::{OsStr, OsString, c_int};
use std::os::fd::AsFd;
use std::path::Path;
use std::time::{Duration, Instant};

use hashbrown::HashSet;
use perfolio_bundle::{Exit, Run, Usage};
use perfolio_instrument_host::Host;
use regex_lite::Regex;

use super::tokens::Tokens;
use crate::kernel::{Caught, Child, Launcher};
use crate::stream::{Event, Kind};
use crate::{Error, procfs};

/// How long a command that was told to end is waited for.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Command {
    words: Vec<OsString>,
    child: Child,
    pub(super) tokens: Option<Tokens>,
    /// The processes that were seen to start and not to end.
    descendants: HashSet<i32>,
    ended: Option<(Exit, Usage)>,
    last_interrupt: Option<Instant>,
    /// The signal that told it to end, and when to stop waiting for that.
    ending: Option<(c_int, Instant)>,
}

/// How a run ended.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) status: u8,
    /// Why no further run should follow.
    pub(super) ends_repeats: Option<&'static str>,
}

impl Command {
    /// Makes its process, which waits for [`Command::release`] before it runs the program.
    pub(super) fn suspended(
        launcher: &Launcher,
        words: &[OsString],
        host: Option<&Host>,
        pattern: Option<&Regex>,
    ) -> Result<Self, Error> {
        let opened = pattern.map(Tokens::open).transpose();
        let (tokens, terminal) = opened.map_err(Error::during("open a pseudo-terminal"))?.unzip();
        let variable = host.map(Host::environment);
        let added = variable.as_ref().map(|(name, value)| (OsStr::new(name), value.as_os_str()));
        let child = launcher
            .suspended(added, terminal.as_ref().map(AsFd::as_fd))
            .map_err(Error::during("start a process"))?;
        Ok(Self {
            words: words.to_vec(),
            child,
            tokens,
            descendants: HashSet::new(),
            ended: None,
            last_interrupt: None,
            ending: None,
        })
    }

    pub(super) fn pid(&self) -> i32 {
        self.child.pid()
    }

    /// The name of its program, and all its words.
    pub(super) fn label_and_words(&self) -> (String, Vec<String>) {
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        let name = self.words.first().and_then(|program| Path::new(program).file_name());
        (name.map(text).unwrap_or_default(), self.words.iter().map(|word| text(word)).collect())
    }

    pub(super) fn release(&mut self) -> Result<(), Error> {
        let program = self.words.first().cloned().unwrap_or_default().to_string_lossy().into();
        self.child.release().map_err(|cause| Error::Start { program, cause })
    }

    pub(super) fn observe<S>(&mut self, event: &Event<S>) {
        let task = event.task;
        match event.kind {
            Kind::Fork { .. } if task.is_leader() => _ = self.descendants.insert(task.pid),
            Kind::Exit if task.is_leader() => _ = self.descendants.remove(&task.pid),
            _ => {}
        }
    }

    pub(super) fn usage(&self) -> Option<Usage> {
        self.ended.map(|(_, usage)| usage)
    }

    pub(super) fn conclude(self, run: &mut Run) -> Outcome {
        (run.info.exit, run.info.usage) = self.ended.unzip();
        let left = self.descendants.iter().filter(|pid| procfs::is_running(**pid)).count();
        if self.ended.is_none() {
            run.warn(
                "The command was told to end, but was still running when the recording ended.",
            );
        } else if left > 0 {
            run.warn(format!("The command left {left} of its processes running; the recording ends with the command."));
        }
        let status = match run.info.exit {
            Some(Exit::Code(code)) => code,
            Some(Exit::Signal(signal)) => 128 + signal,
            None => 128 + self.ending.map_or(libc::SIGTERM, |(signal, _)| signal),
        };
        let ends_repeats = if self.last_interrupt.is_some() {
            Some("the recording was interrupted")
        } else if status != 0 && self.ending.is_none() {
            Some("the command failed")
        } else {
            None
        };
        Outcome { status: status as u8, ends_repeats }
    }

    pub(super) fn is_over(&mut self, signals: &[Caught], time_is_up: bool) -> bool {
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
