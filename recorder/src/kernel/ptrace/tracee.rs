//! The `ptrace` requests. Only the thread that stopped a tracee may make them.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io;
use std::ptr::null_mut;

use crate::procfs;

/// A thread that we hold stopped.
pub(crate) struct Tracee {
    pub(crate) tid: i32,
    /// Whether it stopped because it has just started a new program.
    pub(crate) is_in_exec: bool,
    /// The signal that it was about to get, which is ours to pass on; 0 for none.
    signal: c_int,
}

pub(crate) enum StopError {
    /// The kernel does not let us trace it.
    Refused,
    /// It had ended.
    Gone,
    /// It ended while we traced it. Its parent is not told of that until the calling thread ends.
    EndedWhileTraced,
}

impl Tracee {
    /// Attaches to a thread and waits until it has stopped, which it does when it next runs.
    pub(crate) fn stop(tid: i32) -> Result<Self, StopError> {
        match request(libc::PTRACE_SEIZE as _, tid, libc::PTRACE_O_TRACEEXEC) {
            Ok(()) => {}
            Err(error) if error.raw_os_error() == Some(libc::EPERM) => {
                return Err(StopError::Refused);
            }
            Err(_) => return Err(StopError::Gone),
        }
        // If this fails, the thread has ended or taken its leader's id, and waiting tells which.
        let _ = request(libc::PTRACE_INTERRUPT as _, tid, 0);
        wait_for_stop().ok_or(StopError::EndedWhileTraced)
    }

    /// Lets it go on, untraced. This fails only if it was killed meanwhile.
    pub(crate) fn release(self) -> Result<(), StopError> {
        request(libc::PTRACE_DETACH as _, self.tid, self.signal)
            .map_err(|_| StopError::EndedWhileTraced)
    }

    /// The signal that it was about to get, as a set in which signal 1 is the lowest bit.
    pub(crate) fn held_signals(&self) -> u64 {
        if self.signal == 0 { 0 } else { 1 << (self.signal - 1) }
    }

    /// Gives it back the signal mask that it had before a call such as `epoll_pwait` set another.
    /// Asking for the mask tells that earlier one, and setting it ends the call's.
    #[cfg(target_arch = "aarch64")]
    pub(super) fn restore_signal_mask(&self) -> io::Result<()> {
        const PTRACE_GETSIGMASK: libc::c_uint = 0x420a;
        const PTRACE_SETSIGMASK: libc::c_uint = 0x420b;
        let (mut mask, bytes) = (0u64, size_of::<u64>());
        // SAFETY: the kernel writes, and then reads, the bytes of `mask`.
        unsafe {
            check(libc::ptrace(PTRACE_GETSIGMASK as _, self.tid, bytes, &mut mask))?;
            check(libc::ptrace(PTRACE_SETSIGMASK as _, self.tid, bytes, &mask))
        }
    }

    /// Its memory, as a file in which an offset is an address.
    pub(crate) fn memory(&self) -> io::Result<File> {
        File::options().read(true).write(true).open(procfs::path(self.tid, "mem"))
    }

    /// Reads a set of registers, which must be exactly as large as `words`.
    pub(super) fn get(&self, set: c_int, words: &mut [u64]) -> io::Result<()> {
        let bytes = size_of_val(words);
        let mut vector = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: bytes };
        // SAFETY: the kernel writes at most `iov_len` bytes, into `words`.
        check(unsafe {
            libc::ptrace(libc::PTRACE_GETREGSET, self.tid, set as usize, &mut vector)
        })?;
        if vector.iov_len == bytes { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
    }

    /// The first argument of the system call that it last began. The kernel has kept it, but tells it
    /// only of a thread that has stopped for seccomp. So for a moment we say that this one has.
    #[cfg(target_arch = "aarch64")]
    pub(super) fn first_argument(&self) -> io::Result<u64> {
        const PTRACE_GET_SYSCALL_INFO: libc::c_uint = 0x420e;
        /// In `struct ptrace_syscall_info`, counted in words.
        const FIRST_ARGUMENT: usize = 4;
        let mut call = [0u64; 11];
        let none = null_mut::<c_void>();
        // SAFETY: all zeros is a valid `siginfo_t`. The kernel reads or writes one `siginfo_t`, or
        // writes at most the bytes of `call`.
        unsafe {
            let mut real: libc::siginfo_t = std::mem::zeroed();
            check(libc::ptrace(libc::PTRACE_GETSIGINFO, self.tid, none, &mut real))?;
            let mut pretended = real;
            pretended.si_code = libc::SIGTRAP | libc::PTRACE_EVENT_SECCOMP << 8;
            check(libc::ptrace(libc::PTRACE_SETSIGINFO, self.tid, none, &pretended))?;
            let size = size_of_val(&call);
            let told = libc::ptrace(PTRACE_GET_SYSCALL_INFO as _, self.tid, size, &mut call);
            check(libc::ptrace(libc::PTRACE_SETSIGINFO, self.tid, none, &real))?;
            if told < size_of_val(&call[..=FIRST_ARGUMENT]) as libc::c_long {
                return Err(io::ErrorKind::Unsupported.into());
            }
        }
        Ok(call[FIRST_ARGUMENT])
    }

    pub(super) fn set<T: Copy>(&self, set: c_int, values: &[T]) -> io::Result<()> {
        let mut vector = libc::iovec {
            iov_base: values.as_ptr().cast_mut().cast(),
            iov_len: size_of_val(values),
        };
        // SAFETY: the kernel only reads `iov_len` bytes, from `values`.
        check(unsafe { libc::ptrace(libc::PTRACE_SETREGSET, self.tid, set as usize, &mut vector) })
    }
}

/// Tells, without disturbing a process, whether this user may trace it.
pub(crate) fn check_allowed(pid: i32) -> Result<(), &'static str> {
    if !cfg!(any(target_arch = "x86_64", target_arch = "aarch64")) {
        return Err("Perfolio cannot trace on this processor");
    }
    // We trace nobody, so a kernel that takes the call at all says that there is no such tracee.
    let answer = request(libc::PTRACE_INTERRUPT as _, pid, 0).map_err(|error| error.raw_os_error());
    if answer != Err(Some(libc::ESRCH)) {
        return Err("ptrace is forbidden here");
    }
    let own = std::fs::read_link("/proc/self").unwrap_or_default();
    if own.as_os_str() != std::process::id().to_string().as_str() {
        return Err("/proc does not show this namespace's processes");
    }
    // Opening a thread's memory takes the same permission as attaching to it.
    let mut threads = procfs::threads(pid).into_iter();
    if threads.any(|task| File::open(procfs::path(task.tid, "mem")).is_ok()) {
        Ok(())
    } else {
        Err("this user may not attach a debugger to it")
    }
}

/// `None` if the calling thread's one tracee ends instead.
fn wait_for_stop() -> Option<Tracee> {
    // The stop is left unconsumed. A signal that it holds is then delivered even if we are killed,
    // and the exit status of our own child stays for the thread that waits for it.
    let options = libc::WEXITED | libc::WNOWAIT | libc::__WALL | libc::__WNOTHREAD;
    // SAFETY: all zeros is a valid `siginfo_t`. The call writes only to it, and on success has
    // filled in the fields that are read.
    let (code, tid, status) = unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        while libc::waitid(libc::P_ALL, 0, &mut info, options) != 0 {
            if io::Error::last_os_error().kind() != io::ErrorKind::Interrupted {
                return None;
            }
        }
        (info.si_code, info.si_pid(), info.si_status())
    };
    let event = status >> 8;
    (code == libc::CLD_TRAPPED).then_some(Tracee {
        tid,
        is_in_exec: event == libc::PTRACE_EVENT_EXEC,
        signal: if event == 0 { status } else { 0 },
    })
}

/// A request whose data is a number.
fn request(request: libc::c_uint, tid: i32, data: c_int) -> io::Result<()> {
    // SAFETY: the requests that come here take no pointer.
    check(unsafe { libc::ptrace(request as _, tid, null_mut::<c_void>(), data as usize) })
}

fn check(result: libc::c_long) -> io::Result<()> {
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
