//! Keeping the pseudo-terminal and the user's terminal alike.
//!
//! A full-screen program sets the modes of its standard output and asks it for its size, but reads
//! keys from the user's terminal. So modes are copied outwards, and the size inwards.

use std::borrow::Cow;
use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};

use rustix::process::{Signal, getpgrp, kill_current_process_group};
use rustix::termios::{self, OptionalActions, OutputModes, SpecialCodeIndex, Termios};

pub(super) struct Mirror {
    /// The user's terminal.
    real: OwnedFd,
    /// Whether the output goes there. If not, it is standard error, and keeps its output modes.
    takes_output: bool,
    /// The pseudo-terminal's modes at the start, and when they were last looked at.
    initial: Termios,
    latest: Termios,
}

impl Mirror {
    /// Gives the pseudo-terminal its first modes. `None` if the user has no terminal.
    pub(super) fn set_up(pseudo: &OwnedFd) -> io::Result<Option<Self>> {
        let takes_output = io::stdout().is_terminal();
        let real = if takes_output {
            Some(io::stdout().as_fd().try_clone_to_owned()?)
        } else if io::stderr().is_terminal() {
            Some(io::stderr().as_fd().try_clone_to_owned()?)
        } else {
            None
        };
        let mut modes = termios::tcgetattr(real.as_ref().unwrap_or(pseudo))?;
        if !takes_output {
            // A file or a pipe must get every byte as it was written.
            modes.output_modes.remove(OutputModes::OPOST);
        }
        termios::tcsetattr(pseudo, OptionalActions::Now, &modes)?;
        let Some(real) = real else { return Ok(None) };
        termios::tcsetwinsize(pseudo, termios::tcgetwinsize(&real)?)?;
        let initial = termios::tcgetattr(pseudo)?;
        Ok(Some(Self { real, takes_output, latest: initial.clone(), initial }))
    }

    /// If the user's terminal has gone away, the program notices by itself.
    pub(super) fn update(&mut self, pseudo: &OwnedFd) {
        let _ = self.copy_modes(pseudo);
        let _ = self.copy_size(pseudo);
    }

    /// Takes out the carriage returns that the pseudo-terminal put in. The user's will add its own.
    pub(super) fn as_written<'a>(&self, bytes: &'a [u8]) -> Cow<'a, [u8]> {
        if !self.latest.output_modes.contains(OutputModes::OPOST | OutputModes::ONLCR) {
            return bytes.into();
        }
        let is_added = |at: usize| bytes[at..].starts_with(b"\r\n");
        (0..bytes.len()).filter(|at| !is_added(*at)).map(|at| bytes[at]).collect()
    }

    fn copy_modes(&mut self, pseudo: &OwnedFd) -> io::Result<()> {
        let mut wanted = termios::tcgetattr(pseudo)?;
        let has_changed = !are_alike(&wanted, &self.latest);
        self.latest = wanted.clone();
        // While the program has modes of its own they are set again and again, because a shell puts
        // back its own when the job is stopped.
        if has_changed || !are_alike(&wanted, &self.initial) {
            let now = termios::tcgetattr(&self.real)?;
            if !self.takes_output {
                wanted.output_modes = now.output_modes;
            }
            if !are_alike(&wanted, &now) {
                termios::tcsetattr(&self.real, OptionalActions::Now, &wanted)?;
            }
        }
        Ok(())
    }

    fn copy_size(&self, pseudo: &OwnedFd) -> io::Result<()> {
        let size = termios::tcgetwinsize(&self.real)?;
        if size != termios::tcgetwinsize(pseudo)? {
            termios::tcsetwinsize(pseudo, size)?;
            // The program has had the terminal's signal already, but then found the old size.
            if termios::tcgetpgrp(&self.real)? == getpgrp() {
                kill_current_process_group(Signal::WINCH)?;
            }
        }
        Ok(())
    }
}

fn are_alike(a: &Termios, b: &Termios) -> bool {
    let timing = [SpecialCodeIndex::VMIN, SpecialCodeIndex::VTIME];
    a.input_modes == b.input_modes
        && a.output_modes == b.output_modes
        && a.local_modes == b.local_modes
        && timing.into_iter().all(|index| a.special_codes[index] == b.special_codes[index])
}
