//! Sleeping until there is something to do.

use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::Error;

#[derive(Default)]
pub(super) struct Wakeups {
    /// A ring whose thread has ended reports that for ever, so it is not watched again.
    hung_up: Vec<RawFd>,
    readable: Vec<RawFd>,
}

impl Wakeups {
    /// Returns when a descriptor is readable, a signal has come or the time is over.
    pub(super) fn wait(&mut self, all: Vec<BorrowedFd>, longest: Duration) -> Result<(), Error> {
        let mut descriptors = all;
        descriptors.retain(|descriptor| !self.hung_up.contains(&descriptor.as_raw_fd()));
        let mut watched: Vec<_> =
            descriptors.iter().map(|fd| PollFd::from_borrowed_fd(*fd, PollFlags::IN)).collect();
        match poll(&mut watched, Some(&Timespec::try_from(longest).unwrap_or_default())) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(Error::during("wait for events")(error)),
        }
        self.readable.clear();
        for (descriptor, result) in descriptors.iter().zip(&watched) {
            if result.revents().contains(PollFlags::HUP) {
                self.hung_up.push(descriptor.as_raw_fd());
            }
            if result.revents().contains(PollFlags::IN) {
                self.readable.push(descriptor.as_raw_fd());
            }
        }
        Ok(())
    }

    /// Whether the last wait found any descriptor readable.
    pub(super) fn was_woken(&self) -> bool {
        !self.readable.is_empty()
    }

    /// Whether the last wait found this descriptor readable.
    pub(super) fn was_readable(&self, descriptor: BorrowedFd) -> bool {
        self.readable.contains(&descriptor.as_raw_fd())
    }
}
