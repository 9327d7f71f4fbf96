//! Finishing a read or a write that a stop has cut short.
//!
//! A large write to a pipe normally returns once all is written. If the thread is told to stop
//! half way, it returns the count so far, which many programs do not expect. That call cannot be
//! repeated, since its first part is done. So we move the rest ourselves while the thread is held,
//! and raise its result as we go: it is true at every step, also if we are killed.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read, Write};
use std::ops::Range;
use std::os::unix::fs::{FileExt, FileTypeExt, MetadataExt, OpenOptionsExt};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use super::outbox::Outbox;
use crate::accounting::Status;
use crate::kernel::ptrace::{SystemCall, Tracee, UserRegisters};
use crate::procfs;
use crate::task::Task;

/// A pipe or a socket that has room at all takes this much without waiting.
const WRITE_BYTES: u64 = 4096;
const READ_BYTES: u64 = 256 << 10;
/// The kernel moves no more than this in one call.
const MAX_CALL_BYTES: u64 = 0x7fff_f000;
/// How long a signal may have to wait for the held thread.
const SIGNAL_DELAY: Timespec = Timespec { tv_sec: 0, tv_nsec: 5_000_000 };
/// `/dev/zero`, `/dev/urandom` and their like, which fill any buffer.
const MEMORY_DEVICES: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Write,
    Read,
    /// From a socket, with the flag that asks to wait for all.
    ReceiveAll,
    Random,
}

pub(super) fn finish(
    tracee: &Tracee,
    task: Task,
    registers: &mut UserRegisters,
    memory: &File,
    call: &SystemCall,
    outbox: &Outbox,
) -> io::Result<()> {
    let (Ok(mut done @ 1..), Some(direction)) = (u64::try_from(call.result), direction(call))
    else {
        return Ok(());
    };
    let rest = skip(buffers(call, memory)?, done);
    if rest.is_empty() {
        return Ok(());
    }
    let Some(mut file) = open_if_cut_short(task, call.arguments[0] as i32, direction)? else {
        return Ok(());
    };
    let is_write = direction == Direction::Write;
    let step = if is_write { WRITE_BYTES } else { READ_BYTES };
    let mut bytes = vec![0; step as usize];
    for mut buffer in rest {
        while !buffer.is_empty() && done < MAX_CALL_BYTES && wait(&file, is_write, task, outbox)? {
            let part = &mut bytes[..step.min(buffer.end - buffer.start) as usize];
            let count = if is_write {
                memory.read_exact_at(part, buffer.start)?;
                file.write(part)?
            } else {
                let count = file.read(part)?;
                memory.write_all_at(&part[..count], buffer.start)?;
                count
            };
            if count == 0 {
                break;
            }
            buffer.start += count as u64;
            done += count as u64;
            registers.set_result(tracee, done as i64)?;
        }
        if !buffer.is_empty() {
            break;
        }
    }
    Ok(())
}

/// `None` for the calls that may always return less than they were asked for.
fn direction(call: &SystemCall) -> Option<Direction> {
    let [_, _, third, fourth] = call.arguments.map(|argument| argument as libc::c_int);
    let only_waits = |flags| flags & !(libc::MSG_NOSIGNAL | libc::MSG_MORE) == 0;
    match call.number {
        libc::SYS_write | libc::SYS_writev => Some(Direction::Write),
        libc::SYS_sendto if only_waits(fourth) => Some(Direction::Write),
        libc::SYS_sendmsg if only_waits(third) => Some(Direction::Write),
        libc::SYS_read | libc::SYS_readv => Some(Direction::Read),
        libc::SYS_recvfrom if fourth == libc::MSG_WAITALL => Some(Direction::ReceiveAll),
        libc::SYS_getrandom => Some(Direction::Random),
        _ => None,
    }
}

/// The memory that a call reads or writes.
fn buffers(call: &SystemCall, memory: &File) -> io::Result<Vec<Range<u64>>> {
    let pair = |address: u64| {
        let mut words = [[0; 8]; 2];
        memory.read_exact_at(words.as_flattened_mut(), address)?;
        io::Result::Ok(words.map(u64::from_ne_bytes))
    };
    let range = |[start, length]: [u64; 2]| start..start.saturating_add(length);
    let [first, second, third, _] = call.arguments;
    let [vector, count] = match call.number {
        libc::SYS_getrandom => return Ok(vec![range([first, second])]),
        libc::SYS_writev | libc::SYS_readv => [second, third],
        // In a `msghdr` they follow the address and its length.
        libc::SYS_sendmsg => pair(second + 16)?,
        _ => return Ok(vec![range([second, third])]),
    };
    let count = count.min(libc::UIO_MAXIOV as u64);
    (0..count).map(|index| pair(vector + 16 * index).map(range)).collect()
}

/// What is left of the buffers after their first `done` bytes.
fn skip(mut buffers: Vec<Range<u64>>, mut done: u64) -> Vec<Range<u64>> {
    for buffer in &mut buffers {
        let taken = done.min(buffer.end - buffer.start);
        buffer.start += taken;
        done -= taken;
    }
    buffers.retain(|buffer| !buffer.is_empty());
    buffers
}

/// The thread's file, if only a stop or a signal can have made the call on it return early.
fn open_if_cut_short(
    task: Task,
    descriptor: i32,
    direction: Direction,
) -> io::Result<Option<File>> {
    if direction == Direction::Random {
        return File::open("/dev/urandom").map(Some);
    }
    let path = procfs::path(task.tid, &format!("fd/{descriptor}"));
    let found = fs::metadata(&path)?;
    let kind = found.file_type();
    if direction == Direction::Read {
        let fills = kind.is_char_device() && rustix::fs::major(found.rdev()) == MEMORY_DEVICES;
        return fills.then(|| File::open(&path)).transpose();
    }
    if kind.is_file() || !is_blocking(task, descriptor)? {
        return Ok(None);
    }
    let file = match duplicate(task, descriptor) {
        // Containers forbid taking a descriptor, but a pipe can be opened by its name.
        Err(_) if kind.is_fifo() => {
            File::options().write(true).custom_flags(libc::O_NONBLOCK).open(&path)?
        }
        duplicated => duplicated?,
    };
    let is_stream = kind.is_fifo() || file.is_terminal() || is_patient_stream(&file, direction);
    Ok(is_stream.then_some(file))
}

fn duplicate(task: Task, descriptor: i32) -> io::Result<File> {
    let pid = Pid::from_raw(task.pid).ok_or(io::ErrorKind::InvalidInput)?;
    let process = pidfd_open(pid, PidfdFlags::empty())?;
    Ok(pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty())?.into())
}

fn is_blocking(task: Task, descriptor: i32) -> io::Result<bool> {
    let info = fs::read_to_string(procfs::path(task.tid, &format!("fdinfo/{descriptor}")))?;
    let flags = info.lines().find_map(|line| line.strip_prefix("flags:"));
    let flags = flags.and_then(|octal| i32::from_str_radix(octal.trim(), 8).ok());
    Ok(flags.is_some_and(|flags| flags & libc::O_NONBLOCK == 0))
}

/// Whether a file is a stream socket that has no timeout in this direction.
fn is_patient_stream(file: &File, direction: Direction) -> bool {
    use rustix::net::SocketType;
    use rustix::net::sockopt::{Timeout, socket_timeout, socket_type};
    let timeout = if direction == Direction::Write { Timeout::Send } else { Timeout::Recv };
    socket_type(file) == Ok(SocketType::STREAM) && socket_timeout(file, timeout) == Ok(None)
}

/// Waits until the file is ready. `false` if the call must end where it is: a signal would have
/// ended it too, and at the end of the run we must let go.
fn wait(file: &File, is_write: bool, task: Task, outbox: &Outbox) -> io::Result<bool> {
    let mut watched = [PollFd::new(file, if is_write { PollFlags::OUT } else { PollFlags::IN })];
    let mut ready = |timeout| rustix::io::retry_on_intr(|| poll(&mut watched, Some(&timeout)));
    if ready(Timespec::default())? > 0 {
        return Ok(true);
    }
    while !outbox.is_closed() && Status::read(task).is_some_and(|status| !status.has_signal()) {
        if ready(SIGNAL_DELAY)? > 0 {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_done_may_end_inside_any_buffer() {
        let buffers = || vec![0..10, 50..50, 100..105, 200..210];
        assert_eq!(skip(buffers(), 12), [102..105, 200..210]);
        assert_eq!(skip(buffers(), 25), []);
    }
}
