//! The thread that passes the program's output on, and finds the tokens in it.

use std::fs::File;
use std::io::{self, PipeWriter, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use regex_lite::Regex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::broken_pipe;
use super::mirror::Mirror;
use crate::bell::Bell;

/// A token is looked for in this much of a line.
const MAX_LINE_BYTES: usize = 1 << 20;
/// More than a pseudo-terminal can hold when its writer exits.
const LAST_BYTES: usize = 256 << 10;
/// Nothing tells of a change to a terminal's modes, so they are compared this often.
const MIRROR_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

pub(super) struct Relay {
    /// The two ends of the pseudo-terminal.
    ours: File,
    theirs: OwnedFd,
    output: File,
    mirror: Option<Mirror>,
    scanner: Scanner,
    stop: Arc<Bell>,
    standby: Option<PipeWriter>,
}

impl Relay {
    pub(super) fn new(
        ours: OwnedFd,
        theirs: OwnedFd,
        scanner: Scanner,
        stop: Arc<Bell>,
    ) -> io::Result<Self> {
        Ok(Self {
            mirror: Mirror::set_up(&theirs)?,
            standby: standby(&ours).ok(),
            ours: ours.into(),
            theirs,
            output: io::stdout().as_fd().try_clone_to_owned()?.into(),
            scanner,
            stop,
        })
    }

    pub(super) fn run(mut self) {
        let relayed = self.relay();
        self.scanner.end_line();
        let Err(error) = relayed else { return };
        // A line tells the standby that there is nowhere to pass anything on to. Once it has gone
        // and we have returned, the program's writes fail, as they would have on our output.
        if let Some(mut standby) = self.standby.take() {
            let _ = standby.write_all(b"\n");
        }
        if error.kind() == io::ErrorKind::BrokenPipe {
            broken_pipe::signal_writers(&self.theirs, &self.stop);
        }
    }

    /// Returns when it is asked to stop, or cannot write.
    fn relay(&mut self) -> io::Result<()> {
        let (mut buffer, mut after_stop) = (vec![0; 1 << 16], 0);
        while after_stop < LAST_BYTES {
            let [is_stopping, has_output] = self.wait();
            if let Some(mirror) = &mut self.mirror {
                mirror.update(&self.theirs);
            }
            if has_output {
                let count = self.ours.read(&mut buffer)?;
                after_stop += if is_stopping { count } else { 0 };
                let bytes = match &self.mirror {
                    Some(mirror) => mirror.as_written(&buffer[..count]),
                    None => buffer[..count].into(),
                };
                self.scanner.scan(&bytes);
                self.pass_on(&bytes)?;
            } else if is_stopping {
                break;
            }
        }
        Ok(())
    }

    /// Tells whether the request to stop has come, and whether there is output.
    fn wait(&self) -> [bool; 2] {
        let mut watched =
            [PollFd::new(&self.stop, PollFlags::IN), PollFd::new(&self.ours, PollFlags::IN)];
        let timeout = self.mirror.as_ref().map(|_| &MIRROR_INTERVAL);
        let _ = rustix::io::retry_on_intr(|| poll(&mut watched, timeout));
        watched.map(|descriptor| !descriptor.revents().is_empty())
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
}

/// Starts a process that takes over the passing on when the pipe is closed. Without it, a daemon
/// that the program left, or the program itself after we were killed, would fail on its next write.
fn standby(terminal: &OwnedFd) -> io::Result<PipeWriter> {
    let (closed, keep_open) = io::pipe()?;
    Command::new("/bin/sh")
        .args(["-c", "exec 3<&0; { read -r _ <&3 || exec cat <&2 2>/dev/null; } &"])
        .stdin(closed)
        .stderr(terminal.try_clone()?)
        .process_group(0)
        .status()?;
    Ok(keep_open)
}

/// Sends the token of each line, and rings.
pub(super) struct Scanner {
    pattern: Regex,
    line: Vec<u8>,
    sender: Sender<String>,
    wake: Arc<Bell>,
}

impl Scanner {
    pub(super) fn new(pattern: Regex, sender: Sender<String>, wake: Arc<Bell>) -> Self {
        Self { pattern, line: Vec::new(), sender, wake }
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
            self.wake.ring();
        }
        self.line.clear();
    }
}
