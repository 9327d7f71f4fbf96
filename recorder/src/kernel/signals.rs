//! Signals, turned into bytes on a pipe that the recording polls.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::OnceLock;

use rustix::pipe::{PipeFlags, pipe_with};

use crate::shared::Shared;

/// `SIGXFSZ` is caught so that a write past the limit on file size fails instead of killing us.
const HANDLED: [c_int; 6] =
    [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP, libc::SIGCHLD, libc::SIGXFSZ];
const FROM_PROCESS: u8 = 0x80;

/// Never closed, so that a handler still running on another thread cannot write to a reused number.
static PIPE: OnceLock<(OwnedFd, OwnedFd)> = OnceLock::new();

/// A request to stop.
#[derive(Clone, Copy)]
pub(crate) struct Caught {
    pub(crate) signal: c_int,
    /// The terminal signals the whole foreground group, but `kill` may have signalled us alone.
    pub(crate) from_process: bool,
}

/// While it lives, signals that would end this process are caught.
pub(crate) struct Signals {
    pipe: BorrowedFd<'static>,
    previous: [libc::sigaction; HANDLED.len()],
    /// Every request so far. Two runs at once must both hear of one that either took from the pipe.
    caught: Shared<Vec<Caught>>,
}

impl Signals {
    pub(crate) fn catch() -> io::Result<Self> {
        let fresh = pipe_with(PipeFlags::CLOEXEC | PipeFlags::NONBLOCK)?;
        let pipe = PIPE.get_or_init(|| fresh).0.as_fd();
        let previous = HANDLED.map(|signal| {
            // SAFETY: all zeros is a valid `sigaction`, both pointers are to live values, and the
            // handler makes only async-signal-safe calls.
            unsafe {
                let (mut new, mut old): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
                new.sa_sigaction = handle as extern "C" fn(_, _, _) as usize;
                new.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_NOCLDSTOP;
                libc::sigaction(signal, &new, &mut old);
                // `nohup` means what it says.
                if signal == libc::SIGHUP && old.sa_sigaction == libc::SIG_IGN {
                    libc::sigaction(signal, &old, std::ptr::null_mut());
                }
                old
            }
        });
        Ok(Self { pipe, previous, caught: Shared::default() })
    }

    pub(crate) fn descriptor(&self) -> BorrowedFd<'_> {
        self.pipe
    }

    /// Whether there has been any request to stop.
    pub(crate) fn ask_to_stop(&self) -> bool {
        !self.take(&mut 0).is_empty()
    }

    /// The requests to stop after the first `taken`, which then counts these too.
    pub(crate) fn take(&self, taken: &mut usize) -> Vec<Caught> {
        let mut all = self.caught.lock();
        let mut bytes = [0; 64];
        let count = rustix::io::read(self.pipe, &mut bytes).unwrap_or(0);
        let caught = bytes[..count].iter().map(|byte| Caught {
            signal: (byte & !FROM_PROCESS).into(),
            from_process: byte & FROM_PROCESS != 0,
        });
        all.extend(caught.filter(|caught| !matches!(caught.signal, libc::SIGCHLD | libc::SIGXFSZ)));
        all[std::mem::replace(taken, all.len())..].to_vec()
    }
}

impl Drop for Signals {
    fn drop(&mut self) {
        for (signal, old) in HANDLED.iter().zip(&self.previous) {
            // SAFETY: `old` is what the kernel gave for this very signal.
            unsafe { libc::sigaction(*signal, old, std::ptr::null_mut()) };
        }
    }
}

extern "C" fn handle(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
    let Some((_, pipe)) = PIPE.get() else { return };
    // SAFETY: with `SA_SIGINFO` the kernel passes a valid `info`; `write` is async-signal-safe and
    // reads one live byte; errno is this thread's own.
    unsafe {
        let errno = *libc::__errno_location();
        let byte = signal as u8 | if (*info).si_code <= 0 { FROM_PROCESS } else { 0 };
        libc::write(pipe.as_raw_fd(), std::ptr::from_ref(&byte).cast(), 1);
        *libc::__errno_location() = errno;
    }
}
