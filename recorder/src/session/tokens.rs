//! Phase marks that a program prints.
//!
//! Its standard output is a pseudo-terminal, since on a pipe it would buffer and so move every
//! boundary. A thread passes the output on, so that a slow reader holds up only the program.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{self, JoinHandle};

use regex_lite::Regex;
use rustix::event::{EventfdFlags, PollFd, PollFlags, Timespec, eventfd, poll};
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};
use rustix::termios::{self, OptionalActions, OutputModes};

/// A token is looked for in this much of a line.
const MAX_LINE_BYTES: usize = 1 << 20;
/// More than a pseudo-terminal can hold when its writer exits.
const LAST_BYTES: usize = 256 << 10;

pub(super) struct Tokens {
    found: Receiver<String>,
    wake: Arc<OwnedFd>,
    stop: OwnedFd,
    relay: JoinHandle<()>,
}

impl Tokens {
    /// Also gives the end of the terminal that the program is to write to.
    pub(super) fn open(pattern: &Regex) -> io::Result<(Self, OwnedFd)> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let ours = openpt(flags)?;
        unlockpt(&ours)?;
        let theirs = ioctl_tiocgptpeer(&ours, flags)?;
        let mut modes = termios::tcgetattr(&theirs)?;
        modes.output_modes.remove(OutputModes::OPOST);
        termios::tcsetattr(&theirs, OptionalActions::Now, &modes)?;
        if let Ok(size) = termios::tcgetwinsize(io::stdout()) {
            termios::tcsetwinsize(&theirs, size)?;
        }
        let bell = || eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK);
        let (wake, stop, (sender, found)) = (Arc::new(bell()?), bell()?, channel());
        let relay = Relay {
            _standby: standby(&ours).ok(),
            terminal: ours.into(),
            output: io::stdout().as_fd().try_clone_to_owned()?.into(),
            stop: stop.try_clone()?,
            wake: Arc::clone(&wake),
            pattern: pattern.clone(),
            line: Vec::new(),
            sender,
        };
        let relay = thread::Builder::new().name("relay".into()).spawn(move || relay.run())?;
        Ok((Self { found, wake, stop, relay }, theirs))
    }

    /// Readable when there are tokens to take.
    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }

    pub(super) fn take(&self) -> Vec<String> {
        let _ = rustix::io::read(&self.wake, &mut [0; 8]);
        self.found.try_iter().collect()
    }

    /// Waits until all that has been printed is passed on, and gives the last tokens.
    pub(super) fn finish(self) -> Vec<String> {
        ring(&self.stop);
        let _ = self.relay.join();
        self.found.try_iter().collect()
    }
}

fn ring(bell: &OwnedFd) {
    // It fails only when the bell has been rung 2^64 times unheard.
    let _ = rustix::io::write(bell, &1u64.to_ne_bytes());
}

/// Starts a process that takes over the passing on when the pipe is closed. Without it, a daemon
/// that the program left, or the program itself after we were killed, would fail on its next write.
fn standby(terminal: &OwnedFd) -> io::Result<PipeWriter> {
    let (closed, keep_open) = io::pipe()?;
    Command::new("/bin/sh")
        .args(["-c", "exec 3<&0; { read -r _ <&3; exec cat <&2 2>/dev/null; } &"])
        .stdin(closed)
        .stderr(terminal.try_clone()?)
        .process_group(0)
        .status()?;
    Ok(keep_open)
}

struct Relay {
    terminal: File,
    output: File,
    stop: OwnedFd,
    wake: Arc<OwnedFd>,
    pattern: Regex,
    line: Vec<u8>,
    sender: Sender<String>,
    _standby: Option<PipeWriter>,
}

impl Relay {
    fn run(mut self) {
        let (mut buffer, mut after_stop) = (vec![0; 1 << 16], 0);
        while after_stop < LAST_BYTES {
            let is_stopping = self.wait();
            if is_stopping && !self.has_output() {
                break;
            }
            // Reading fails once the last writer has closed the terminal.
            let Ok(count @ 1..) = self.terminal.read(&mut buffer) else { break };
            after_stop += if is_stopping { count } else { 0 };
            self.scan(&buffer[..count]);
            if self.pass_on(&buffer[..count]).is_err() {
                break;
            }
        }
        self.end_line();
    }

    /// Waits for output or for the request to stop, and tells whether that has come.
    fn wait(&self) -> bool {
        let mut watched =
            [PollFd::new(&self.stop, PollFlags::IN), PollFd::new(&self.terminal, PollFlags::IN)];
        let _ = rustix::io::retry_on_intr(|| poll(&mut watched, None));
        !watched[0].revents().is_empty()
    }

    fn has_output(&self) -> bool {
        let mut watched = [PollFd::new(&self.terminal, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut watched, Some(&Timespec::default()))) == Ok(1)
    }

    /// Another program on the same terminal or pipe may have made it non-blocking.
    fn pass_on(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match self.output.write(bytes) {
                Ok(count) => bytes = &bytes[count..],
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    let _ = poll(&mut [PollFd::new(&self.output, PollFlags::OUT)], None);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn scan(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece.iter().take(MAX_LINE_BYTES - self.line.len()));
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&self.line);
        let token = self
            .pattern
            .find(line.trim_end_matches(['\r', '\n']))
            .filter(|token| !token.is_empty());
        if token.is_some_and(|token| self.sender.send(token.as_str().into()).is_ok()) {
            ring(&self.wake);
        }
        self.line.clear();
    }
}
