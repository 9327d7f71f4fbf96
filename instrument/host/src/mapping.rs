//! The shared file. It is read with system calls, so a file that shrinks is an error and no `SIGBUS`.
#![allow(unsafe_code)]

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;

use perfolio_instrument_layout::v1::header;
use perfolio_instrument_layout::{Clock, Damaged};

pub(crate) struct Mapping(File);

impl Mapping {
    pub(crate) fn create(path: &Path, instruments: u8, clock: Clock) -> io::Result<Self> {
        let mut words = [0; header::WORDS];
        words[header::MAGIC] = header::MAGIC_VALUE;
        words[header::INSTRUMENTS] = instruments.into();
        words[header::CLOCK..][..3].copy_from_slice(&[
            clock.base_ticks,
            clock.base_ns,
            clock.scale,
        ]);
        let file = File::create_new(path)?;
        file.write_all_at(words.map(u64::to_ne_bytes).as_flattened(), 0)?;
        Ok(Self(file))
    }

    pub(crate) fn read(&self, offset: u64, words: &mut [u64]) -> Result<(), Damaged> {
        // SAFETY: the bytes are those of `words`, borrowed for as long, and any bytes make a `u64`.
        let bytes = unsafe {
            std::slice::from_raw_parts_mut(words.as_mut_ptr().cast::<u8>(), size_of_val(words))
        };
        self.0.read_exact_at(bytes, offset).map_err(|_| Damaged)
    }

    pub(crate) fn words<const N: usize>(&self, offset: u64) -> Result<[u64; N], Damaged> {
        let mut words = [0; N];
        self.read(offset, &mut words).map(|()| words)
    }

    pub(crate) fn write(&self, offset: u64, word: u64) -> Result<(), Damaged> {
        self.0.write_all_at(&word.to_ne_bytes(), offset).map_err(|_| Damaged)
    }

    /// Whether the process with this serial number is known to have exited or called `exec`.
    pub(crate) fn is_gone(&self, process: u64) -> bool {
        // SAFETY: a `flock` is plain integers, and the call writes only to it.
        unsafe {
            let mut lock: libc::flock = std::mem::zeroed();
            (lock.l_type, lock.l_start, lock.l_len) = (libc::F_WRLCK as _, process as _, 1);
            libc::fcntl(self.0.as_raw_fd(), libc::F_OFD_GETLK, &mut lock) == 0
                && lock.l_type == libc::F_UNLCK as _
        }
    }

    /// Gives bytes back to the file system, if it can take them.
    pub(crate) fn release(&self, bytes: Range<u64>) {
        let mode = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        let length = bytes.end - bytes.start;
        // SAFETY: the call takes no pointer, and this process maps no part of the file.
        unsafe { libc::fallocate(self.0.as_raw_fd(), mode, bytes.start as _, length as _) };
    }
}

pub(crate) fn free_bytes(directory: &Path) -> Option<u64> {
    let path = CString::new(directory.as_os_str().as_bytes()).ok()?;
    // SAFETY: the path ends in a zero byte; a `statvfs` is plain integers, and the call writes only to it.
    let usage = unsafe {
        let mut usage: libc::statvfs = std::mem::zeroed();
        (libc::statvfs(path.as_ptr(), &mut usage) == 0).then_some(usage)?
    };
    u64::try_from(u128::from(usage.f_bavail) * u128::from(usage.f_frsize)).ok()
}
