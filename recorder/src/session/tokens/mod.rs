//! Phase marks that a program prints.
//!
//! Its standard output is a pseudo-terminal, since on a pipe it would buffer and so move every
//! boundary. A thread passes the output on, so that a slow reader holds up only the program. To the
//! program, the pseudo-terminal must act like the output that it stands for: `mirror` sees to that
//! for a terminal, and `broken_pipe` for a pipe.

mod broken_pipe;
mod mirror;
mod relay;

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, JoinHandle};

use regex_lite::Regex;
use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use self::relay::{Relay, Scanner};
use crate::bell::Bell;

pub(super) struct Tokens {
    found: Receiver<String>,
    wake: Arc<Bell>,
    stop: Arc<Bell>,
    relay: JoinHandle<()>,
}

impl Tokens {
    /// Also gives the end of the terminal that the program is to write to.
    pub(super) fn open(pattern: &Regex) -> io::Result<(Self, OwnedFd)> {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let ours = openpt(flags)?;
        unlockpt(&ours)?;
        let theirs = ioctl_tiocgptpeer(&ours, flags)?;
        let (wake, stop, (sender, found)) =
            (Arc::new(Bell::new()?), Arc::new(Bell::new()?), channel());
        let scanner = Scanner::new(pattern.clone(), sender, Arc::clone(&wake));
        let relay = Relay::new(ours, theirs.try_clone()?, scanner, Arc::clone(&stop))?;
        let relay = thread::Builder::new().name("relay".into()).spawn(move || relay.run())?;
        Ok((Self { found, wake, stop, relay }, theirs))
    }

    /// Readable when there are tokens to take.
    pub(super) fn descriptor(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }

    pub(super) fn take(&self) -> Vec<String> {
        self.wake.silence();
        self.found.try_iter().collect()
    }

    /// Waits until all that has been printed is passed on, and gives the last tokens.
    pub(super) fn finish(self) -> Vec<String> {
        self.stop.ring();
        let _ = self.relay.join();
        self.found.try_iter().collect()
    }
}
