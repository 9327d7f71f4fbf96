//! A command that waits between fork and exec, until its events are open.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::{CString, OsString, c_char, c_int};
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;

use perfolio_bundle::{Exit, Usage};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

use super::signals::Signals;

pub(crate) struct Child {
    pid: i32,
    /// Until it is released: the pipe that it waits on, and the one that tells of a failed exec.
    /// If the first is closed, even by our death, it exits without running anything.
    gate: Option<(PipeWriter, PipeReader)>,
}

impl Child {
    /// `added` goes into its environment, and `stdout` replaces its standard output.
    pub(crate) fn suspended(
        command: &[OsString],
        added: impl IntoIterator<Item = (OsString, OsString)>,
        stdout: Option<BorrowedFd>,
        signals: &Signals,
    ) -> io::Result<Self> {
        let variables: BTreeMap<_, _> = std::env::vars_os().chain(added).collect();
        let assignments = variables.iter().map(|(name, value)| [name.as_bytes(), value.as_bytes()]);
        let environment = c_strings(assignments.map(|pair| pair.join(&b'=')))?;
        let arguments = c_strings(command.iter().map(|word| word.as_bytes().to_vec()))?;
        let program = arguments.first().ok_or(io::ErrorKind::InvalidInput)?;
        let (argv, envp) = (pointers(&arguments), pointers(&environment));
        let ((wait, release), (failure, report)) = (io::pipe()?, io::pipe()?);
        // SAFETY: the child runs only the block below.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            signals.restore();
            // SAFETY: these calls take no lock and allocate nothing; their arguments are open
            // descriptors and null-terminated arrays made before the fork; the block never returns.
            unsafe {
                libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                libc::close(release.as_raw_fd());
                if let Some(stdout) = stdout {
                    libc::dup2(stdout.as_raw_fd(), libc::STDOUT_FILENO);
                }
                if libc::read(wait.as_raw_fd(), [0u8].as_mut_ptr().cast(), 1) == 1 {
                    libc::execvpe(program.as_ptr(), argv.as_ptr(), envp.as_ptr());
                    let errno = (*libc::__errno_location()).to_ne_bytes();
                    libc::write(report.as_raw_fd(), errno.as_ptr().cast(), errno.len());
                }
                libc::_exit(127);
            }
        }
        if pid < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(Self { pid, gate: Some((release, failure)) })
    }

    pub(crate) fn pid(&self) -> i32 {
        self.pid
    }

    /// Lets it call exec, and fails if that does.
    pub(crate) fn release(&mut self) -> io::Result<()> {
        let Some((mut release, mut failure)) = self.gate.take() else { return Ok(()) };
        // A signal may have killed it meanwhile, which waiting for it will tell.
        let _ = release.write_all(&[1]);
        let mut errno = [0; size_of::<c_int>()];
        if failure.read_exact(&mut errno).is_err() {
            return Ok(());
        }
        self.wait(0);
        Err(io::Error::from_raw_os_error(c_int::from_ne_bytes(errno)))
    }

    /// Only until [`Child::try_wait`] has told of its end: after that, its id may be another's.
    pub(crate) fn signal(&self, signal: c_int) {
        // SAFETY: `kill` touches no memory.
        unsafe { libc::kill(self.pid, signal) };
    }

    /// How it ended, if it has.
    pub(crate) fn try_wait(&self) -> Option<(Exit, Usage)> {
        // The kernel also reports the stops that the tracer's threads wait for, so look first.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = waitid(WaitId::Pid(Pid::from_raw(self.pid)?), options).ok()??;
        if status.exited() || status.killed() || status.dumped() { self.wait(0) } else { None }
    }

    fn wait(&self, flags: c_int) -> Option<(Exit, Usage)> {
        let mut status = 0;
        // SAFETY: all zeros is a valid `rusage`, and both pointers are to live values.
        let (pid, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::wait4(self.pid, &mut status, flags, &mut usage), usage)
        };
        let exit = if libc::WIFSIGNALED(status) {
            Exit::Signal(libc::WTERMSIG(status))
        } else {
            Exit::Code(libc::WEXITSTATUS(status))
        };
        (pid == self.pid).then(|| (exit, convert(&usage)))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if self.gate.take().is_some() {
            self.wait(0);
        }
    }
}

fn c_strings(words: impl Iterator<Item = Vec<u8>>) -> io::Result<Vec<CString>> {
    words.map(|word| Ok(CString::new(word)?)).collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect()
}

fn convert(usage: &libc::rusage) -> Usage {
    let nanoseconds =
        |time: libc::timeval| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000;
    Usage {
        user_ns: nanoseconds(usage.ru_utime),
        system_ns: nanoseconds(usage.ru_stime),
        max_rss_bytes: usage.ru_maxrss as u64 * 1024,
        minor_faults: usage.ru_minflt as u64,
        major_faults: usage.ru_majflt as u64,
        voluntary_switches: usage.ru_nvcsw as u64,
        involuntary_switches: usage.ru_nivcsw as u64,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_that_is_never_released_runs_nothing_and_leaves_no_process() {
        let directory = tempfile::tempdir().unwrap();
        let witness = directory.path().join("ran");
        let command = ["touch".into(), witness.clone().into()];
        let child = Child::suspended(&command, [], None, &Signals::catch().unwrap()).unwrap();
        let pid = child.pid();
        assert!(crate::procfs::is_running(pid));
        drop(child);
        assert!(!crate::procfs::path(pid, "").exists() && !witness.exists());
    }
}
