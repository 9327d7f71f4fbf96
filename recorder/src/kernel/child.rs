//! A command that waits between fork and exec, until its events are open.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io::{self, PipeReader, PipeWriter, Read, Write};

use perfolio_bundle::{Exit, Usage};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};

pub(crate) struct Child {
    pid: i32,
    /// Until it is released: the pipe that it waits on, and the one that tells of a failed exec.
    /// If the first is closed, even by our death, it exits without running anything.
    gate: Option<(PipeWriter, PipeReader)>,
}

impl Child {
    pub(super) fn new(pid: i32, release: PipeWriter, failure: PipeReader) -> Self {
        Self { pid, gate: Some((release, failure)) }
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
