//! File systems give a new file the inode number of a deleted one, but another *generation*.
#![allow(unsafe_code)]

use std::fs::File;
use std::os::fd::AsRawFd;

/// `None` where the file system does not tell.
pub(super) fn generation(file: &File) -> Option<u32> {
    let mut generation: libc::c_long = 0;
    // SAFETY: the descriptor is open, and this request writes at most a `long` to the address.
    let result = unsafe { libc::ioctl(file.as_raw_fd(), libc::FS_IOC_GETVERSION, &mut generation) };
    (result == 0).then_some(generation as u32)
}
