//! What a compared command prints. It is shown only if the command fails.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use perfolio_bundle::Exit;
use rustix::fs::{OFlags, fcntl_setfl};

use crate::Error;

/// How much of the end of the output is shown.
const SHOWN_BYTES: u64 = 16 << 10;

/// A temporary file that takes a command's output and its errors.
pub(super) struct Capture(File);

impl Capture {
    pub(super) fn new() -> Result<Self, Error> {
        let make = || {
            let file = tempfile::tempfile()?;
            fcntl_setfl(&file, OFlags::APPEND)?;
            io::Result::Ok(Self(file))
        };
        make().map_err(Error::during("make a file for a command's output"))
    }

    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }

    pub(super) fn clear(&self) -> Result<(), Error> {
        self.0.set_len(0).map_err(Error::during("clear a command's output"))
    }

    /// Runs a line of shell to its end, with its output going here.
    pub(super) fn run_shell(&self, line: &str) -> Result<Exit, Error> {
        self.clear()?;
        let run = || {
            let (output, errors) = (self.0.try_clone()?, self.0.try_clone()?);
            let mut shell = Command::new("sh");
            shell.args(["-c", line]).stdin(Stdio::null()).stdout(output).stderr(errors).status()
        };
        let status = run().map_err(Error::during("start a shell"))?;
        Ok(status.code().map_or(Exit::Signal(status.signal().unwrap_or(0)), Exit::Code))
    }

    /// Fails, with what the command printed, unless it exited with 0.
    pub(super) fn check(&self, command: &str, exit: Option<Exit>) -> Result<(), Error> {
        let how = match exit {
            Some(Exit::Code(0)) => return Ok(()),
            Some(Exit::Code(code)) => format!("failed with exit status {code}"),
            Some(Exit::Signal(signal)) => format!("was ended by signal {signal}"),
            None => "did not end".into(),
        };
        let output = self.end().unwrap_or_else(|error| format!("[cannot be read: {error}]"));
        Err(Error::CommandFailed { command: command.into(), how, output })
    }

    fn end(&self) -> io::Result<String> {
        let length = self.0.metadata()?.len();
        let skipped = length.saturating_sub(SHOWN_BYTES);
        let mut bytes = vec![0; (length - skipped) as usize];
        self.0.read_exact_at(&mut bytes, skipped)?;
        let cut = if skipped > 0 { format!("[{skipped} bytes left out]\n") } else { String::new() };
        Ok(cut + &String::from_utf8_lossy(&bytes))
    }
}
