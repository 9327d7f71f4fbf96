//! Undoing what a stop did to a system call.
//!
//! Only running threads are stopped, but one may be just entering a call. The kernel takes a stop
//! for a signal, and so cuts short a call that waits. It repeats most such calls by itself.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt};

use crate::accounting::Status;
use crate::kernel::ptrace::{SystemCall, Tracee, UserRegisters};
use crate::procfs;
use crate::task::Task;

/// `epoll_wait`, `sigtimedwait`, a socket with a timeout and a few others fail with `EINTR` instead.
/// They have done nothing yet, and had only just begun, so a timeout may start again.
pub(super) fn repeat_if_interrupted(
    tracee: &Tracee,
    task: Task,
    registers: &mut UserRegisters,
    call: &SystemCall,
) -> io::Result<()> {
    // After a failed `close` the descriptor is closed all the same, and may be another's by now.
    if call.result != -i64::from(libc::EINTR) || call.number == libc::SYS_close {
        return Ok(());
    }
    // A call that a real signal has interrupted must stay so.
    let has_signal =
        |status: Status| status.has_signal() || status.would_act_on(tracee.held_signals());
    if !UserRegisters::REPEAT_YIELDS_TO_SIGNALS && Status::read(task).is_some_and(has_signal) {
        return Ok(());
    }
    registers.repeat_call(tracee, call)
}

/// A thread that starts a set-user-ID program while it is traced gets no privilege. If we were
/// attached in that very moment, the program, which has not run yet, is made to start itself again.
pub(super) fn restore_privilege(
    tracee: &Tracee,
    registers: &mut UserRegisters,
    memory: &File,
) -> io::Result<()> {
    if !is_privileged(tracee.tid)? {
        return Ok(());
    }
    let word = |address: u64| {
        let mut bytes = [0; 8];
        memory.read_exact_at(&mut bytes, address).map(|()| u64::from_ne_bytes(bytes))
    };
    // A new program's stack holds the count of its arguments, then the arguments and the environment,
    // each ended by a zero, and then pairs of a key and a value, of which one is the program's path.
    let sp = registers.for_unwinding().sp;
    let arguments = sp + 8;
    let environment = arguments + 8 * (word(sp)? + 1);
    let mut at = environment;
    while word(at)? != 0 {
        at += 8;
    }
    at += 8;
    while word(at)? != libc::AT_EXECFN {
        at += 16;
    }
    registers.call_execve(tracee, memory, [word(at + 8)?, arguments, environment])
}

/// Whether a thread's program is one that gives privileges.
fn is_privileged(tid: i32) -> io::Result<bool> {
    let program = procfs::path(tid, "exe");
    let sets_id = fs::metadata(&program)?.mode() & (libc::S_ISUID | libc::S_ISGID) != 0;
    Ok(sets_id || rustix::fs::getxattr(&program, "security.capability", &mut [0u8; 64]).is_ok())
}
