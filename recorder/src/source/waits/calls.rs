//! What a system call waits for.

use std::borrow::Cow;
use std::fs;

use crate::accounting::Stat;
use crate::procfs;
use crate::stream::Cause;
use crate::task::Task;

/// What decides a call's cause.
#[derive(Clone, Copy)]
enum By {
    Itself(Cause),
    /// Its first argument is a descriptor.
    Descriptor,
    /// The argument at this position counts descriptors. With none, the call only sleeps.
    Count(usize),
}

macro_rules! calls {
    ($($by:expr => $($name:ident)*;)*) => {
        &[$($((libc::$name, stringify!($name), $by),)*)*]
    };
}

const CALLS: &[(libc::c_long, &str, By)] = calls! {
    By::Itself(Cause::Lock) => SYS_futex SYS_futex_waitv SYS_flock SYS_fcntl SYS_semop SYS_semtimedop;
    By::Itself(Cause::Child) => SYS_wait4 SYS_waitid SYS_clone SYS_clone3;
    By::Itself(Cause::Timer) => SYS_nanosleep SYS_clock_nanosleep;
    By::Itself(Cause::Signal) => SYS_rt_sigsuspend SYS_rt_sigtimedwait;
    By::Itself(Cause::Socket) => SYS_accept SYS_accept4 SYS_connect SYS_recvfrom SYS_recvmsg SYS_recvmmsg
        SYS_sendto SYS_sendmsg SYS_sendmmsg;
    By::Itself(Cause::Input) => SYS_epoll_pwait SYS_epoll_pwait2 SYS_io_uring_enter SYS_msgrcv;
    By::Itself(Cause::Disk) => SYS_fsync SYS_fdatasync SYS_sync SYS_syncfs SYS_msync SYS_openat SYS_statx
        SYS_newfstatat SYS_getdents64 SYS_unlinkat SYS_renameat2 SYS_mkdirat SYS_ftruncate SYS_fallocate
        SYS_execve SYS_io_getevents;
    By::Itself(Cause::Kernel) => SYS_mmap SYS_munmap SYS_mprotect SYS_madvise SYS_brk SYS_close
        SYS_exit_group SYS_restart_syscall;
    By::Descriptor => SYS_read SYS_write SYS_readv SYS_writev SYS_pread64 SYS_pwrite64 SYS_preadv
        SYS_pwritev SYS_splice SYS_copy_file_range SYS_ioctl;
    By::Count(0) => SYS_pselect6;
    By::Count(1) => SYS_ppoll;
};

/// Newer processors have only the successors of these.
#[cfg(target_arch = "x86_64")]
const OLD_CALLS: &[(libc::c_long, &str, By)] = calls! {
    By::Itself(Cause::Child) => SYS_vfork;
    By::Itself(Cause::Signal) => SYS_pause;
    By::Itself(Cause::Input) => SYS_epoll_wait;
    By::Itself(Cause::Disk) => SYS_open SYS_stat SYS_lstat SYS_unlink SYS_rename SYS_mkdir SYS_rmdir;
    By::Count(0) => SYS_select;
    By::Count(1) => SYS_poll;
};
#[cfg(not(target_arch = "x86_64"))]
const OLD_CALLS: &[(libc::c_long, &str, By)] = &[];

/// The name of the call with this number, and what it waits for. The number -1 stands for no call.
pub(super) fn describe(
    task: Task,
    number: libc::c_long,
    arguments: &[u64],
) -> (Cow<'static, str>, Cause) {
    let Some(&(_, name, by)) = CALLS.iter().chain(OLD_CALLS).find(|call| call.0 == number) else {
        let is_stopped = || Stat::read(task).is_some_and(|stat| stat.state != 'D');
        return match number {
            -1 if is_stopped() => ("stopped".into(), Cause::Signal),
            -1 => ("page fault".into(), Cause::Disk),
            _ => (format!("system call {number}").into(), Cause::Kernel),
        };
    };
    let cause = match by {
        By::Itself(cause) => cause,
        By::Count(position) if arguments.get(position) == Some(&0) => Cause::Timer,
        By::Count(_) => Cause::Input,
        By::Descriptor => of_descriptor(task, arguments.first().copied().unwrap_or(0) as i32),
    };
    (name.trim_start_matches("SYS_").into(), cause)
}

fn of_descriptor(task: Task, descriptor: i32) -> Cause {
    use std::os::unix::fs::FileTypeExt;

    let path = procfs::path(task.tid, &format!("fd/{descriptor}"));
    let target = fs::read_link(&path).unwrap_or_default().to_string_lossy().into_owned();
    // Asking for the type of a file whose server hangs would hang too, so the name decides first.
    match target.split([':', '/']).collect::<Vec<_>>()[..] {
        ["pipe", ..] => Cause::Pipe,
        ["socket", ..] => Cause::Socket,
        ["anon_inode", "[timerfd]"] => Cause::Timer,
        ["", "dev", name, ..] if name == "pts" || name.starts_with("tty") => Cause::Terminal,
        ["", ..] if Stat::read(task).is_some_and(|stat| stat.state == 'D') => Cause::Disk,
        ["", ..] if fs::metadata(path).is_ok_and(|file| file.file_type().is_fifo()) => Cause::Pipe,
        ["", "dev", ..] => Cause::Input,
        ["", _, ..] => Cause::Disk,
        _ => Cause::Input,
    }
}
