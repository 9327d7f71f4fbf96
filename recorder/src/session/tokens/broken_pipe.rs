//! Making the pseudo-terminal act like a pipe whose reader has gone.
//!
//! Whoever writes to such a pipe gets `SIGPIPE`, and nobody else does. A terminal cannot do that. So
//! its output is suspended, which makes each writer wait where `/proc` shows it, and we send the
//! signal ourselves.

use std::fs;
use std::io::ErrorKind;
use std::os::fd::OwnedFd;
use std::os::unix::fs::MetadataExt;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::OFlags;
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{self, Action};

use crate::accounting::{self, Status};
use crate::bell::Bell;
use crate::procfs;
use crate::task::Task;

const INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

/// Returns at `stop`, or when a writer needs its write to fail, for which the caller closes the
/// terminal.
pub(super) fn signal_writers(terminal: &OwnedFd, stop: &Bell) {
    let Ok(device) = rustix::fs::fstat(terminal).map(|found| found.st_rdev) else { return };
    if termios::tcflow(terminal, Action::OOff).is_err() {
        return;
    }
    // A writer that does not wait cannot be found.
    while rustix::fs::fcntl_getfl(terminal).is_ok_and(|flags| !flags.contains(OFlags::NONBLOCK)) {
        for task in descendants() {
            let writes = match is_writing(task, device) {
                Ok(writes) => writes,
                // Nor can one that we may not look at.
                Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                    if procfs::has_memory(task.tid) {
                        return;
                    }
                    false
                }
                Err(_) => false,
            };
            if writes && !is_killed_by_sigpipe(task) {
                return;
            }
        }
        if poll(&mut [PollFd::new(stop, PollFlags::IN)], Some(&INTERVAL)) == Ok(1) {
            return;
        }
    }
}

fn descendants() -> Vec<Task> {
    let mut tasks = procfs::threads(std::process::id() as i32);
    let own = tasks.len();
    let mut next = 0;
    while let Some(&task) = tasks.get(next) {
        tasks.extend(accounting::children(task).into_iter().flat_map(procfs::threads));
        next += 1;
    }
    tasks.split_off(own)
}

fn is_writing(task: Task, device: u64) -> std::io::Result<bool> {
    // The number of the call that a thread waits in, and then its arguments.
    let call = fs::read_to_string(procfs::path(task.tid, "syscall"))?;
    let mut words = call.split(' ');
    let number = words.next().and_then(|word| word.parse().ok());
    let first =
        words.next().and_then(|word| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok());
    let (Some(libc::SYS_write | libc::SYS_writev | libc::SYS_sendfile), Some(descriptor)) =
        (number, first)
    else {
        return Ok(false);
    };
    Ok(fs::metadata(procfs::path(task.tid, &format!("fd/{descriptor}")))?.rdev() == device)
}

/// Sends the signal, and tells whether that ends the process.
fn is_killed_by_sigpipe(task: Task) -> bool {
    let is_fatal = Status::read(task).is_none_or(|status| status.has_default_action(libc::SIGPIPE));
    if let Some(pid) = Pid::from_raw(task.pid) {
        let _ = kill_process(pid, Signal::PIPE);
    }
    is_fatal
}
